import { byName } from '../../common/collections.ts';
import { type ClusterTopology, isMachineRunning, type TopologyMachine } from './model.ts';

export interface Quorum {
  /** Control plane machines that have had a VM, running or not: each is an etcd member. */
  etcdMembers: number;
  runningMembers: number;
  quorum: number;
  /** Hosts whose loss alone leaves etcd without quorum. */
  criticalHosts: string[];
}

/** A VM can be powered on while its etcd member is dead. */
export function isMemberUp(machine: TopologyMachine): boolean {
  return machine.controlPlane && isMachineRunning(machine) && !machine.etcdUnhealthy;
}

export function quorumOf({ machines, hosts }: ClusterTopology): Quorum {
  const members = machines.filter(({ controlPlane, state }) => controlPlane && state !== 'Pending');
  const running = members.filter(isMemberUp);
  const quorum = members.length === 0 ? 0 : Math.floor(members.length / 2) + 1;
  return {
    etcdMembers: members.length,
    runningMembers: running.length,
    quorum,
    criticalHosts: hosts
      .filter(({ id }) => running.filter(({ host }) => host !== id).length < quorum)
      .sort(byName)
      .map(({ name }) => name),
  };
}

/** A cluster whose VMs are all gone has no host, and so no critical one. */
export function isAtRisk({ runningMembers, quorum, criticalHosts }: Quorum): boolean {
  return runningMembers < quorum || criticalHosts.length > 0;
}
