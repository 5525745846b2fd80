// Whether Cluster API could replace the machines that HA leaves down.
import { best } from '../../common/collections.ts';
import { Capacity } from '../capacity.ts';
import { fit } from '../fit.ts';
import { quotasWithout } from '../quotas.ts';
import type { Footprint, HostRule, Size, ZoneTarget } from '../snapshot.ts';
import type { ClusterTopology, TopologyMachine } from './model.ts';
import type { Restarts } from './restarts.ts';
import type { Surroundings } from './surroundings.ts';

export interface Failure {
  hosts: readonly string[];
  datastore?: string;
}

/** Where a machine's replacement could be built. */
export interface Replacement {
  /** There is one for each zone that it may go to. A string says why it cannot be built there. */
  options: { zone?: string; target: ZoneTarget | string }[];
  /** Its anti-affinity group, if that is Required. */
  apart?: { name: string; machines: readonly string[] };
}

export interface Obstacle {
  machine: string;
  message: string;
}

export interface Outage {
  topology: ClusterTopology;
  surroundings: Surroundings;
  /** The keys are machines' names. */
  replacements: ReadonlyMap<string, Replacement>;
  failure: Failure;
  restarts: Restarts;
}

function footprintOn(host: string, { cpus, reservedCpuMHz, memoryMiB, reservedMemoryMiB }: Size): Footprint {
  return { host, cpus, reservedCpuMHz, memoryMiB, reservedMemoryMiB, datastore: '', diskBytes: 0 };
}

/** A template stays registered on its host, and HA does not move it. */
function unlessTemplateLost(target: ZoneTarget | string, { hosts, datastore }: Failure): ZoneTarget | string {
  const template = typeof target === 'string' ? undefined : target.template;
  if (!template) return target;
  const name = JSON.stringify(template.name);
  if (hosts.includes(template.host)) return `template ${name} is on a lost host`;
  return template.datastores.some((id) => id === datastore)
    ? `template ${name} is on the lost datastore`
    : target;
}

/** Gives those of the machines that cannot be rebuilt, taking them in their order. */
export function obstaclesTo(machines: readonly TopologyMachine[], outage: Outage): Obstacle[] {
  if (machines.length === 0) return [];
  const { topology, surroundings, replacements, failure, restarts } = outage;
  const hosts = topology.hosts.filter(({ id }) => !failure.hosts.includes(id));
  const capacity = new Capacity({
    hosts,
    datastores: topology.datastores.map((each) =>
      each.id === failure.datastore ? { ...each, unusable: 'lost' } : each,
    ),
    quotas: quotasWithout(surroundings.facts.quotas, failure.hosts),
    reservations: [...restarts.restarted.values()],
  });
  const anywhere = { name: '', hosts: hosts.map(({ id }) => id) };

  // The owners of the other VMs that are down will want the same memory.
  const own = new Set(machines.map(({ vm }) => vm));
  for (const vm of restarts.stranded.filter(({ id }) => !own.has(id))) {
    const room = best(capacity.usableHostsOf(anywhere), ({ memoryMiB }) => [-memoryMiB]);
    if (room && room.memoryMiB >= vm.memoryMiB) capacity.reserve(footprintOn(room.host.id, vm));
  }
  const hostOf = new Map(
    topology.machines.map(({ name, vm = '', host }) => [name, restarts.restarted.get(vm)?.host ?? host]),
  );
  for (const machine of machines) {
    const vm = surroundings.vm(machine.vm);
    if (vm) capacity.release({ ...footprintOn(vm.host, vm), pool: vm.pool });
    hostOf.delete(machine.name);
  }

  return machines.flatMap(({ name, controlPlane, cpus, memoryMiB }) => {
    const { options = [], apart } = replacements.get(name) ?? {};
    const rules: HostRule[] = apart
      ? [
          {
            name: apart.name,
            kind: 'Separate',
            hosts: apart.machines.flatMap((peer) => hostOf.get(peer) ?? []),
          },
        ]
      : [];
    const objections: string[] = [];
    for (const { zone, target } of options) {
      const left = unlessTemplateLost(target, failure);
      const targetIn = (): ZoneTarget | string => (typeof left === 'string' ? left : { ...left, rules });
      const result = fit(anywhere, { controlPlane, cpus, memoryMiB, reservedCpuMHz: 0, targetIn }, capacity);
      if ('filter' in result) {
        objections.push(zone === undefined ? result.message : `in zone ${zone}, ${result.message}`);
        continue;
      }
      capacity.reserve(result);
      hostOf.set(name, result.host);
      return [];
    }
    return { machine: name, message: objections.join('; ') };
  });
}
