// Whether a host could enter maintenance now. This is the JSON of `capv-ts what-if --host`.
import { sumBy } from 'es-toolkit/math';
import { byName } from '../../common/collections.ts';
import { closest } from '../../vsphere/inventory/near-matches.ts';
import type { Objection } from '../decision.ts';
import { quotasWithout } from '../quotas.ts';
import { Evacuation } from './evacuation.ts';
import { clusterNameOf, type Fleet, groundOf, type TopologyHost, type TopologyMachine } from './model.ts';
import { isMemberUp, quorumOf } from './quorum.ts';
import type { RunningVm, Surroundings } from './surroundings.ts';

export interface Hold {
  reason: Objection['filter'] | 'DRS' | 'Device' | 'State' | 'Host';
  message: string;
}

export interface HostedVm {
  name: string;
  /** These two are set for the VM of a machine. The cluster is given as NAMESPACE/NAME. */
  cluster?: string;
  machine?: string;
  /** A host that has room for it. DRS may choose another. */
  destination?: string;
  holds: Hold[];
}

export interface TouchedCluster {
  name: string;
  controlPlane: number;
  workers: number;
  held: number;
  /** Whether etcd would keep its quorum if the held VMs were shut down. It is null without a control plane machine. */
  keepsQuorum: boolean | null;
}

export interface Maintenance {
  host: string;
  time: string;
  canEnter: boolean;
  inMaintenance: boolean;
  /** What holds the host, apart from any one VM. */
  holds: Hold[];
  clusters: TouchedCluster[];
  vms: HostedVm[];
  unaccountedMemoryMiB: number;
}

/** Takes the host's name in vCenter, the first label of that name, or its id in the JSON of `topology`. */
export function findHost(fleet: Fleet, name: string): TopologyHost {
  const { hosts } = groundOf(fleet);
  const wanted = name.toLowerCase();
  const exact = hosts.filter((host) => host.id === name || host.name.toLowerCase() === wanted);
  const found =
    exact.length > 0 ? exact : hosts.filter((host) => host.name.toLowerCase().split('.')[0] === wanted);
  const [only, ...others] = found;
  if (only && others.length === 0) return only;
  const subject = `--host ${JSON.stringify(name)}`;
  if (only) {
    const choices = found.map((host) => `${host.name} (${host.id})`).join(', ');
    throw new Error(
      `${subject} matches ${found.length} hosts. Give the full name or the id of one: ${choices}`,
    );
  }
  const hint =
    hosts.length > 0
      ? ` ${closest(
          name,
          hosts.map((host) => host.name),
        )}`
      : '';
  throw new Error(`${subject} is in no compute cluster that these clusters use.${hint}`);
}

const levels = { off: 'off', manual: 'manual', partiallyAutomated: 'only partially automated' };

function ownHoldsOf({ drs, ties, stuck }: RunningVm): Hold[] {
  return [
    ...(stuck ? [{ reason: 'State', message: `it ${stuck}` } as const] : []),
    ...ties.map((tie): Hold => ({ reason: 'Device', message: `it has ${tie}` })),
    ...(drs === 'fullyAutomated'
      ? []
      : [{ reason: 'DRS', message: `DRS is ${levels[drs]} for it` } as const]),
  ];
}

/** The VMs with the fewest choices go first, so that none loses its only host to a VM that had others. */
function hardestFirst(surroundings: Surroundings, vms: readonly RunningVm[]): RunningVm[] {
  const isBound = ({ id }: RunningVm): number => Number(surroundings.rulesOf(id).length > 0);
  return vms.toSorted((a, b) => isBound(b) - isBound(a) || b.memoryMiB - a.memoryMiB || byName(a, b));
}

function hostHoldsOf(surroundings: Surroundings, evacuation: Evacuation, host: TopologyHost): Hold[] {
  if (host.unusable === 'disconnected' || host.unusable === 'not responding')
    return [{ reason: 'Host', message: `it is ${host.unusable}` }];
  const holds: Hold[] = [];
  const stranded = surroundings.unseenOn(host.id).filter((piece) => evacuation.move(piece));
  if (stranded.length > 0) {
    const amount = sumBy(stranded, ({ memoryMiB }) => memoryMiB);
    const message = `the other hosts have no room for ${amount} MiB that ESXi itself or VMs that the account cannot see are using`;
    holds.push({ reason: 'Memory', message });
  }
  // With less than the reserve left, the failure of another host would no longer be covered.
  const reserves = surroundings.facts.quotas.filter(({ byHost }) => byHost?.[host.id] !== undefined);
  const broken = quotasWithout(reserves, [host.id]).find(({ free }) => free < 0);
  if (broken && surroundings.vmsOn(host.id).length > 0) {
    const message = `without it, compute cluster ${JSON.stringify(broken.name)} has less than HA admission control reserves`;
    holds.push({ reason: 'FailoverReserve', message });
  }
  return holds;
}

export function maintenanceOf(fleet: Fleet, surroundings: Surroundings, host: TopologyHost): Maintenance {
  const owners = new Map(
    fleet.clusters.flatMap((topology) =>
      topology.machines.map(({ vm, name }) => [vm, { cluster: clusterNameOf(topology), machine: name }]),
    ),
  );
  const evacuation = new Evacuation(surroundings, [host.id], 'DRS');
  const vms = hardestFirst(surroundings, surroundings.vmsOn(host.id))
    .map((vm): HostedVm => {
      // A VM that DRS leaves alone is still given room, because someone will move it by hand.
      const objection = vm.ties.length > 0 ? undefined : evacuation.move(vm);
      return {
        name: vm.name,
        ...owners.get(vm.id),
        destination: surroundings.host(evacuation.moves.get(vm.id)?.host ?? '')?.name,
        holds: [
          ...(objection ? [{ reason: objection.filter, message: objection.message }] : []),
          ...ownHoldsOf(vm),
        ],
      };
    })
    .sort(byName);

  const clusters = fleet.clusters.flatMap((topology): TouchedCluster[] => {
    const name = clusterNameOf(topology);
    const own = vms.filter(({ cluster }) => cluster === name);
    if (own.length === 0) return [];
    const held = own.filter(({ holds }) => holds.length > 0);
    const members = topology.machines.filter(({ controlPlane }) => controlPlane);
    const among = (some: HostedVm[]): TopologyMachine[] =>
      members.filter((member) => some.some(({ machine }) => machine === member.name));
    const { etcdMembers, runningMembers, quorum } = quorumOf(topology);
    const stopped = among(held).filter(isMemberUp).length;
    const controlPlane = among(own).length;
    const keepsQuorum = etcdMembers === 0 ? null : runningMembers - stopped >= quorum;
    return [{ name, controlPlane, workers: own.length - controlPlane, held: held.length, keepsQuorum }];
  });

  const inMaintenance = host.unusable === 'in maintenance';
  const holds = inMaintenance ? [] : hostHoldsOf(surroundings, evacuation, host);
  return {
    host: host.name,
    time: fleet.time,
    canEnter: holds.length === 0 && vms.every((vm) => vm.holds.length === 0),
    inMaintenance,
    holds,
    clusters,
    vms,
    unaccountedMemoryMiB: surroundings.unaccountedMiB(host.id),
  };
}
