// What a VSpherePlacement or VSphereCluster reports about anti-affinity.
import { type AntiAffinityStatus, type GroupStatus, maxListed } from '../../api/v1beta2/anti-affinity.ts';
import type { Cause } from '../../pkg/common/errors.ts';
import { truncate } from '../../pkg/common/text.ts';
import { findCondition } from '../../pkg/kube/conditions.ts';
import type { EventDetails } from '../../pkg/kube/runtime/events.ts';
import type { Owner } from '../../pkg/resolve/anti-affinity-records.ts';
import { fails, holds, type OwnCondition } from '../runtime/conditions.ts';
import type { GroupResult } from './group-result.ts';
import { type Groups, modeOf, overlap } from './groups.ts';
import { isPlacement } from './owners.ts';

export interface AntiAffinityReport {
  conditions: OwnCondition[];
  /** The types of conditions that do not apply. */
  without: string[];
  /** This is empty when vCenter could not be read, so that the last status stays. */
  status: { antiAffinity?: AntiAffinityStatus };
}

export const satisfied = 'AntiAffinitySatisfied';
const modulesReady = 'ClusterModulesReady';
const maxMessageBytes = 4096;

function summary(problems: readonly Cause[]): Cause | undefined {
  const message = [...new Set(problems.map((problem) => problem.message))].join('; ');
  return problems[0] && { reason: problems[0].reason, message: truncate(message, maxMessageBytes) };
}

/** A machine that several placements select follows the first, and the others say so. */
function overlapsOf(groups: Groups, owner: Owner): Cause[] {
  if (!isPlacement(owner)) return [];
  return groups.vms.flatMap((vm) => {
    const [winner, ...others] = groups.claimantsOf(vm);
    return winner && others.includes(owner) ? overlap(groups.nameOf(vm), winner) : [];
  });
}

function satisfaction(groups: Groups, owner: Owner, findings: readonly GroupResult[]): OwnCondition[] {
  const problem = summary([
    ...findings.flatMap(({ faults }) => faults),
    ...overlapsOf(groups, owner),
    ...findings.flatMap(({ shortfalls }) => shortfalls),
  ]);
  if (problem) return [fails(satisfied, problem)];
  if (isPlacement(owner) && modeOf(owner) === 'None') return [holds(satisfied, 'TurnedOff')];
  const even = summary(findings.flatMap(({ sharing }) => sharing ?? []));
  if (even) return [holds(satisfied, even.reason, even.message)];
  return findings.some(({ status }) => status) ? [holds(satisfied, 'Satisfied')] : [];
}

function moduleReadiness(findings: readonly GroupResult[]): OwnCondition[] {
  const ofModules = findings.filter(({ status }) => status?.mechanism !== 'DRSRule');
  const fault = summary(
    ofModules.flatMap(({ faults }) => faults).filter(({ reason }) => reason !== 'RuleConflict'),
  );
  if (fault) return [fails(modulesReady, { ...fault, reason: 'NotReady' })];
  const hasModule = ofModules.some(({ status }) => status?.mechanism === 'ClusterModule' && status.object);
  return hasModule ? [holds(modulesReady, 'Ready')] : [];
}

export function antiAffinityReportOf(
  groups: Groups,
  owner: Owner,
  findings: readonly GroupResult[],
  unknowns: readonly Cause[],
): AntiAffinityReport {
  const unknown = summary(unknowns);
  const types = groups.hasGoModules && !isPlacement(owner) ? [satisfied, modulesReady] : [satisfied];
  const without = [satisfied, modulesReady];
  if (unknown)
    return {
      conditions: types.map((type) => ({ type, status: 'Unknown', ...unknown })),
      without,
      status: {},
    };
  const statuses = findings.flatMap(({ status }) => status ?? []).slice(0, maxListed);
  return {
    conditions: [
      ...satisfaction(groups, owner, findings),
      ...(types.includes(modulesReady) ? moduleReadiness(findings) : []),
    ],
    without,
    status: { antiAffinity: statuses.length > 0 ? { groups: statuses } : undefined },
  };
}

function newsOf(group: GroupStatus, before: GroupStatus | undefined): EventDetails[] {
  const { name, computeCluster, mechanism, why, violations = [] } = group;
  const chosen = `${name} in ${computeCluster} is kept apart by ${mechanism}. ${why}`;
  return [
    ...(mechanism === before?.mechanism
      ? []
      : [{ type: 'Normal', reason: 'AntiAffinityMechanism', message: chosen } as const]),
    ...violations
      .filter(({ host }) => !before?.violations?.some((known) => known.host === host))
      .map(({ host, members }): EventDetails => ({
        type: 'Warning',
        reason: 'AntiAffinityViolated',
        message: `${members.join(', ')} share host ${host}`,
      })),
  ];
}

/** Gives events only for what the owner's status does not show yet, so that a restart repeats none. */
export function eventsOf({ status }: Owner, report: AntiAffinityReport): EventDetails[] {
  const news = (report.status.antiAffinity?.groups ?? []).flatMap((group) =>
    newsOf(
      group,
      status?.antiAffinity?.groups.find(
        ({ name, server, computeCluster }) =>
          name === group.name && server === group.server && computeCluster === group.computeCluster,
      ),
    ),
  );
  const condition = findCondition(report.conditions, satisfied);
  if (condition?.status !== 'False' || condition.reason === 'HostShared') return news;
  const { reason, message = '' } = condition;
  const isKnown = findCondition(status?.conditions, satisfied)?.reason === reason;
  return isKnown ? news : [...news, { type: 'Warning', reason, message }];
}
