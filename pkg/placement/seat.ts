// The hosts on which a rule can count for a VM. Pools and HA's reserve are the same for all of them, and so play no part.
import { Capacity } from './capacity.ts';
import { fitOn } from './fit.ts';
import type { Demand, PlacementHost } from './snapshot.ts';

interface Seeker extends Demand {
  /** The host that the VM runs on, which has room for it however full it is. */
  runsOn?: string;
  /** A VM that runs outside the rule needs memory to spare, or it would join and leave as the host's use drifts. */
  isOutside: boolean;
}

const spareShare = 0.5;

/** `lacksMemory` says whether newer figures could give more hosts. */
export function seatsFor(
  hosts: readonly PlacementHost[],
  vm: Seeker,
): { hosts: string[]; lacksMemory: boolean } {
  // CPU use swings too fast for a rule to follow.
  const idle = hosts.map((host) => ({ ...host, freeCpuMHz: host.cpuMHz }));
  const capacity = new Capacity({ hosts: idle, datastores: [], reservations: [] });
  const demand = { ...vm, memoryMiB: vm.memoryMiB * (vm.isOutside ? 1 + spareShare : 1) };
  const verdicts = capacity.usableHostsOf({ name: '', hosts: hosts.map(({ id }) => id) }).map((room) => {
    const result = room.host.id === vm.runsOn ? undefined : fitOn([room], demand, capacity);
    return { id: room.host.id, filter: result && 'filter' in result ? result.filter : undefined };
  });
  return {
    hosts: verdicts.flatMap(({ id, filter }) => (filter ? [] : id)),
    lacksMemory: verdicts.some(({ filter }) => filter === 'Memory'),
  };
}
