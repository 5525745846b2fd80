// Lists the vCenter privileges of each feature. `privileges` prints this table, and `doctor` checks it.
import { mechanismPrivileges } from '../../rules/privileges.ts';
import { compareVersions } from '../../vsphere/soap/version.ts';

/** A scope is the kind of object on which a privilege is granted. */
export const scopes = {
  vcenter: 'vCenter, as a global permission',
  datacenter: 'datacenter, and all below it',
  computeCluster: 'compute cluster',
  resourcePool: 'resource pool',
  folder: 'VM folder, and all below it',
  template: 'VM template',
  datastore: 'datastore',
  network: 'network',
} as const;

export type Scope = keyof typeof scopes;

export interface PrivilegeGrant {
  privilege: string;
  on: Scope;
  /** The sources do not settle that vCenter always needs this privilege, so its lack is only a warning. */
  unconfirmed: boolean;
}

const needs = (on: Scope, ...privileges: readonly string[]): PrivilegeGrant[] =>
  privileges.map((privilege) => ({ privilege, on, unconfirmed: false }));
const mayNeed = (on: Scope, ...privileges: readonly string[]): PrivilegeGrant[] =>
  privileges.map((privilege) => ({ privilege, on, unconfirmed: true }));
const under =
  (group: string) =>
  (...names: string[]): string[] =>
    names.map((name) => `${group}.${name}`);

const config = under('VirtualMachine.Config');
const cryptographer = under('Cryptographer');
const tagging = under('InventoryService.Tagging');

