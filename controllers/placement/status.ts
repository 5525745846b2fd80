// A placement's status, as far as zones and its selector go.
import { partition } from 'es-toolkit/array';
import { listOf } from '../../api/list-of.ts';
import { conditionTypes, labels } from '../../api/names.ts';
import type { VSpherePlacement } from '../../api/v1beta2/vsphere-placement.ts';
import { selectsZones } from '../../api/v1beta2/zone-selection.ts';
import { findCondition, type WantedCondition } from '../../pkg/kube/conditions.ts';
import { satisfied } from '../anti-affinity/status.ts';
import { fails, holds, withReady } from '../runtime/conditions.ts';
import type { Report } from '../runtime/lifecycle.ts';
import type { RoundResult } from './round.ts';

const chosenType = 'ZonesChosen';
const inPlaceType = 'MachinesInPlace';

export type ZonesReport = Required<Pick<Report<VSpherePlacement>, 'conditions' | 'status' | 'without'>>;

/** The report of a placement that selects no zones. */
export const nothingToReport: ZonesReport = {
  conditions: [],
  without: [chosenType, inPlaceType],
  status: { chosenZones: undefined, misplacedCount: undefined, misplacedMachines: undefined },
};

/** The conditions that a placement without its Cluster cannot know. */
export const partTypes = [chosenType, inPlaceType, satisfied];

function chosenCondition({ status, waiting, warnings, overruledBy }: RoundResult): WantedCondition {
  if (overruledBy !== undefined) {
    const message = `Older placements, such as ${overruledBy}, choose the zones of all its machines: narrow one spec.machineSelector`;
    return fails(chosenType, { reason: 'PlacementOverlap', message });
  }
  if (status.chosenZones.length === 0) {
    const message =
      'Every zone of the cluster is unavailable, cordoned, or excluded by spec.zoneSets or spec.predicates';
    return fails(chosenType, { reason: 'NoZoneChosen', message });
  }
  if (waiting.length === 0) return holds(chosenType, 'Chosen', warnings.join('; '));
  const message = `No zone has room for these Machines, whose conditions say why: ${listOf(waiting)}`;
  return fails(chosenType, { reason: 'MachinesWaiting', message });
}

/** The conditions of a placement that selects no machine, with Ready. None of them claims a success for machines. */
export function withoutMachines({ spec }: VSpherePlacement, parts: WantedCondition[]): WantedCondition[] {
  const hint = spec.machineSelector.matchLabels?.[labels.deploymentName]
    ? `. A ClusterClass adds a suffix to a MachineDeployment's name, so select its Machines by topology.${labels.deploymentName}`
    : '';
  const why = {
    reason: 'NoMachinesSelected',
    message: `spec.machineSelector matches no Machine of cluster ${spec.clusterName}: unless they are yet to be made, compare it with the Machines' labels${hint}`,
  } as const;
  // Any other failure comes first, since it may be why no machine is known.
  const failing = parts.find(({ status }) => status !== 'True');
  const asked = [...(spec.antiAffinity ? [satisfied] : []), ...(selectsZones(spec) ? [inPlaceType] : [])];
  return [
    fails(conditionTypes.ready, failing ? { reason: 'NotReady', message: failing.message ?? '' } : why),
    ...parts.map((part) =>
      part.status === 'True' && part.type !== chosenType ? fails(part.type, why) : part,
    ),
    ...asked.filter((type) => !findCondition(parts, type)).map((type) => fails(type, why)),
  ];
}

/** The conditions of a placement that selects machines, with Ready. */
export function withMachines({ spec }: VSpherePlacement, parts: WantedCondition[]): WantedCondition[] {
  if (spec.antiAffinity || selectsZones(spec)) return withReady(...parts);
  const message = 'The placement has no effect: set spec.antiAffinity, or a field that chooses zones';
  return [fails(conditionTypes.ready, { reason: 'NothingRequested', message }), ...parts];
}

/** There is no condition while no machine is in a zone of the cluster. */
function inPlaceCondition({ status, members, zones }: RoundResult): WantedCondition[] {
  const [first] = status.misplacedMachines;
  if (first) {
    const others = status.misplacedCount - 1;
    const more = others > 0 ? `. See status.misplacedMachines for ${others} more` : '';
    const message = `Machine ${first.name} is misplaced: ${first.message}${more}`;
    return [fails(inPlaceType, { reason: 'Misplaced', message })];
  }
  const [checked, unchecked] = partition(
    members.filter(({ state }) => state !== 'Waiting' && state !== 'Leaving'),
    ({ zone, runsIn }) => zones.includes(zone ?? runsIn ?? ''),
  );
  if (checked.length === 0) return [];
  const names = listOf(unchecked.map(({ name }) => name));
  return [
    holds(
      inPlaceType,
      'InPlace',
      names && `These are in no zone of the cluster, and were not checked: ${names}`,
    ),
  ];
}

export function zonesReportOf(outcome: RoundResult): ZonesReport {
  const { status } = outcome;
  return {
    conditions: [chosenCondition(outcome), ...inPlaceCondition(outcome)],
    without: [inPlaceType],
    status: {
      ...status,
      misplacedMachines: status.misplacedCount > 0 ? status.misplacedMachines : undefined,
    },
  };
}
