// Settles a new VM's datastores, and with them the host. It asks vCenter, and so is for use inside an operation.
import { Problem } from '../../pkg/common/errors.ts';
import type { Destination, Storage } from '../../pkg/resolve/names/destination.ts';
import { policyFitOf } from '../../pkg/resolve/names/policy-fit.ts';
import type { CloneSource } from '../../pkg/vm/clone-spec.ts';
import {
  chooseDatastore,
  type DatastoreCandidate,
  demandOf,
  demandOfDisk,
  hostsForDisks,
  type Requirements,
  type StorageSpec,
  usableDatastores,
} from '../../pkg/vm/datastore-choice.ts';
import { disksOf } from '../../pkg/vm/devices.ts';
import { anyHost, mounts } from '../../pkg/vm/host-choice.ts';
import type { DiskPlace } from '../../pkg/vm/placed-disks.ts';
import { enterMaintenanceTask } from '../../pkg/vsphere/clusters/compute-cluster.ts';
import { askStorageDrs } from '../../pkg/vsphere/operations/storage-drs.ts';
import type { Demand } from '../../pkg/vsphere/services/free-space.ts';
import type { Ref } from '../../pkg/vsphere/soap/schema.ts';
import type { Run } from './run.ts';

/** `host` is set if anti-affinity has chosen one. */
export type ClonePlan = Destination & Pick<CloneSource, 'host' | 'devices' | 'snapshot'>;

export type HostAndDatastore = Pick<CloneSource, 'host' | 'datastore'>;

function reachOf({ hosts, host }: ClonePlan, datastore: Ref): DatastoreCandidate['mountedBy'] {
  const mounting = hosts.filter((each) => mounts(each, datastore));
  if (mounting.length === hosts.length) return 'all';
  return mounting.some(({ ref }) => !host || ref.value === host.value) ? 'some' : 'none';
}

function hostFor({ object }: Run, { host, hosts, needsHost }: ClonePlan, datastore?: Ref): Ref | undefined {
  if (host || !needsHost) return host;
  const mounting = hosts.filter((each) => !datastore || mounts(each, datastore));
  return anyHost(mounting, object.metadata.name);
}

/** The cache may not show such a host yet. Once it does, the machine's next run chooses another. */
async function refuseIfEnteringMaintenance({ view }: Run, host: Ref): Promise<void> {
  await view.readHostTasks();
  if (view.subjectsOfRunning(enterMaintenanceTask, [host]).has(host.value))
    throw new Problem(
      'NoUsableHost',
      `host ${host.value} has begun to enter maintenance mode, so another is chosen`,
    );
}

/** What the VM, or one of its data disks, asks of its storage. */
interface Need extends Storage {
  path: string;
  wanted: StorageSpec;
  demand: Demand;
}

interface Survey {
  policyId: string | undefined;
  /** Reads the free space, and asks Storage DRS. Nothing may be awaited between `candidates` and a reservation. */
  measure(): Promise<{ candidates: () => DatastoreCandidate[]; requirements: Requirements }>;
}

/** If `use` fails, what was read for it is read again before the next attempt. */
async function surveyed<T>(
  run: Run,
  plan: ClonePlan,
  need: Need,
  use: (survey: Survey) => Promise<T>,
): Promise<T> {
  const { object, connection } = run;
  const { policies, freeSpace } = connection;
  const { path, wanted, demand, pod, datastores } = need;
  const fit = await policyFitOf(policies, path, wanted, need);
  const { policyId, objections } = fit;
  const space = freeSpace.of(datastores.filter(({ accessible }) => accessible).map(({ ref }) => ref));
  try {
    return await use({
      policyId,
      async measure() {
        const question = {
          ...plan,
          // The question is about a new VM, and for a disk this VM's name is taken already.
          name: path === 'spec' ? object.metadata.name : `${object.metadata.name}-disk`,
          host: hostFor(run, plan),
          bytes: demand.atOnce,
        };
        const advice = pod && (await askStorageDrs(connection, { ...question, pod }));
        const reading = await space.get();
        const candidates = (): DatastoreCandidate[] =>
          datastores.map((state) => ({
            ...state,
            mountedBy: reachOf(plan, state.ref),
            freeBytes: reading.value.get(state.ref.value) ?? 0,
            reserved: freeSpace.reserved(state.ref, reading),
          }));
        return { candidates, requirements: { demand, objections, advice, path } };
      },
    });
  } catch (error) {
    space.refreshSoon(policyId ?? '');
    if (error instanceof Problem) fit.doubt();
    throw error;
  }
}