const table = {
  base: {
    when: 'Always: clone, start and delete VMs, and detach their volumes',
    grants: [
      needs('datacenter', 'System.Read'),
      needs('template', 'VirtualMachine.Provisioning.DeployTemplate'),
      needs('resourcePool', 'Resource.AssignVMToPool'),
      needs('datastore', 'Datastore.AllocateSpace'),
      needs('network', 'Network.Assign'),
      needs('folder', ...under('VirtualMachine.Inventory')('CreateFromExisting', 'Delete')),
      needs('folder', ...under('VirtualMachine.Interact')('PowerOn', 'PowerOff')),
      needs(
        'folder',
        ...config('AddRemoveDevice', 'AdvancedConfig', 'CPUCount', 'Memory', 'RemoveDisk', 'Settings'),
      ),
      needs('folder', 'VApp.ApplicationConfig'),
      // The API reference asks for EditDevice to set any property of a device, which a new adapter has too.
      mayNeed('folder', ...config('AddNewDisk', 'EditDevice')),
    ],
  },
  'clone-from-vm': {
    when: 'template names a VM that is not marked as a template',
    grants: [needs('template', 'VirtualMachine.Provisioning.Clone')],
  },
  'encrypted-template': {
    when: 'template names a VM that is encrypted, as one with a vTPM is',
    grants: [
      needs('template', ...cryptographer('Clone')),
      mayNeed('computeCluster', ...cryptographer('RegisterHost')),
      mayNeed('folder', ...cryptographer('AddDisk')),
    ],
  },
  'disk-growth': {
    when: 'diskGiB or additionalDisksGiB, in a full clone',
    grants: [
      needs('folder', ...config('DiskExtend', 'EditDevice')),
      mayNeed('folder', ...config('Resource')),
    ],
  },
  'data-disks': { when: 'dataDisks', grants: [needs('folder', ...config('AddNewDisk'))] },
  resources: {
    when: 'resources, pciDevices or memoryReservationLockedToMax, or a template whose memory reservation has to change',
    grants: [needs('folder', ...config('Resource'))],
  },
  'hardware-version': {
    when: 'hardwareVersion',
    grants: [needs('folder', ...config('UpgradeVirtualHardware'))],
  },
  'storage-policy': {
    when: 'storagePolicyName, also of a data disk, or cryptoProfile',
    grants: [
      needs('vcenter', 'StorageProfile.View'),
      needs('folder', ...config('EditDevice')),
      mayNeed('folder', ...config('DiskExtend', 'Resource')),
    ],
  },
  // vSphere 7.0 lacks this privilege, and a role cannot be made with an unknown one.
  'storage-policy-8': {
    when: 'The same as storage-policy, on vSphere 8.0 or later',
    grants: [mayNeed('vcenter', 'StorageProfile.Apply')],
  },
  encryption: {
    when: 'cryptoProfile or cryptoKeyID',
    grants: [
      mayNeed('template', ...cryptographer('Clone')),
      needs('folder', ...cryptographer('Encrypt')),
      mayNeed('folder', ...cryptographer('Access', 'AddDisk', 'EncryptNew')),
      mayNeed('computeCluster', ...cryptographer('RegisterHost')),
    ],
  },
  'key-provider': {
    when: 'cryptoKeyID',
    grants: [
      needs('vcenter', ...cryptographer('ManageKeys')),
      mayNeed('vcenter', ...cryptographer('ManageKeyServers')),
    ],
  },
  'key-change': {
    when: 'cryptoKeyID, with an image that is encrypted already',
    grants: [needs('folder', ...cryptographer('Recrypt')), mayNeed('template', ...cryptographer('Recrypt'))],
  },
  tags: {
    when: 'tags or tagIDs',
    grants: [needs('vcenter', ...tagging('AttachTag')), mayNeed('folder', ...tagging('ObjectAttachable'))],
  },
  'custom-attributes': { when: 'customAttributes', grants: [needs('folder', 'Global.SetCustomField')] },
  'content-library': {
    when: 'contentLibrary',
    grants: [
      needs('vcenter', 'System.Read', 'VirtualMachine.Provisioning.DeployTemplate'),
      needs('folder', 'VApp.Import', 'VApp.ApplicationConfig', ...config('AddNewDisk')),
      needs('resourcePool', 'VApp.Import'),
      mayNeed('resourcePool', ...config('AddNewDisk')),
      mayNeed('folder', ...config('Annotation', 'Rename')),
    ],
  },
  'datastore-cluster': {
    when: 'datastore, also of a data disk, names a datastore cluster',
    grants: [needs('datastore', 'System.Read')],
  },
  'create-folder': { when: 'createMissing has Folder', grants: [needs('folder', 'Folder.Create')] },
  'create-resource-pool': {
    when: 'createMissing has ResourcePool',
    grants: [needs('resourcePool', 'Resource.CreatePool')],
  },
  'snapshot-removal': {
    when: 'snapshotPolicy is Remove',
    grants: [needs('folder', 'VirtualMachine.State.RemoveSnapshot')],
  },
  questions: {
    when: 'Delete a VM that waits for the answer to a question',
    grants: [needs('folder', 'VirtualMachine.Interact.AnswerQuestion')],
  },
  zones: { when: 'A VSphereDeploymentZone: read its tags', grants: [needs('vcenter', 'System.Read')] },
  'zone-tags': {
    when: 'A zone whose tags the provider creates',
    grants: [
      needs('vcenter', ...tagging('AttachTag', 'CreateCategory', 'CreateTag', 'DeleteCategory', 'DeleteTag')),
      mayNeed('datacenter', ...tagging('ObjectAttachable')),
    ],
  },
  'zone-groups': {
    when: 'A failure domain with topology.hosts: VMs join its group, and the provider may keep its groups and rule',
    grants: [needs('computeCluster', 'Host.Inventory.EditCluster')],
  },
  'drs-rules': {
    when: 'Anti-affinity by DRS rule',
    grants: [needs('computeCluster', ...mechanismPrivileges.DRSRule)],
  },
  'compute-policies': {
    when: 'Anti-affinity by compute policy',
    grants: [
      needs('vcenter', ...mechanismPrivileges.ComputePolicy),
      mayNeed('folder', ...tagging('ObjectAttachable')),
    ],
  },
  'cluster-modules': {
    when: 'Anti-affinity by cluster module',
    grants: [mayNeed('computeCluster', 'Host.Inventory.EditCluster')],
  },
  'stretched-cluster': {
    when: 'A vSAN stretched cluster: read its sites, witness and storage policies',
    grants: [needs('computeCluster', 'System.Read'), needs('vcenter', 'StorageProfile.View')],
  },
  'kept-disks': {
    when: 'Look for a disk that a deletion kept, or for that of a VM which has left the inventory',
    grants: [needs('datastore', 'Datastore.Browse')],
  },
  'images-import': {
    when: 'images import',
    grants: [
      needs('resourcePool', 'VApp.Import'),
      needs('folder', 'VApp.Import', ...config('AddNewDisk', 'Annotation')),
      needs('folder', 'VirtualMachine.State.CreateSnapshot', 'VirtualMachine.Provisioning.MarkAsTemplate'),
      needs('folder', 'Folder.Create'),
      mayNeed('resourcePool', ...config('AddNewDisk')),
      mayNeed('folder', 'VirtualMachine.Inventory.Create'),
    ],
  },
  'images-list': {
    when: 'images list proves that an image is unused',
    grants: [needs('vcenter', 'System.Read'), needs('datastore', 'Datastore.Browse')],
  },
  install: {
    when: "install create and install destroy: the installation's folder and tag",
    grants: [
      needs('folder', 'Folder.Create', 'Folder.Delete'),
      needs('vcenter', ...tagging('AttachTag', 'CreateCategory', 'CreateTag', 'DeleteCategory', 'DeleteTag')),
      mayNeed('folder', ...tagging('ObjectAttachable')),
    ],
  },
  'install-import': {
    when: 'install create imports the RHCOS OVA',
    grants: [
      needs('resourcePool', 'VApp.Import'),
      needs('folder', 'VApp.Import', 'VirtualMachine.Provisioning.MarkAsTemplate', ...config('AddNewDisk')),
      mayNeed('resourcePool', ...config('AddNewDisk')),
      mayNeed('folder', 'VirtualMachine.Inventory.Create', ...config('Annotation')),
    ],
  },
  'install-volumes': {
    when: 'install destroy deletes volumes',
    grants: [needs('vcenter', 'Cns.Searchable'), needs('datastore', 'Datastore.FileManagement')],
  },
} satisfies Record<string, { when: string; grants: PrivilegeGrant[][] }>;

export type Feature = keyof typeof table;

export const features = Object.keys(table) as Feature[];

export function isOfferedAt(feature: Feature, apiVersion: string): boolean {
  return feature !== 'storage-policy-8' || compareVersions(apiVersion, '8.0') >= 0;
}

/** `all` stands for what every supported vCenter offers, so that its role can be made on each. */
export function featuresNamed(named: readonly string[]): Feature[] {
  return features.filter(
    (feature) =>
      feature === 'base' || named.includes(feature) || (named.includes('all') && isOfferedAt(feature, '7.0')),
  );
}

export function whenNeeded(feature: Feature): string {
  return table[feature].when;
}

export function grantsOf(feature: Feature): PrivilegeGrant[] {
  return table[feature].grants.flat();
}

/** Returns the privileges of a single role that can be granted on every scope. */
export function roleFor(chosen: readonly Feature[]): string[] {
  return [...new Set(chosen.flatMap(grantsOf).map(({ privilege }) => privilege))].toSorted();
}
