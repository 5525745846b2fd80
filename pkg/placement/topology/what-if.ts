// What each single failure would cost. With the cluster's name, this is the JSON of `capv-ts what-if`.
import { byName, compareText } from '../../common/collections.ts';
import { type ClusterTopology, isMachineRunning, type TopologyMachine } from './model.ts';
import { isMemberUp, type Quorum, quorumOf } from './quorum.ts';
import { type Failure, type Obstacle, obstaclesTo, type Replacement } from './rebuilds.ts';
import { HighAvailability, type Restarts } from './restarts.ts';
import type { Surroundings } from './surroundings.ts';

export interface Loss {
  kind: 'Host' | 'Datastore' | 'Zone' | 'Site';
  name: string;
  /** The machines that stop. */
  lost: string[];
  /** Whether etcd keeps its quorum before anything restarts. It is null for a cluster with no control plane machine. */
  keepsQuorum: boolean | null;
  controlPlaneLeft: number;
  workersLeft: number;
  /** The lost machines that vSphere HA can start on another host, even after everyone else's VMs. */
  restarted: string[];
  /** The lost machines that can neither restart nor be rebuilt on what is left. */
  withoutRoom: string[];
  /** Why each of those cannot be rebuilt. */
  obstacles: Obstacle[];
}

export interface WhatIf extends Quorum {
  /** The number of workers that are running now. */
  workers: number;
  losses: Loss[];
}

const noRestarts: Restarts = { restarted: new Map(), stranded: [] };

function failuresOf({
  hosts,
  datastores,
  zones,
  sites,
}: ClusterTopology): (Failure & Pick<Loss, 'kind' | 'name'>)[] {
  return [
    ...hosts.toSorted(byName).map(({ id, name }) => ({ kind: 'Host' as const, name, hosts: [id] })),
    ...datastores
      .toSorted(byName)
      .map(({ id, name }) => ({ kind: 'Datastore' as const, name, hosts: [], datastore: id })),
    ...zones.toSorted(byName).map((zone) => ({ kind: 'Zone' as const, ...zone })),
    ...sites.toSorted(byName).map((site) => ({ kind: 'Site' as const, ...site })),
  ];
}

const namesOf = (machines: TopologyMachine[]): string[] => machines.map(({ name }) => name).sort(compareText);

/** Gives the function that judges each cluster in these surroundings. The keys of `replacements` are machines' names. */
export function whatIfIn(
  surroundings: Surroundings,
): (topology: ClusterTopology, replacements: ReadonlyMap<string, Replacement>) => WhatIf {
  const highAvailability = new HighAvailability(surroundings);
  return (topology, replacements) => {
    const etcd = quorumOf(topology);
    const running = topology.machines
      .filter(isMachineRunning)
      .sort(
        (a, b) =>
          Number(b.controlPlane) - Number(a.controlPlane) || b.memoryMiB - a.memoryMiB || byName(a, b),
      );

    const losses = failuresOf(topology).map((failure): Loss => {
      const isHit = ({ host = '', datastores }: TopologyMachine): boolean =>
        failure.hosts.includes(host) || datastores.some((id) => id === failure.datastore);
      const lost = running.filter(isHit);
      const left = running.filter((machine) => !isHit(machine));
      const controlPlaneLeft = left.filter(isMemberUp).length;
      // HA acts within minutes and Cluster API later, so restarts get the room first.
      const own = lost.flatMap(({ vm }) => vm ?? []);
      const restarts = own.length > 0 ? highAvailability.after(failure.hosts, own) : noRestarts;
      const isRestarted = ({ vm = '' }: TopologyMachine): boolean => restarts.restarted.has(vm);
      const obstacles = obstaclesTo(
        lost.filter((machine) => !isRestarted(machine)),
        { topology, surroundings, replacements, failure, restarts },
      ).sort((a, b) => compareText(a.machine, b.machine));
      return {
        kind: failure.kind,
        name: failure.name,
        lost: namesOf(lost),
        keepsQuorum: etcd.etcdMembers === 0 ? null : controlPlaneLeft >= etcd.quorum,
        controlPlaneLeft,
        workersLeft: left.filter(({ controlPlane }) => !controlPlane).length,
        restarted: namesOf(lost.filter(isRestarted)),
        withoutRoom: obstacles.map(({ machine }) => machine),
        obstacles,
      };
    });
    return { ...etcd, workers: running.filter(({ controlPlane }) => !controlPlane).length, losses };
  };
}
