// What a VM counts for in a resource pool and in HA's admission control.
import { sumBy } from 'es-toolkit/math';
import type { Objection } from './decision.ts';
import type { Quota, Size } from './snapshot.ts';

/**
 * The memory that ESXi reserves for running a VM, even one without a reservation. Only a host can tell the true figure,
 * so this stays just below VMware's published samples, and never turns away a VM that would start.
 */
export function overheadMiB({ cpus, memoryMiB }: Pick<Size, 'cpus' | 'memoryMiB'>): number {
  return Math.floor(14 + 3.9 * cpus + (5.5 * memoryMiB) / 1024);
}

/** What HA counts for a VM without a CPU reservation. */
const leastFailoverMHz = 32;

function reservedBy(size: Size, { kind }: Quota): { memoryMiB: number; cpuMHz: number } {
  return {
    memoryMiB: (size.reservedMemoryMiB ?? 0) + overheadMiB(size),
    cpuMHz: size.reservedCpuMHz || (kind === 'FailoverReserve' ? leastFailoverMHz : 0),
  };
}

export function amountOf(size: Size, quota: Quota): number {
  const { measure, slot } = quota;
  const { memoryMiB, cpuMHz } = reservedBy(size, quota);
  if (measure === 'Memory') return size.memoryMiB;
  if (measure === 'ReservedMemory') return memoryMiB;
  if (measure === 'ReservedCPU') return cpuMHz;
  return slot ? Math.ceil(Math.max(memoryMiB / slot.memoryMiB, cpuMHz / slot.cpuMHz)) : 1;
}

/** `free` is what machines in flight leave of the quota. */
export function hasRoom(size: Size, quota: Quota, free: number): boolean {
  if (amountOf(size, quota) > Math.max(free, 0)) return false;
  if (!quota.growth) return true;
  // No slot can be smaller than this VM, so one large reservation may leave too few for all the others.
  const { memoryMiB, cpuMHz } = reservedBy(size, quota);
  const { used, hosts } = quota.growth;
  const slots = sumBy(hosts, (host) =>
    Math.floor(Math.min(host.memoryMiB / memoryMiB, host.cpuMHz / cpuMHz)),
  );
  return slots > used + quota.free - free;
}

export function exceeded(size: Size, quota: Quota): Objection {
  const { kind: filter, measure } = quota;
  const [name, amount] = [JSON.stringify(quota.name), amountOf(size, quota)];
  const wanted = {
    Memory: `${amount} MiB`,
    ReservedMemory: `${amount} MiB of memory, which includes the VM's overhead`,
    ReservedCPU: `${amount} MHz`,
    Slots: amount === 1 ? 'a slot that holds the VM' : `${amount} slots`,
  }[measure];
  if (filter === 'FailoverReserve')
    return { filter, message: `HA admission control of compute cluster ${name} cannot spare ${wanted}` };
  const lack =
    measure === 'Memory' ? `has less than ${wanted} left below its memory limit` : `cannot reserve ${wanted}`;
  return { filter, message: `resource pool ${name} ${lack}` };
}

/** The quotas as they would be once these hosts have failed or are in maintenance. */
export function quotasWithout(quotas: readonly Quota[], hosts: readonly string[]): Quota[] {
  return quotas.map((quota) => ({
    ...quota,
    free: quota.free - sumBy(hosts, (id) => quota.byHost?.[id] ?? 0),
  }));
}
