import assert from 'node:assert/strict';
import { type PrivilegeNeed, privilegesOfMethods } from '../../../hack/sandbox/vmware-sdk.ts';
import { type Feature, grantsOf, type Scope } from '../../../pkg/doctor/checks/privilege-table.ts';
import { methods } from '../../../pkg/vsphere/soap/tables.generated.ts';

/** Names the features that make each call. Every other call is made for `base`. */
const callers: Record<string, Feature[]> = {
  AnswerVM: ['questions'],
  CnsQueryVolume: ['install-volumes'],
  CreateFolder: ['create-folder', 'images-import', 'install'],
  CreateImportSpec: ['images-import', 'install-import'],
  CreateResourcePool: ['create-resource-pool'],
  CreateSnapshot_Task: ['images-import'],
  GenerateKey: ['key-provider'],
  ImportVApp: ['images-import', 'install-import'],
  ListKmipServers: ['key-provider'],
  MarkAsTemplate: ['images-import', 'install-import'],
  PbmCheckRequirements: ['storage-policy'],
  PbmQueryAssociatedProfiles: ['stretched-cluster'],
  PbmQueryProfile: ['storage-policy', 'stretched-cluster'],
  PbmRetrieveContent: ['storage-policy', 'stretched-cluster'],
  ReconfigureComputeResource_Task: ['drs-rules', 'zone-groups'],
  RemoveSnapshot_Task: ['snapshot-removal'],
  SetField: ['custom-attributes'],
  UnregisterAndDestroy_Task: ['install'],
  UpgradeVM_Task: ['hardware-version'],
  VSANVcGetWitnessHosts: ['stretched-cluster'],
};

/** Any other type is a service, whose privileges are granted on vCenter itself. */
const scopeOf: Record<string, Scope> = {
  ManagedEntity: 'datacenter',
  ComputeResource: 'computeCluster',
  ClusterComputeResource: 'computeCluster',
  ResourcePool: 'resourcePool',
  Folder: 'folder',
  VirtualMachine: 'folder',
  VirtualMachineSnapshot: 'folder',
  Datastore: 'datastore',
};

const inEveryRole = new Set(['System.Anonymous', 'System.View', 'System.Read']);
/** Only a native key provider needs this call, and doctor does not know a provider's kind. */
const mayFail = new Set(['ListKmipServers']);

function unmet(needs: readonly PrivilegeNeed[], table = grantsOf): string[] {
  return needs.flatMap(({ method, on, privilege }) => {
    // SetField takes any entity, and the provider gives it only VMs.
    const scope = scopeOf[method === 'SetField' ? 'VirtualMachine' : on] ?? 'vcenter';
    const isGranted = (feature: Feature) =>
      [...table('base'), ...table(feature)].some(
        (grant) =>
          grant.privilege === privilege && grant.on === scope && (!grant.unconfirmed || mayFail.has(method)),
      );
    const lacking = inEveryRole.has(privilege)
      ? []
      : (callers[method] ?? ['base']).filter((each) => !isGranted(each));
    return lacking.map((feature) => `${feature} lacks ${privilege} on the ${scope} for ${method}`);
  });
}

describe("the table of privileges, against pyvmomi's metadata", function () {
  this.timeout(300_000);
  let needs: PrivilegeNeed[];
  before(async () => (needs = await privilegesOfMethods(Object.keys(methods))));

  it('gives each feature what its calls need, on the right object', () => {
    assert.deepEqual(unmet(needs), []);
  });

  it('would be found out if a privilege were absent, misplaced or only optional', () => {
    for (const change of [{ privilege: 'Other' }, { on: 'datastore' }, { unconfirmed: true }] as const) {
      const table = (feature: Feature) =>
        grantsOf(feature).map((grant) =>
          grant.privilege === 'Folder.Delete' ? { ...grant, ...change } : grant,
        );
      assert.deepEqual(unmet(needs, table), [
        'install lacks Folder.Delete on the folder for UnregisterAndDestroy_Task',
      ]);
    }
  });
});
