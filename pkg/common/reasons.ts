/** What the manager can give as the reason of a condition or an event. docs/guide/troubleshooting.md explains each. */
// prettier-ignore
export const managerReasons = [
  // Any object: all is well.
  'Ready', 'Available', 'Provisioned', 'Fulfilled', 'Attached', 'Set', 'Blanked', 'Validated', 'Chosen', 'InPlace',
  'Satisfied', 'SpreadEvenly', 'TurnedOff', 'Healthy', 'NotPaused', 'Drained',

  // Any object: it is not ready, or not being reconciled.
  'NotReady', 'Deleting', 'Paused', 'InternalError', 'NotLeader',

  // Connecting to vCenter: trust, credentials and identities.
  'VCenterUnreachable', 'UntrustedCertificate', 'InvalidCredentials', 'SecretNotAvailable',
  'CredentialsNotAvailable', 'SecretAlreadyInUse', 'ServerNotAllowed', 'ServersRecorded', 'IdentityNotFound',
  'IdentityNotAllowed', 'IdentityNotReady', 'ClusterNotFound',

  // A name matches no object in vCenter, or several.
  'DatacenterNotFound', 'DatacenterAmbiguous', 'ComputeClusterNotFound', 'ComputeClusterAmbiguous',
  'TemplateNotFound', 'TemplateAmbiguous', 'FolderNotFound', 'FolderAmbiguous', 'ResourcePoolNotFound',
  'ResourcePoolAmbiguous', 'DatastoreNotFound', 'DatastoreAmbiguous', 'NetworkNotFound', 'NetworkAmbiguous',
  'ContentLibraryNotFound', 'ContentLibraryAmbiguous', 'SnapshotAmbiguous', 'StoragePolicyNotFound',
  'KeyProviderNotFound', 'HostGroupNotFound', 'VMGroupNotFound', 'TagNotFound', 'TagCategoryNotFound',
  'CustomAttributeNotFound',

  // A machine waits for Cluster API, an address or vCenter.
  'WaitingForClusterInfrastructureReady', 'WaitingForControlPlaneInitialized', 'WaitingForBootstrapData',
  'WaitingForStaticIPAllocation', 'WaitingForIPAddress', 'WaitingForIPAllocation', 'IPAMNotInstalled',
  'IPAMUnavailable', 'WaitingForFolder', 'WaitingForResourcePool', 'WaitingForClone', 'WaitingForHARestart',
  'PoweringOn', 'PoweredOff', 'QuestionPending',

  // A machine cannot be built as it is specified.
  'InvalidConfiguration', 'InvalidBootstrapData', 'InvalidIPAddress', 'AddressInUse', 'NameInUse',
  'NoUsableHost', 'NoUsableDatastore', 'DatastoreIncompatible', 'TemplateNotAllowed', 'TemplateInaccessible',
  'AlreadyDeployed', 'PermissionDenied', 'TaskFailed',

  // Finding a machine's VM, and proving who owns it.
  'NotFoundByBIOSUUID', 'VMInaccessible', 'VMNotVisible', 'VMRestored', 'VMUnregistered', 'VMIsTemplate',
  'OwnershipUnproven', 'OwnershipConflict', 'VMAdopted', 'LinkRefused',

  // Drift: what others have done to a VM.
  'NoDrift', 'NotCompared', 'BIOSUUIDChanged', 'Resized', 'Moved', 'Renamed', 'Snapshotted', 'PoweredOn',

  // Deleting a VM.
  'SnapshotHoldsVolume', 'SnapshotRemoved', 'GuestToolsNotRunning', 'DisksKept', 'VMAbandoned', 'QuestionAnswered',

  // Go CAPV's reasons for the conditions PCIDevicesDetached and GuestSoftPowerOffSucceeded.
  'NotFound', 'InProgress', 'Failed',

  // Zones and failure domains.
  'FailureDomainNotFound', 'FailureDomainNotReady', 'WaitingForFailureDomainStatus', 'ValidationFailed',
  'RegionMisconfigured', 'ZoneMisconfigured', 'HostsMisconfigured', 'LeftInVCenter', 'NotChecked',
  'NoZonesSelected', 'ZoneCordoned', 'MachinesRemain',

  // Choosing zones, and rebalancing.
  'NoZoneFits', 'ZoneNoLongerFits', 'NoZoneChosen', 'MachinesWaiting', 'Misplaced', 'ZoneExcluded',
  'ZoneNotChosen', 'Skew', 'Replacing', 'NoMachinesSelected', 'NothingRequested',

  // Anti-affinity.
  'WaitingForHost', 'WaitingForAntiAffinity', 'NotEnoughHosts', 'HostShared', 'MechanismUnavailable',
  'RuleConflict', 'AdoptionRefused', 'PlacementOverlap', 'AntiAffinityAdopted', 'AntiAffinityMechanism',
  'AntiAffinityUpdated', 'AntiAffinityRelaxed', 'AntiAffinityViolated',

  // Stretched clusters: the sites, vSphere HA and DRS.
  'SiteDown', 'WitnessDown', 'WitnessUnknown', 'ControlPlaneOnSecondarySite', 'HADisabled',
  'TooLittleReserved', 'NoIsolationResponse', 'FewIsolationAddresses', 'HeartbeatDatastores', 'DRSDisabled',
  'DRSManual', 'MustRuleBlocksFailover', 'NoSiteAffinity',

  // Stretched clusters: storage.
  'NoStoragePolicy', 'StoragePolicyNotMirrored', 'StoragePolicyUnknown', 'StoragePoliciesDiffer',
  'StoragePoliciesNotChecked', 'StorageClassesNotChecked', 'FileVolumes', 'FileVolumesUnsupported',

  // An ExternalControlPlane, Nodes and kubelet certificates.
  'WaitingForCluster', 'WorkloadClusterUnreachable', 'NamespaceNotAllowed', 'TokenNotIssued',
  'NodeNotUpdated', 'CertificateApproved', 'CertificateNotApproved', 'MachineMatched',

  // Following OpenShift: its Machine API, failure domains, Secrets and boot images.
  'MachineAPIUnavailable', 'CredentialsNotFound', 'UpdateRefused', 'FailureDomainApplied', 'ZoneRetired',
  'ZoneNotSynced', 'SecretNotSynced', 'BootImageUpdated', 'BootImageNotFollowed',
] as const;

/** Only commands give these reasons. */
type CommandReason = 'InvalidOVA' | 'RemovalHeld';

export type Reason = (typeof managerReasons)[number] | CommandReason;
