// Whether a VM fits. Placement, replacement, a seat in a rule and what-if all ask here.
import { compareText } from '../common/collections.ts';
import type { Capacity, DatastoreCapacity, HostCapacity, HostSet } from './capacity.ts';
import type { Objection } from './decision.ts';
import { exceeded, hasRoom } from './quotas.ts';
import type { Demand, Footprint, HostRule, Need } from './snapshot.ts';

/** Finds room for a new machine in a zone, as `fitOn` does, with the settings that the zone gives it. */
export function fit(zone: HostSet, need: Need, capacity: Capacity): Footprint | Objection {
  const target = need.targetIn(zone.name);
  if (typeof target === 'string') return { filter: 'Settings', message: target };
  const refusal = need.refusals?.get(zone.name);
  if (refusal !== undefined) return { filter: 'Clone', message: `a clone failed there: ${refusal}` };

  const { hosts, datastores, diskBytes, networks, pool } = target;
  const rules = [
    ...(target.rules ?? []),
    ...(need.group ? [{ ...need.group, kind: 'Separate' as const }] : []),
  ];
  const rooms = capacity.usableHostsOf(zone).filter(({ host }) => hosts?.includes(host.id) ?? true);
  if (hosts && rooms.length === 0)
    return { filter: 'Settings', message: "the machine's resource pool has no usable host in it" };
  const { cpus, reservedCpuMHz, memoryMiB, reservedMemoryMiB } = target.size ?? need;
  const space = { datastores, bytes: diskBytes };
  const demand = { cpus, reservedCpuMHz, memoryMiB, reservedMemoryMiB, networks, rules, pool, space };
  return fitOn(rooms, demand, capacity);
}

/**
 * Picks the host with the most free memory and its emptiest datastore, or says which filter left no host. `hosts` are
 * usable ones, as from `capacity.usableHostsOf`. It reserves nothing.
 */
export function fitOn(
  hosts: readonly HostCapacity[],
  demand: Demand,
  capacity: Capacity,
): Footprint | Objection {
  const { cpus, reservedCpuMHz, memoryMiB, reservedMemoryMiB, networks, space, pool } = demand;
  if (hosts.length === 0) return { filter: 'Available', message: 'no usable host is left' };
  let rooms = hosts;
  const noneWith = (test: (room: HostCapacity) => boolean): boolean =>
    (rooms = rooms.filter(test)).length === 0;

  for (const { name, ids } of networks) {
    if (noneWith(({ host }) => ids.some((id) => host.networks.includes(id)))) {
      const others = networks.length > 1 ? " along with the machine's other networks" : '';
      return { filter: 'Network', message: `no usable host has network ${JSON.stringify(name)}${others}` };
    }
  }
  for (const id of demand.mounts ?? []) {
    if (noneWith(({ host }) => host.datastores.includes(id))) {
      const name = JSON.stringify(capacity.datastore(id)?.datastore.name ?? id);
      return { filter: 'Datastore', message: `datastore ${name} is mounted by no suitable host` };
    }
  }

  const connected = rooms;
  const diskBytes = space?.bytes ?? 0;
  const spaces = (space?.datastores ?? [])
    .flatMap((id) => capacity.datastore(id) ?? [])
    .sort((a, b) => b.bytes - a.bytes || compareText(a.datastore.id, b.datastore.id));
  const roomy = spaces.filter(({ datastore, bytes }) => !datastore.unusable && bytes >= diskBytes);
  const spaceOn = ({ host }: HostCapacity): DatastoreCapacity | undefined =>
    roomy.find(({ datastore }) => host.datastores.includes(datastore.id));
  if (space && noneWith((room) => spaceOn(room) !== undefined)) {
    return { filter: 'Datastore', message: whyNoDatastore(spaces, connected, diskBytes) };
  }

  for (const rule of demand.rules ?? []) {
    if (noneWith(allowedBy(rule, hosts))) return { filter: 'Rule', message: whyNotAllowed(rule) };
  }

  if (noneWith(({ host }) => host.cpuThreads >= cpus)) {
    return { filter: 'CPU', message: `no suitable host has ${cpus} logical processors` };
  }
  if (reservedCpuMHz > 0 && noneWith(({ cpuMHz }) => cpuMHz >= reservedCpuMHz)) {
    return { filter: 'CPU', message: `no suitable host has ${reservedCpuMHz} MHz free to reserve` };
  }
  const best = rooms.reduce((most, room) => (room.memoryMiB > most.memoryMiB ? room : most));
  if (best.memoryMiB < memoryMiB) {
    return { filter: 'Memory', message: `no suitable host has ${memoryMiB} MiB of memory free` };
  }

  const short = capacity.quotasOf(pool).find(({ quota, free }) => !hasRoom(demand, quota, free));
  if (short) return exceeded(demand, short.quota);

  return {
    host: best.host.id,
    datastore: spaceOn(best)?.datastore.id ?? '',
    cpus,
    reservedCpuMHz,
    memoryMiB,
    diskBytes,
    ...(reservedMemoryMiB !== undefined && { reservedMemoryMiB }),
    ...(pool !== undefined && { pool }),
  };
}

function allowedBy({ kind, hosts }: HostRule, all: readonly HostCapacity[]): (room: HostCapacity) => boolean {
  // Members that share a host have the first claim on the empty ones.
  const isFull =
    kind === 'Separate' && hosts.filter((id) => all.some(({ host }) => host.id === id)).length >= all.length;
  return ({ host }) => !isFull && hosts.includes(host.id) === (kind === 'RunOn');
}

function whyNotAllowed({ kind, name }: HostRule): string {
  return kind === 'Separate'
    ? `anti-affinity ${JSON.stringify(name)} needs a host of its own, and no suitable one is left`
    : `rule ${JSON.stringify(name)} allows no suitable host`;
}

const maxListed = 3;

function whyNoDatastore(spaces: DatastoreCapacity[], rooms: readonly HostCapacity[], bytes: number): string {
  const full = `has less than ${Math.ceil(bytes / 2 ** 30)} GiB free`;
  const causes = spaces
    .map(({ datastore: { id, name, unusable } }) => {
      const mounted = rooms.some(({ host }) => host.datastores.includes(id));
      const why = mounted ? (unusable ? `is ${unusable}` : full) : 'is mounted by no suitable host';
      return { mounted, text: `datastore ${JSON.stringify(name)} ${why}` };
    })
    .sort((a, b) => Number(b.mounted) - Number(a.mounted) || compareText(a.text, b.text))
    .map(({ text }) => text);
  const more = causes.length > maxListed ? [`and ${causes.length - maxListed} more`] : [];
  return [...causes.slice(0, maxListed), ...more].join(', ') || 'it has no datastore for the machine';
}
