// Reads what a compute cluster's resource pools and HA's admission control have left. It may throw NotCached.
import { sumBy } from 'es-toolkit/math';
import { unlessRefused } from '../../common/errors.ts';
import type { Quota } from '../../placement/snapshot.ts';
import { type ComputeCluster, computeCluster } from '../../vsphere/clusters/compute-cluster.ts';
import type { Connection } from '../../vsphere/connection/connection.ts';
import type { InventoryView } from '../../vsphere/inventory/view.ts';
import { displayName } from '../../vsphere/inventory/vm.ts';
import type { ClusterCapacity, Slots } from '../../vsphere/services/capacity.ts';
import type { Ref } from '../../vsphere/soap/schema.ts';
import { idIn } from './targets.ts';

type Figures = Omit<ClusterCapacity, 'at'>;
type IdOf = (value: string) => string;
type Reserve = Pick<Quota, 'measure' | 'free' | 'slot' | 'growth' | 'byHost'>;

const measures = [
  ['memory', 'ReservedMemory'],
  ['cpu', 'ReservedCPU'],
] as const;

/** A CPU limit is left out, since it only slows VMs down. What it means for reservations is in `unreserved`. */
function poolQuotas({ pools }: Figures, idOf: IdOf): Quota[] {
  const isWithin = (id: string | undefined, top: string): boolean =>
    id !== undefined && (id === top || isWithin(pools.get(id)?.parent, top));
  return [...pools].flatMap(([id, { name, parent, unreserved, memoryLimitMiB, memoryUsedMiB }]) => {
    const common = { owner: idOf(id), kind: 'Pool', name: displayName(name) } as const;
    // vCenter has allowed for the parents in `unreserved`. A pool can have some left when its parent has none.
    const quotas: Quota[] = unreserved
      ? measures.map(([resource, measure]) => ({
          ...common,
          pools: [idOf(id)],
          measure,
          free: Math.floor(unreserved[resource]),
        }))
      : [];
    // The root pool's limit is only the sum of its hosts.
    if (parent === undefined || memoryLimitMiB === undefined) return quotas;
    const within = [...pools.keys()].filter((each) => isWithin(each, id)).map(idOf);
    return [...quotas, { ...common, pools: within, measure: 'Memory', free: memoryLimitMiB - memoryUsedMiB }];
  });
}

/**
 * HA's own figure is a whole percentage, which can hide many VMs. The root pool's is finer, but misses hosts with HA
 * errors. Neither understates the room, so the smaller counts.
 */
function percentageReserves(
  { config: { ha }, hosts }: ComputeCluster,
  figures: Figures,
  idOf: IdOf,
): Reserve[] {
  const { enabled, cpuPercent: cpu, memoryPercent: memory } = ha.admissionControl;
  const { failover } = figures;
  if (!ha.enabled || !enabled || !failover || cpu === undefined || memory === undefined) return [];
  const root = [...figures.pools.values()].find(({ parent }) => parent === undefined);
  const up = hosts.filter(
    ({ connectionState, inMaintenance }) => connectionState === 'connected' && !inMaintenance,
  );
  return measures.map(([resource, measure]) => {
    const percent = { cpu, memory }[resource];
    const total = failover.effective[resource];
    const forVms = (total * (100 - percent)) / 100;
    const free = Math.min(
      (total * (failover.percentLeft[resource] + 1 - percent)) / 100,
      forVms - (root?.reservedByVms[resource] ?? 0),
    );
    const sizeOf = ({ ref }: { ref: Ref }): number =>
      figures.hosts.get(ref.value)?.[resource === 'cpu' ? 'cpuMhz' : 'memoryBytes'] ?? 0;
    const whole = sumBy(up, sizeOf) || 1;
    return {
      measure,
      // With a single host there is nowhere to fail over to, so HA admits nothing.
      free: failover.effectiveHosts < 2 ? 0 : Math.floor(free),
      byHost: Object.fromEntries(
        up.map((host) => [idOf(host.ref.value), Math.floor((forVms * sizeOf(host)) / whole)]),
      ),
    };
  });
}

function slotReserves(
  { config: { ha } }: ComputeCluster,
  figures: Figures,
  slots: Slots | undefined,
  idOf: IdOf,
): Reserve[] {
  if (!ha.slots || !slots) return [];
  // The largest hosts are set aside. If one of them is lost, the next takes its place.
  const inUse = [...slots.byHost].sort(([, a], [, b]) => b - a).slice(ha.slots.failoverLevel);
  const largestInUse = inUse[0]?.[1] ?? 0;
  const hosts = inUse.map(([id]) => {
    const { cpuMhz = Infinity, memoryBytes = Infinity } = figures.hosts.get(id) ?? {};
    return { cpuMHz: cpuMhz, memoryMiB: memoryBytes / 2 ** 20 };
  });
  const isCapped = Object.keys(ha.options).some((key) => /^das\.slot(MemInMB|CpuInMHz)$/i.test(key));
  return [
    {
      measure: 'Slots',
      free: slots.unreserved,
      slot: ha.slots.isFixed ? slots.size : undefined,
      growth: ha.slots.isFixed || isCapped || hosts.length === 0 ? undefined : { used: slots.used, hosts },
      byHost: Object.fromEntries(
        [...slots.byHost].map(([host, count]) => [idOf(host), Math.min(count, largestInUse)]),
      ),
    },
  ];
}

/** Dedicated failover hosts are no quota: they are simply not usable. What vCenter does not tell bounds nothing. */
export function quotasFrom(
  cluster: ComputeCluster,
  figures: Figures,
  slots: Slots | undefined,
  idOf: IdOf,
): Quota[] {
  const common = {
    owner: idOf(cluster.ref.value),
    kind: 'FailoverReserve',
    name: displayName(cluster.name),
    pools: [...figures.pools.keys()].map(idOf),
  } as const;
  const reserves = [
    ...percentageReserves(cluster, figures, idOf),
    ...slotReserves(cluster, figures, slots, idOf),
  ];
  return [...poolQuotas(figures, idOf), ...reserves.map((reserve) => ({ ...common, ...reserve }))];
}

export function readQuotas(connection: Connection, view: InventoryView, ref: Ref): Quota[] {
  const figures = connection.capacity.of(view, ref);
  const cluster = computeCluster(view, ref);
  const slots = cluster.config.ha.slots && unlessRefused(() => connection.capacity.slotsOf(view, ref));
  return quotasFrom(cluster, figures, slots, (value) => idIn(connection, { value }));
}
