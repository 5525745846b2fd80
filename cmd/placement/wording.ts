// The tree, the page and the tables share these phrases.
import {
  type ClusterTopology,
  isMachineRunning,
  type TopologyHost,
  type TopologyMachine,
  type TopologyRule,
} from '../../pkg/placement/topology/model.ts';
import type { Quorum } from '../../pkg/placement/topology/quorum.ts';
import { counted } from '../common/output.ts';

const maxNamed = 6;

export function someOf(names: readonly string[]): string {
  const more = names.length > maxNamed ? ` and ${names.length - maxNamed} more` : '';
  return names.slice(0, maxNamed).join(', ') + more;
}

export function inGiB(mebibytes: number): string {
  return `${Number((mebibytes / 1024).toFixed(mebibytes < 10 * 1024 ? 1 : 0))} GiB`;
}

export function freeMemoryOf({ freeMemoryMiB, memoryMiB }: TopologyHost): string {
  return `${Math.floor(freeMemoryMiB / 1024)} of ${inGiB(memoryMiB)} RAM free`;
}

export function effectOf(
  { kind, required, enabled, machines, hosts }: TopologyRule,
  topology: ClusterTopology,
): string {
  const own = topology.hosts.filter(({ id }) => hosts.includes(id));
  const named = someOf(own.map(({ name }) => name));
  const { computeClusters } = topology;
  const home = computeClusters.find(({ id }) => id === own[0]?.computeCluster);
  const where = home && computeClusters.length > 1 ? ` in ${home.name}` : '';
  // The rest of a rule with one machine are VMs of others.
  const isAlone = machines.length === 1;
  const effects = {
    Separate: `run ${isAlone ? "apart from the rule's other VMs" : 'on different hosts'}${where}`,
    KeepTogether: `share a host${isAlone ? " with the rule's other VMs" : ''}${where}`,
    RunOn: `run on ${named}`,
    Avoid: `stay off ${named}`,
  };
  const effect = `${counted(machines.length, 'machine')} ${required ? 'must' : 'should'} ${effects[kind]}`;
  return enabled ? effect : `${effect} (disabled)`;
}

/** A machine without a VM has no size. */
export function roleAndSizeOf({ controlPlane, vm, cpus, memoryMiB }: TopologyMachine): string {
  const size = vm === undefined ? '' : `, ${cpus} vCPU, ${inGiB(memoryMiB)}`;
  return `${controlPlane ? 'control plane' : 'worker'}${size}`;
}

export function runningOf({ machines }: ClusterTopology, controlPlane: boolean): string {
  const all = machines.filter((each) => each.controlPlane === controlPlane);
  return `${all.filter(isMachineRunning).length} of ${all.length}`;
}

export function conclusionOf({ etcdMembers, runningMembers, quorum, criticalHosts }: Quorum): string {
  if (etcdMembers === 0) return 'The cluster has no control plane machine, so quorum is not judged.';
  if (runningMembers < quorum)
    return `etcd has no quorum now: it needs ${counted(quorum, 'running member')}.`;
  if (criticalHosts.length === 0) return 'etcd keeps quorum when any one host is lost.';
  return `etcd loses quorum with the loss of ${someOf(criticalHosts)}. Run at least three control plane machines, each on a host of its own.`;
}

export function rolesOf(machines: readonly Pick<TopologyMachine, 'controlPlane'>[]): string {
  const controlPlane = machines.filter((each) => each.controlPlane).length;
  const workers = machines.length - controlPlane;
  return [controlPlane > 0 && `${controlPlane} control plane`, workers > 0 && counted(workers, 'worker')]
    .filter(Boolean)
    .join(', ');
}

export function usedPercentOf({ freeMemoryMiB, memoryMiB }: TopologyHost): number {
  return Math.round(100 * (1 - freeMemoryMiB / (memoryMiB || 1)));
}
