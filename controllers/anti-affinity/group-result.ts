// Works out a cluster group's status, what is wrong with it, and which of its stopped VMs may start.
import { type GroupStatus, maxListed } from '../../api/v1beta2/anti-affinity.ts';
import type { Cause } from '../../pkg/common/errors.ts';
import {
  type ClusterGroup,
  placesAtPowerOn,
  sharedHostsOf,
  usableHosts,
} from '../../pkg/rules/cluster-group.ts';
import { conflictsOf, separableMembers } from '../../pkg/rules/drs-rules.ts';
import { type PowerOnRefusal, powerOnRefusals } from '../../pkg/rules/host-matching.ts';
import type { MechanismRecord } from '../../pkg/rules/mechanism.ts';
import type { GroupPlan } from '../../pkg/rules/plan.ts';
import { isSpreadEvenly, mayShareHosts } from '../../pkg/rules/spread.ts';
import type { Progress } from './group-worker.ts';

export interface GroupResult {
  status?: GroupStatus;
  /** What keeps the mechanism from working as asked. */
  faults: Cause[];
  /** How the machines fall short of a host each. */
  shortfalls: Cause[];
  /** Set instead of the shortfalls if the machines have to share hosts, and do so evenly. */
  sharing?: Cause;
}

type PlanProgress = Progress & { plan: GroupPlan<MechanismRecord> };

const maxWhyLength = 4096;
const tied = { message: 'a DRS rule keeps this VM together with a peer: see the VSpherePlacement' };

function hostName({ cluster }: ClusterGroup, id: string): string {
  return cluster.hosts.find(({ ref }) => ref.value === id)?.name ?? id;
}

function unavailability(
  { policy }: ClusterGroup,
  { isFallback, why }: GroupPlan<MechanismRecord>,
): Cause | undefined {
  const message = `${why} Put that right, or choose another mechanism than ${policy.mechanism}`;
  return isFallback ? { reason: 'MechanismUnavailable', message } : undefined;
}

function explanation(
  { policy, cluster }: ClusterGroup,
  { why, held, current }: GroupPlan<MechanismRecord>,
): string {
  const isNotAdopted = policy.adoptRule !== undefined && held !== undefined && held.object === current?.name;
  const note = ` No rule ${JSON.stringify(policy.adoptRule)} could be adopted in ${cluster.name}.`;
  return (isNotAdopted ? why + note : why).slice(0, maxWhyLength);
}

function statusOf(
  clusterGroup: ClusterGroup,
  plan: GroupPlan<MechanismRecord>,
  names: { name: string; server: string },
): GroupStatus {
  const violations = sharedHostsOf(clusterGroup).map(({ host, members }) => ({
    host: hostName(clusterGroup, host),
    members: members.slice(0, maxListed).map(({ name }) => name),
  }));
  return {
    ...names,
    computeCluster: clusterGroup.cluster.name,
    mode: clusterGroup.policy.mode,
    mechanism: plan.mechanism,
    why: explanation(clusterGroup, plan),
    ...(plan.held && { object: plan.held.object }),
    usableHosts: usableHosts(clusterGroup).length,
    memberCount: clusterGroup.members.length,
    members: clusterGroup.members.slice(0, maxListed).map(({ name, host, vm }) => ({
      name,
      host: hostName(clusterGroup, host),
      enforced: plan.held?.vms.includes(vm) === true,
    })),
    ...(violations.length > 0 && { violations: violations.slice(0, maxListed) }),
  };
}

function countsOf({ name, computeCluster, memberCount, usableHosts: hosts }: GroupStatus): string {
  return `${name} has ${memberCount} machines in ${computeCluster}, which has ${hosts} usable hosts`;
}

