// Names are spelled as in Go CAPV and Cluster API, so that either provider can take over the other's objects.

export const infrastructureGroup = 'infrastructure.cluster.x-k8s.io';

export const finalizers = {
  cluster: `vspherecluster.${infrastructureGroup}`,
  machine: `vspheremachine.${infrastructureGroup}`,
  vm: `vspherevm.${infrastructureGroup}`,
  ipClaim: `vspherevm.${infrastructureGroup}/ip-claim-protection`,
  zone: `vspheredeploymentzone.${infrastructureGroup}`,
  placement: `vsphereplacement.${infrastructureGroup}`,
  controlPlane: `externalcontrolplane.${infrastructureGroup}`,
  identity: `vsphereclusteridentity/${infrastructureGroup}`,
  credentialsSecret: `vspherecluster/${infrastructureGroup}`,
} as const;

export const labels = {
  clusterName: 'cluster.x-k8s.io/cluster-name',
  controlPlane: 'cluster.x-k8s.io/control-plane',
  deploymentName: 'cluster.x-k8s.io/deployment-name',
  setName: 'cluster.x-k8s.io/set-name',
  watchFilter: 'cluster.x-k8s.io/watch-filter',
  provider: 'cluster.x-k8s.io/provider',
  moveHierarchy: 'clusterctl.cluster.x-k8s.io/move-hierarchy',
  esxiHost: 'node.cluster.x-k8s.io/esxi-host',
} as const;

export const annotations = {
  paused: 'cluster.x-k8s.io/paused',
  managedBy: 'cluster.x-k8s.io/managed-by',
  /** On an object read as v1beta1: its v1beta2 form, as JSON. */
  conversionData: 'cluster.x-k8s.io/conversion-data',
  clonedFrom: 'cluster.x-k8s.io/cloned-from-name',
  topologyDryRun: 'topology.cluster.x-k8s.io/dry-run',
  deleteForMove: 'clusterctl.cluster.x-k8s.io/delete-for-move',
  // The rest are this provider's own.
  /** Records which VM a VSphereVM owns. Unlike status or a UID, it survives `clusterctl move`. */
  instanceUuid: `vspherevm.${infrastructureGroup}/instance-uuid`,
  /** vCenter's id of the VM. Only a look-up by id tells a VM that is gone from one that is hidden. */
  vmId: `vspherevm.${infrastructureGroup}/vm-id`,
  /** The path of the VM's first disk. If that file is gone, a VM that left the inventory was destroyed. */
  bootDisk: `vspherevm.${infrastructureGroup}/boot-disk`,
  /** Proves that the object once knew the bootstrap data of a VM that has no ownership mark. */
  guestDataProof: `vspherevm.${infrastructureGroup}/guest-data-proof`,
  /** The instance UUIDs of the copies of the VM that already existed when its removal began. */
  replicas: `vspherevm.${infrastructureGroup}/replicas`,
  /** On a VSphereMachine: the zone of its VM. */
  failureDomain: `vspherevm.${infrastructureGroup}/failure-domain`,
  /** Users set this to the instance UUID of a restored copy that is to take the place of the VM. */
  linkTo: `vspherevm.${infrastructureGroup}/link-to`,
  /** Users set this to "true" to make a deletion leave the VM as it is. */
  abandon: `vspherevm.${infrastructureGroup}/abandon`,
  /** On an IPAddressClaim: the abandoned VM that may still use the address, as JSON. */
  abandonedVm: `vspherevm.${infrastructureGroup}/abandoned-vm`,
  /** The id of the folder that a content library item is deployed to. It is written before the deploy. */
  deployFolder: `vspherevm.${infrastructureGroup}/deploy-folder`,
  /** Marks a kubeconfig Secret as one that we made, and says when its token is next replaced. */
  renewAt: `externalcontrolplane.${infrastructureGroup}/renew-at`,
} as const;

/** The value of the instance UUID annotation until a UUID is recorded. */
export const noInstanceUuid = 'none';

export const conditionTypes = {
  ready: 'Ready',
  paused: 'Paused',
  deleting: 'Deleting',
  available: 'Available',
  provisioned: 'VirtualMachineProvisioned',
  failureDomains: 'FailureDomainsReady',
  vCenter: 'VCenterAvailable',
  softPowerOff: 'GuestSoftPowerOffSucceeded',
  ipClaims: 'IPAddressClaimsFulfilled',
  pciDetached: 'PCIDevicesDetached',
  blanked: 'BootstrapDataBlanked',
  vmGroup: 'VMGroupJoined',
  tags: 'TagsAttached',
  attributes: 'CustomAttributesSet',
  ownership: 'OwnershipProven',
  unchanged: 'VirtualMachineUnchanged',
} as const;

export const zoneMarks = {
  /** A label on the zone and its failure domain: the infraId, by which a VSphereCluster selects its zones. */
  cluster: `openshift.${infrastructureGroup}/cluster`,
  /** An annotation on the zone and its failure domain: OpenShift's name for the domain. */
  domain: `openshift.${infrastructureGroup}/failure-domain`,
  /** An annotation on the zone, which says that vCenter need not have the region and zone tags. */
  untagged: `vspheredeploymentzone.${infrastructureGroup}/untagged`,
} as const;

export const defaultElectionId = 'capv-controller-manager-runtime';
