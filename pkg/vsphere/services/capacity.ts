import { type Managed, retrievePermitted, select } from '../inventory/properties.ts';
import type { Reader } from '../inventory/view.ts';
import type { Ref } from '../soap/schema.ts';
import type {
  AnyClusterDasAdvancedRuntimeInfo,
  AnyComputeResourceSummary,
  AnySelectionSpec,
  PropertyFilterSpec,
} from '../soap/types.generated.ts';
import type { Session } from '../transport/session.ts';
import { SlowCache, type Subscribers } from './slow-cache.ts';

interface HostCapacity {
  /** The clock speed of all cores together. */
  cpuMhz: number;
  cpuUsedMhz: number;
  threads: number;
  memoryBytes: number;
  memoryUsedBytes: number;
}

interface DatastoreCapacity {
  capacityBytes: number;
  freeBytes: number;
}

/** Memory is in MiB, and CPU in MHz. */
export interface Amounts {
  memory: number;
  cpu: number;
}

export interface PoolCapacity {
  name: string;
  /** The root pool has none. */
  parent?: string;
  /** What a VM may still reserve, with what the pool may borrow from its parents. It is absent if vCenter does not say. */
  unreserved?: Amounts;
  /** The reservations and overhead of the running VMs in and below the pool. */
  reservedByVms: Amounts;
  memoryLimitMiB?: number;
  memoryUsedMiB: number;
}

interface FailoverCapacity {
  /** What the hosts that are up can give to VMs. */
  effective: Amounts;
  effectiveHosts: number;
  /** The part of that which no VM has reserved, as HA counts it, rounded down. */
  percentLeft: Amounts;
}

export interface Slots {
  /** How many more VMs of one slot may start. */
  unreserved: number;
  used: number;
  size: { cpuMHz: number; memoryMiB: number };
  byHost: ReadonlyMap<string, number>;
}

/** The maps are keyed by managed object id. */
export interface ClusterCapacity {
  /** When it was asked for, on the monotonic clock. */
  at: number;
  hosts: ReadonlyMap<string, HostCapacity>;
  datastores: ReadonlyMap<string, DatastoreCapacity>;
  pools: ReadonlyMap<string, PoolCapacity>;
  /** Set if HA's admission control goes by percentages. */
  failover?: FailoverCapacity;
}

type Kinds = 'ComputeResource' | 'HostSystem' | 'Datastore' | 'ResourcePool';
type Found = Managed<Kinds>;

const maxAgeMs = 60_000;
const bytesPerMiB = 2 ** 20;

export const poolPaths = [
  'name',
  'parent',
  'owner',
  'runtime.cpu',
  'runtime.memory',
  'config.memoryAllocation.limit',
  'summary.quickStats.hostMemoryUsage',
] as const;

function capacityFilter(clusters: readonly Ref[]): PropertyFilterSpec {
  const members = ['host', 'datastore'] as const;
  const pools: AnySelectionSpec = { _type: 'TraversalSpec', type: 'ResourcePool', path: 'resourcePool' };
  // A traversal's name must be unique in the filter.
  const onward = (name: string): AnySelectionSpec[] => [
    ...members.map((path): AnySelectionSpec => ({ _type: 'TraversalSpec', type: 'ComputeResource', path })),
    {
      ...pools,
      type: 'ComputeResource',
      selectSet: [{ ...pools, name, selectSet: [{ _type: 'SelectionSpec', name }] }],
    },
  ];
  return {
    propSet: [
      select('ComputeResource', [...members, 'summary']),
      select('ResourcePool', poolPaths),
      select('HostSystem', [
        'summary.hardware.cpuMhz',
        'summary.hardware.numCpuCores',
        'summary.hardware.numCpuThreads',
        'summary.hardware.memorySize',
        'summary.quickStats.overallCpuUsage',
        'summary.quickStats.overallMemoryUsage',
      ]),
      select('Datastore', ['summary.capacity', 'summary.freeSpace']),
    ],
    objectSet: clusters.map((obj) => ({ obj, selectSet: onward(`pools-${obj.value}`) })),
  };
}

function hostCapacityOf({ properties }: Managed<'HostSystem'>): HostCapacity {
  const cores = properties['summary.hardware.numCpuCores'] ?? 0;
  return {
    cpuMhz: (properties['summary.hardware.cpuMhz'] ?? 0) * cores,
    cpuUsedMhz: properties['summary.quickStats.overallCpuUsage'] ?? 0,
    threads: properties['summary.hardware.numCpuThreads'] ?? 0,
    memoryBytes: Number(properties['summary.hardware.memorySize'] ?? 0),
    memoryUsedBytes: (properties['summary.quickStats.overallMemoryUsage'] ?? 0) * bytesPerMiB,
  };
}

function datastoreCapacityOf({ properties }: Managed<'Datastore'>): DatastoreCapacity {
  return {
    capacityBytes: Number(properties['summary.capacity'] ?? 0),
    freeBytes: Number(properties['summary.freeSpace'] ?? 0),
  };
}

