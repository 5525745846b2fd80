// A cluster group is the part of one anti-affinity group that is in one compute cluster.
import type { MechanismName } from '../../api/v1beta2/anti-affinity.ts';
import { groupBy } from '../common/collections.ts';
import type { ComputeCluster } from '../vsphere/clusters/compute-cluster.ts';

export interface GroupMember {
  name: string;
  /** The VM's id in vCenter, and its host's. */
  vm: string;
  host: string;
  isRunning: boolean;
  /** A critical member, such as a control plane node, comes first when not all can be kept apart. */
  isCritical: boolean;
  /** A power-on of the VM has failed, perhaps because of our rule. */
  isStuck: boolean;
  /** vCenter cannot show who owns the VM, as in an outage. It may stay in a rule, but never joins or proves one. */
  isUnproven?: boolean;
}

export interface Policy {
  mode: 'Preferred' | 'Required';
  mechanism: 'Auto' | MechanismName;
  adoptRule?: string;
  /** Mechanisms that may not be used, each with the reason. */
  barred: Partial<Record<MechanismName, string>>;
  /** Go CAPV makes a cluster module even for a single VM. */
  wantsLoneModule: boolean;
}

export interface ClusterGroup {
  policy: Policy;
  cluster: ComputeCluster;
  members: readonly GroupMember[];
  /** The hosts that a member fits on. Without it, any usable host will do. */
  seatsOf?: (member: GroupMember, isHeld: boolean) => string[];
}

export function usableHosts({ cluster }: ClusterGroup): string[] {
  return cluster.hosts.filter(({ usable }) => usable).map(({ ref }) => ref.value);
}

/** Whether vCenter moves a VM to another host by itself when it is powered on. */
export function placesAtPowerOn({ cluster }: ClusterGroup): boolean {
  return cluster.config.drs.enabled && cluster.config.drs.behavior !== 'manual';
}

/** The hosts that run several members. */
export function sharedHostsOf({ members }: ClusterGroup): { host: string; members: GroupMember[] }[] {
  const running = members.filter(({ isRunning }) => isRunning);
  return groupBy(running, ({ host }) => host).flatMap(([host, here]) =>
    here.length > 1 ? { host, members: here } : [],
  );
}