function needOf({ disk, ...storage }: ClonePlan['disks'][number]): Need {
  return { ...storage, wanted: disk, demand: demandOfDisk(disk) };
}

/** A VM's spec cannot be corrected once it exists, so a disk that no datastore would take stops the clone. */
async function withRoomForDisks(run: Run, plan: ClonePlan): Promise<ClonePlan> {
  let narrowed = plan;
  for (const need of plan.disks.map(needOf)) {
    const before = narrowed;
    narrowed = await surveyed(run, before, { ...need, pod: undefined }, async (survey) => {
      const { candidates, requirements } = await survey.measure();
      const datastores = usableDatastores(need.wanted, candidates(), requirements);
      return { ...before, ...hostsForDisks(before, [{ path: need.path, datastores }]) };
    });
  }
  return narrowed;
}

/** The datastore is chosen only when the VM's turn has come, so that each choice knows of those before it. */
export async function onDatastore(
  run: Run,
  destination: ClonePlan,
  make: (place: HostAndDatastore) => Promise<void>,
): Promise<void> {
  const { spec } = run.object;
  const plan = await withRoomForDisks(run, destination);
  const { named } = plan.storage;
  const makeOn = async (datastore: Ref): Promise<void> => {
    const host = hostFor(run, plan, datastore);
    if (host) await refuseIfEnteringMaintenance(run, host);
    return make({ datastore, host });
  };
  if (named && !spec.storagePolicyName) return makeOn(named.ref);
  const demand = demandOf(spec, plan);
  return surveyed(run, plan, { ...plan.storage, path: 'spec', wanted: spec, demand }, async (survey) => {
    if (named) return makeOn(named.ref);
    const { candidates, requirements } = await survey.measure();
    const datastore = chooseDatastore(spec, candidates(), requirements);
    return run.connection.freeSpace.reserve(datastore, demand, () => makeOn(datastore));
  });
}

/** `plan` has the devices and the host of the VM, which exists. `add` gets the places by index in spec.dataDisks. */
export function onDiskPlaces(
  run: Run,
  plan: ClonePlan,
  add: (places: ReadonlyMap<number, DiskPlace>) => Promise<void>,
): Promise<void> {
  const backing = disksOf(plan.devices)[0]?.backing;
  const home = backing && 'datastore' in backing ? backing.datastore : undefined;
  const places = new Map<number, DiskPlace>();
  // Each disk's room stays reserved while the next one is placed, and until all are added.
  const place = async ([placed, ...rest]: ClonePlan['disks']): Promise<void> => {
    if (!placed) return add(places);
    const need = needOf(placed);
    return surveyed(run, plan, need, async (survey) => {
      const { candidates, requirements } = await survey.measure();
      const preferred = placed.disk.datastore === undefined ? home : undefined;
      const datastore = chooseDatastore(placed.disk, candidates(), { ...requirements, preferred });
      const datastoreName = run.view.get<'Datastore'>(datastore.value)?.properties.name ?? datastore.value;
      places.set(placed.index, { datastore, datastoreName, policyId: survey.policyId });
      return run.connection.freeSpace.reserve(datastore, need.demand, () => place(rest));
    });
  };
  return place(plan.disks);
}