function poolCapacityOf({ properties }: Managed<'ResourcePool'>): PoolCapacity {
  const { name = '', parent, 'runtime.cpu': cpu, 'runtime.memory': memory } = properties;
  const amountsOf = (field: 'unreservedForVm' | 'reservationUsedForVm'): Amounts => ({
    memory: Number(memory?.[field] ?? 0) / bytesPerMiB,
    cpu: Number(cpu?.[field] ?? 0),
  });
  const limit = Number(properties['config.memoryAllocation.limit'] ?? -1);
  return {
    name,
    parent: parent?.type.endsWith('ComputeResource') ? undefined : parent?.value,
    unreserved: memory?.maxUsage && cpu?.maxUsage ? amountsOf('unreservedForVm') : undefined,
    reservedByVms: amountsOf('reservationUsedForVm'),
    memoryLimitMiB: limit < 0 ? undefined : limit,
    memoryUsedMiB: Number(properties['summary.quickStats.hostMemoryUsage'] ?? 0),
  };
}

function failoverCapacityOf(summary: AnyComputeResourceSummary | undefined): FailoverCapacity | undefined {
  if (summary?._type !== 'ClusterComputeResourceSummary') return undefined;
  const info = summary.admissionControlInfo;
  if (info?._type !== 'ClusterFailoverResourcesAdmissionControlInfo') return undefined;
  return {
    effective: { memory: Number(summary.effectiveMemory), cpu: summary.effectiveCpu },
    effectiveHosts: summary.numEffectiveHosts,
    percentLeft: {
      memory: info.currentMemoryFailoverResourcesPercent,
      cpu: info.currentCpuFailoverResourcesPercent,
    },
  };
}

function slotsOf(info: AnyClusterDasAdvancedRuntimeInfo | undefined): Slots | undefined {
  if (info?._type !== 'ClusterDasFailoverLevelAdvancedRuntimeInfo') return undefined;
  return {
    unreserved: info.unreservedSlots,
    used: info.usedSlots,
    size: { cpuMHz: info.slotInfo.cpuMHz, memoryMiB: info.slotInfo.memoryMB },
    byHost: new Map(info.hostSlots?.map(({ host, slots }) => [host.value, slots])),
  };
}

function capacityOf(cluster: Ref, found: ReadonlyMap<string, Found>): Omit<ClusterCapacity, 'at'> {
  const { host, datastore, summary } =
    (found.get(cluster.value) as Managed<'ComputeResource'> | undefined)?.properties ?? {};
  const among = (refs: Ref[] = []): Found[] => refs.flatMap(({ value }) => found.get(value) ?? []);
  const pools = [...found.values()].filter(
    (one: Managed<'ResourcePool'>) => one.properties.owner?.value === cluster.value,
  );
  return {
    pools: new Map(pools.map((one) => [one.ref.value, poolCapacityOf(one)])),
    failover: failoverCapacityOf(summary),
    hosts: new Map(among(host).map((one) => [one.ref.value, hostCapacityOf(one)])),
    datastores: new Map(among(datastore).map((one) => [one.ref.value, datastoreCapacityOf(one)])),
  };
}

/**
 * Use of CPU, memory and space changes every few seconds on every host, and would keep a stream busy all day.
 * So it is read once a minute, in one call for all the clusters that somebody follows.
 */
export class CapacityReadings {
  readonly #cache: SlowCache<Ref, Omit<ClusterCapacity, 'at'>>;
  readonly #slots: SlowCache<Ref, Slots | undefined>;

  constructor(session: Session, subscribers: Subscribers) {
    this.#cache = new SlowCache(subscribers, {
      name: 'capacity',
      maxAgeMs,
      async load(clusters) {
        const filter = capacityFilter(clusters);
        const found = await session.run((login) =>
          retrievePermitted<Kinds>(login, filter, subscribers.signal),
        );
        const byId = new Map(found.map((object) => [object.ref.value, object]));
        return (cluster) => capacityOf(cluster, byId);
      },
    });
    this.#slots = new SlowCache(subscribers, {
      name: 'slots',
      maxAgeMs,
      load: () =>
        Promise.resolve(async (_this) =>
          slotsOf(
            await session.run(({ call }) =>
              call('RetrieveDasAdvancedRuntimeInfo', { _this }, { signal: subscribers.signal }),
            ),
          ),
        ),
    });
  }

  of(reader: Reader, cluster: Ref): ClusterCapacity {
    const { value, at } = this.#cache.read(reader, cluster);
    return { ...value, at };
  }

  /** No property has a cluster's slots, so this costs a call of its own. Ask only if admission control counts them. */
  slotsOf(reader: Reader, cluster: Ref): Slots | undefined {
    return this.#slots.read(reader, cluster).value;
  }

  refreshSoon(reader: Reader, cluster: Ref): void {
    this.#cache.refreshSoon(reader, cluster);
  }
}
