// A VM's datastore, storage policy and encryption. What needs vCenter is for use inside an operation.
import type { CloneSpec } from '../../api/v1beta2/clone-spec.ts';
import type { CloneSource, Encryption } from '../../pkg/vm/clone-spec.ts';
import { chooseDatastore, type DatastoreState, demandOf, requireFit } from '../../pkg/vm/datastore-choice.ts';
import type { Step } from '../../pkg/vm/next-step.ts';
import { Problem } from '../../pkg/vm/problem.ts';
import { buildReconfigureSpec } from '../../pkg/vm/reconfigure-spec.ts';
import type { Finder } from '../../pkg/vsphere/inventory/finder.ts';
import type { Tree } from '../../pkg/vsphere/inventory/view.ts';
import { newKey } from '../../pkg/vsphere/keys.ts';
import type { Managed } from '../../pkg/vsphere/properties.ts';
import type { Ref } from '../../pkg/vsphere/soap/schema.ts';
import type { VirtualMachineConfigSpec } from '../../pkg/vsphere/soap/types.generated.ts';
import { displayName, type Vm } from '../../pkg/vsphere/vm.ts';
import type { Run } from './run.ts';

/** All from the watched inventory, and so free of figures: a change here is worth a new attempt at once. */
export type Storage =
  | { kind: 'plain'; datastore: Ref }
  | { kind: 'named'; policy: string; datastore: DatastoreState }
  | { kind: 'chosen'; policy: string; datastores: DatastoreState[] };

const policyField = 'spec.storagePolicyName';

export function resolveStorage(
  view: Tree,
  spec: CloneSpec,
  finder: Finder,
  pool: Managed<'ResourcePool'>,
): Storage {
  const { storagePolicyName: policy, datastore: value } = spec;
  const stateOf = (ref: Ref): DatastoreState => {
    const { properties = {} } = view.get<'Datastore'>(ref.value) ?? {};
    return {
      ref,
      name: displayName(properties.name ?? ref.value),
      accessible: properties['summary.accessible'] === true,
      inMaintenance: (properties['summary.maintenanceMode'] || 'normal') !== 'normal',
    };
  };
  if (policy && value === undefined) {
    const mounted =
      view.get<'ComputeResource'>(pool.properties.owner?.value ?? '')?.properties.datastore ?? [];
    const visible = mounted.filter((ref) => view.get(ref.value)).sort((a, b) => (a.value < b.value ? -1 : 1));
    return { kind: 'chosen', policy, datastores: visible.map(stateOf) };
  }
  const datastore = finder.datastore({ field: 'spec.datastore', value }, pool);
  return policy ? { kind: 'named', policy, datastore: stateOf(datastore) } : { kind: 'plain', datastore };
}

export function datastoresOf(storage: Storage): Ref[] {
  if (storage.kind === 'plain') return [storage.datastore];
  return (storage.kind === 'named' ? [storage.datastore] : storage.datastores).map(({ ref }) => ref);
}

/** Chooses when the clone's turn has come, so that each choice knows of those before it. */
export async function onDatastore(
  { object: { spec }, connection: { policies, freeSpace } }: Run,
  source: Pick<CloneSource, 'devices' | 'snapshot'> & { storage: Storage },
  clone: (datastore: Ref) => Promise<void>,
): Promise<void> {
  const { storage } = source;
  if (storage.kind === 'plain') return clone(storage.datastore);
  const policyId = await policies.idOf({ field: policyField, value: storage.policy });
  const states = storage.kind === 'named' ? [storage.datastore] : storage.datastores;
  const refs = states.map(({ ref }) => ref);
  const fit = policies.objections(policyId, refs);
  const space = freeSpace.of(states.filter(({ accessible }) => accessible).map(({ ref }) => ref));
  try {
    const objections = await fit.get();
    if (storage.kind === 'named') {
      requireFit(storage.policy, storage.datastore, objections);
      return await clone(storage.datastore.ref);
    }
    const reading = await space.get();
    const candidates = states.map((state) => ({
      ...state,
      freeBytes: reading.freeBytes.get(state.ref.value) ?? 0,
      promised: freeSpace.promised(state.ref, reading),
    }));
    const demand = demandOf(spec, source);
    const datastore = chooseDatastore(storage.policy, candidates, objections, demand);
    await freeSpace.promise(datastore, demand, () => clone(datastore));
  } catch (error) {
    space.doubt(policyId);
    if (error instanceof Problem) fit.doubt(policyId);
    throw error;
  }
}

export async function reconfigureSpecFor(
  { object: { spec }, connection }: Run,
  vm: Vm,
  step: Extract<Step, { kind: 'configure' }>,
): Promise<VirtualMachineConfigSpec> {
  const value = step.isFirst ? spec.storagePolicyName : undefined;
  const policyId = value && (await connection.policies.idOf({ field: policyField, value }));
  return buildReconfigureSpec(spec, vm, step, policyId);
}

export async function encryptionOf({ object: { spec }, connection, memo }: Run): Promise<Encryption> {
  const { cryptoProfile: value, cryptoKeyID: provider } = spec;
  const profileId = value && (await connection.policies.idOf({ field: 'spec.cryptoProfile', value }));
  if (!provider) return { profileId };
  if (memo.key?.providerId?.id !== provider)
    memo.key = await newKey(connection, 'spec.cryptoKeyID', provider);
  return { profileId, key: memo.key };
}