function shortfallsOf(clusterGroup: ClusterGroup, status: GroupStatus): Cause[] {
  const { memberCount, usableHosts: hosts, violations = [] } = status;
  if (memberCount > hosts) {
    return mayShareHosts(clusterGroup) && violations.length > 0
      ? [
          {
            reason: 'HostShared',
            message: `${countsOf(status)}, and they are not spread evenly: migrate VMs off the fullest, which status.antiAffinity shows`,
          },
        ]
      : [{ reason: 'NotEnoughHosts', message: `${countsOf(status)}: add or restore hosts` }];
  }
  return violations.map(({ host, members }) => ({
    reason: 'HostShared',
    message: `${members.join(', ')} share host ${host}: move one, unless DRS does`,
  }));
}

/** `ours` holds all the records of the workload cluster. */
export function groupResultOf(
  clusterGroup: ClusterGroup,
  { plan, failure }: PlanProgress,
  names: { name: string; server: string },
  ours: readonly MechanismRecord[],
): GroupResult {
  const status = statusOf(clusterGroup, plan, names);
  const failed = failure && { reason: failure.reason, message: failure.message };
  const faults = [failed, unavailability(clusterGroup, plan), ...conflictsOf(clusterGroup, ours)].filter(
    (fault) => fault !== undefined,
  );
  const shortfalls = shortfallsOf(clusterGroup, status);
  if (shortfalls.length === 0 || !isSpreadEvenly(clusterGroup)) return { status, faults, shortfalls };
  const most = Math.max(1, ...sharedHostsOf(clusterGroup).map(({ members }) => members.length));
  const message = `${countsOf(status)}. They are spread as evenly as they can be, and the loss of a host stops up to ${most}`;
  // Sharing that no move would lessen is no violation, or its event and its alert would never end.
  const { violations: _violations, ...even } = status;
  return { status: even, faults, shortfalls: [], sharing: { reason: 'SpreadEvenly', message } };
}

function describe(clusterGroup: ClusterGroup, refusal: PowerOnRefusal): Cause {
  if (refusal.kind === 'hostTaken') {
    const { name, host } = refusal.rival;
    const message = `Anti-affinity is Required, and ${name} is on this VM's host ${hostName(clusterGroup, host)}: move one of them`;
    return { reason: 'WaitingForHost', message };
  }
  const message = `Anti-affinity is Required, and the ${usableHosts(clusterGroup).length} usable hosts of ${clusterGroup.cluster.name} leave none for this VM: add or restore a host, or set the mode to Preferred`;
  return { reason: 'WaitingForHost', message };
}

/** Decides on each stopped VM; one that is left out has to wait for the mechanism. `admitted` were let through before. */
export function clearanceOf(
  clusterGroup: ClusterGroup,
  { plan, isSettled, failure }: PlanProgress,
  admitted: ReadonlySet<string>,
): Map<string, Cause | 'admitted'> {
  const stopped = clusterGroup.members.filter(({ isRunning }) => !isRunning).map(({ vm }) => vm);
  const verdicts = new Map<string, Cause | 'admitted'>();
  if (clusterGroup.policy.mode === 'Preferred') {
    for (const vm of stopped) if (isSettled || failure || admitted.has(vm)) verdicts.set(vm, 'admitted');
    return verdicts;
  }

  const fault = unavailability(clusterGroup, plan) ?? (plan.isInStep ? undefined : failure);
  const free = separableMembers(clusterGroup).map(({ vm }) => vm);
  const isMovedByRule = plan.mechanism === 'DRSRule' && placesAtPowerOn(clusterGroup);
  const unseated = powerOnRefusals(clusterGroup, { admitted, isMovedByRule });
  for (const vm of stopped) {
    const refusal = unseated.get(vm);
    const hindrance = fault ?? (free.includes(vm) ? undefined : tied);
    if (hindrance) {
      const message = `Anti-affinity is Required, and cannot be kept: ${hindrance.message}`;
      verdicts.set(vm, { reason: 'WaitingForAntiAffinity', message });
    } else if (refusal) verdicts.set(vm, describe(clusterGroup, refusal));
    else if (plan.isInStep || admitted.has(vm)) verdicts.set(vm, 'admitted');
  }
  return verdicts;
}
