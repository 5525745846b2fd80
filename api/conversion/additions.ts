// Every way in which our schemas of Go CAPV's kinds differ from its own. A test compares the two.
import { unionBy } from 'es-toolkit/array';
import { cloneSpec as v1beta1CloneSpec } from '../v1beta1/clone-spec.ts';
import { cloneSpec } from '../v1beta2/clone-spec.ts';

export interface Addition {
  /** The path of the field, from the object's root. `[]` stands for any item of a list. */
  path: string;
  /** Go CAPV has the field too, but requires it. */
  isMadeOptional?: boolean;
  /** What going back to Go CAPV means for an object that relies on this. Absent when nothing is lost. */
  onReturn?: { blocks: boolean; effect: string; fix: string };
}

const blocking = (path: string, effect: string, fix: string): Addition => ({
  path,
  onReturn: { blocks: true, effect, fix },
});
const lost = (path: string, effect: string, fix: string): Addition => ({
  path,
  onReturn: { blocks: false, effect, fix },
});

const useTemplate = 'deploy the item as a VM template, and name that in each VSphereMachineTemplate';
const oneAccount = "give the VSphereCluster's own account access to the zone";
const setThumbprint = 'set spec.thumbprint on each VSphereCluster that uses this identity';

const clusterBundle = (spec: string): Addition =>
  lost(`${spec}.caBundle`, 'it would not verify the certificate by this', `set ${spec}.thumbprint`);

const describedCloneFields = (spec: string): Addition[] => [
  blocking(`${spec}.contentLibrary`, 'it cannot make VMs from a content library', useTemplate),
  blocking(
    `${spec}.guestProfile`,
    'it gives RHCOS no host name or static address, looks for its IP address claims under other names, and waits for VMware Tools in Talos',
    'give RHCOS machines back to Machine API, and roll others to a template without this field whose image has VMware Tools',
  ),
  lost(
    `${spec}.addressTypes`,
    'it lists every address as ExternalIP',
    'make sure that nothing needs InternalIP',
  ),
  lost(`${spec}.createMissing`, 'it creates no folder or resource pool', 'make sure that they exist'),
  ...['datastore', 'storagePolicyName'].map((field) =>
    lost(
      `${spec}.dataDisks[].${field}`,
      'new VMs would keep the disk with their others',
      "make sure that the VM's own storage suits it",
    ),
  ),
  lost(`${spec}.tags`, 'new VMs would lack these tags', 'list their ids in tagIDs'),
  lost(
    `${spec}.bootstrapDataPolicy`,
    'new VMs would keep their bootstrap data',
    'limit who may read the VMs in vCenter',
  ),
  lost(
    `${spec}.snapshotPolicy`,
    'it destroys a VM with all its snapshots and attached volumes',
    'remove snapshots and drain nodes before deleting them',
  ),
];

/** v1beta1 has the first under another name. The second is listed with each kind, because its loss differs. */
const listedElsewhere = ['guestSoftPowerOffTimeoutSeconds', 'vmGroup'];

/** v1beta1 is frozen at Go CAPV's fields, so any field that it lacks is ours, even if it is not described above. */
function cloneAdditions(spec: string): Addition[] {
  const described = describedCloneFields(spec);
  const others = Object.keys(cloneSpec.shape)
    .filter((field) => !(field in v1beta1CloneSpec.shape) && !listedElsewhere.includes(field))
    .map((field) =>
      lost(`${spec}.${field}`, 'new VMs would lack this setting', 'make sure that none needs it'),
    );
  return unionBy(described, others, ({ path }) => path);
}

const machineSpec = (spec: string): Addition[] => [
  ...cloneAdditions(spec),
  blocking(
    `${spec}.identityName`,
    "it logs in with the VSphereCluster's account everywhere",
    "give the VSphereCluster's own account access to the machine's vCenter",
  ),
  lost(`${spec}.vmGroup`, 'new VMs would not join the group', 'use a failure domain that has topology.hosts'),
  lost(
    `${spec}.node`,
    'new Nodes would lack these labels, annotations and taints',
    'have the bootstrap data set them',
  ),
  ...['template', 'network'].map((field) => ({
    ...blocking(
      `${spec}.${field}`,
      'it requires this field, also in a zone',
      'roll the machines to a VSphereMachineTemplate that sets it',
    ),
    isMadeOptional: true,
  })),
];

export const additions: Readonly<Record<string, readonly Addition[]>> = {
  VSphereCluster: [clusterBundle('spec'), { path: 'status.antiAffinity' }],
  VSphereClusterTemplate: [clusterBundle('spec.template.spec')],
  VSphereClusterIdentity: [
    lost(
      'spec.servers',
      'the credentials would be sent to any server that a VSphereCluster names',
      'narrow spec.allowedNamespaces to those you trust',
    ),
    lost('spec.thumbprint', 'it would not verify the certificate by this', setThumbprint),
    lost('spec.caBundle', 'it would not verify the certificate by this', setThumbprint),
  ],
  VSphereDeploymentZone: [
    blocking(
      'spec.template',
      "it ignores a zone's VM template",
      'name the template in each VSphereMachineTemplate',
    ),
    blocking('spec.contentLibrary', 'it cannot make VMs from a content library', useTemplate),
    blocking('spec.identityName', "it logs in with the VSphereCluster's account everywhere", oneAccount),
    lost(
      'spec.storagePolicyName',
      "new VMs would lack the zone's storage policy",
      'name it in each VSphereMachineTemplate',
    ),
    lost(
      'spec.createMissing',
      'nothing would keep the tags, groups and rule of the zone',
      'keep them by hand',
    ),
    lost(
      'spec.cordoned',
      'it would build machines in a cordoned zone again',
      'keep the zone out of each failureDomainSelector and MachineDeployment, and remove the field',
    ),
    { path: 'status.remainingMachines' },
    { path: 'spec.claims' },
    { path: 'spec.scores' },
  ],
  VSphereFailureDomain: [{ path: 'spec.region.autoConfigure' }, { path: 'spec.zone.autoConfigure' }],
  VSphereMachine: [
    ...machineSpec('spec'),
    { path: 'status.failureDomain' },
    { path: 'status.virtualMachine' },
  ],
  VSphereMachineTemplate: [
    ...machineSpec('spec.template.spec'),
    lost(
      'status',
      'it does not tell the autoscaler the size of a machine',
      'to scale from zero, put the capacity annotations on the MachineDeployment',
    ),
  ],
  VSphereVM: [
    ...cloneAdditions('spec'),
    blocking('spec.identityName', "it logs in with the VSphereCluster's account everywhere", oneAccount),
    ...['failureDomain', 'vmGroup', 'hostGroup'].map((field) => ({ path: `spec.${field}` })),
    { path: 'status.virtualMachine' },
  ],
};
