// Which machines are misplaced, and which of them may be replaced now.
import {
  maxListedMisplaced,
  type MisplacedMachine,
  type ZoneSelectionStatus,
} from '../../api/v1beta2/zone-selection.ts';
import { byName } from '../common/collections.ts';
import { Capacity } from './capacity.ts';
import { type Decision, objectionsOf } from './decision.ts';
import { outage } from './eligibility.ts';
import { Planner } from './planner.ts';
import type { Need, Placement, PlacementMember, PlacementSnapshot } from './snapshot.ts';

const defaultDelaySeconds = 300;
/** An objection can quote vCenter at length, and the status has a limit. */
const maxObstacleLength = 1024;

export interface Replacements {
  /** What would be built in a worker's place. A string says why nothing would be, such as that no MachineSet owns it. */
  needOf(machine: string): Need | string;
  /** How many workers their MachineSets have yet to create. */
  missing: number;
}

export interface RebalancePlan {
  status: Required<ZoneSelectionStatus>;
  /** The Machines to delete now. */
  replace: MisplacedMachine[];
  warnings: string[];
  /** The time at which the result changes even if nothing else does. */
  recheckAt: number | undefined;
}

interface Misplacement extends Pick<MisplacedMachine, 'zone' | 'reason' | 'message'> {
  member: PlacementMember;
}

/** Whether rebalancing depends on free capacity. If it does not, the snapshot needs no reservations. */
export function rebalanceUsesCapacity({ numberOfZones, rebalance }: Placement['spec']): boolean {
  return numberOfZones !== undefined || rebalance?.mode === 'Replace';
}

export function planRebalance(
  snapshot: PlacementSnapshot,
  placement: Placement,
  successors: Replacements,
): RebalancePlan {
  const { spec, status, members } = placement;
  const { mode, maxUnavailable = 1, delaySeconds = defaultDelaySeconds } = spec.rebalance ?? {};
  const planner = new Planner(snapshot, placement);
  const capacity = new Capacity(snapshot);
  const down = new Set(snapshot.zones.filter((zone) => outage(zone, spec, capacity)).map(({ name }) => name));
  const workers = members.filter(({ controlPlane }) => !controlPlane);
  // While workers are being created or deleted, neither the counts nor the capacity that they will take are known.
  const settled =
    successors.missing === 0 && workers.every(({ state }) => state !== 'Waiting' && state !== 'Leaving');
  const unavailable = workers.filter(({ state }) => state !== 'Available').length;
  const replace: MisplacedMachine[] = [];
  let recheckAt = planner.selection.recheckAt;

  /** Says why the machine stays for now. If nothing keeps it, this reserves capacity for its replacement. */
  const tryToReplace = (misplacement: Misplacement, since: string): string | undefined => {
    const { member, zone } = misplacement;
    if (member.controlPlane) return 'control plane machines are never replaced';
    if (member.pinned) return 'its Machine names the failure domain';
    if (member.zone === undefined) return 'it was built without a zone, so only a cordon replaces it';
    if (down.has(zone)) return 'no machine is replaced while its zone is unavailable';
    const need = successors.needOf(member.name);
    if (typeof need === 'string') return need;
    const due = Date.parse(since) + delaySeconds * 1000;
    if (due > snapshot.now) {
      recheckAt = Math.min(recheckAt ?? due, due);
      return `it stays until ${toTimestamp(due)}, by spec.rebalance.delaySeconds`;
    }
    if (member.state !== 'Available') return 'it is replaced only once it is available';
    if (!settled) return 'it waits for workers that are being created or deleted';
    if (unavailable + replace.length >= maxUnavailable) return 'it waits for spec.rebalance.maxUnavailable';
    let closest: string[] = [];
    const fits = planner.replace(zone, need, (decision) => {
      const better = decision.verdicts.filter((each) =>
        isBetter(each.zone, misplacement, planner, placement),
      );
      closest = objectionsOf(better).slice(0, 1);
      return isImprovement(misplacement, decision, planner, placement);
    });
    return fits
      ? undefined
      : ['no better zone can take its replacement', ...closest].join('; ').slice(0, maxObstacleLength);
  };

  const known = new Map(status.misplacedMachines?.map((each) => [each.name, each]));
  const misplacements = findMisplaced(planner, placement);
  const misplacedMachines = misplacements.slice(0, maxListedMisplaced).map((misplacement) => {
    const { member, ...facts } = misplacement;
    const before = known.get(member.name);
    // A machine without a zone may have been reported for months. A cordon by mistake must not delete it at once.
    const isNew = !before || (facts.reason === 'ZoneCordoned' && before.reason !== 'ZoneCordoned');
    const entry = { name: member.name, ...facts, since: isNew ? toTimestamp(snapshot.now) : before.since };
    if (mode !== 'Replace') return entry;
    const obstacle = tryToReplace(misplacement, entry.since);
    if (obstacle === undefined) replace.push(entry);
    return { ...entry, message: `${entry.message}; ${obstacle ?? 'it is being replaced'}` };
  });
  const { chosen: chosenZones, warnings } = planner.selection;
  return {
    status: { chosenZones, misplacedCount: misplacements.length, misplacedMachines },
    replace,
    warnings,
    recheckAt,
  };
}

/** Whether the machine would move to `other` if it fitted there. Only the objection of such a zone explains its stay. */
function isBetter(
  other: string,
  { reason, zone }: Misplacement,
  planner: Planner,
  { spec }: Placement,
): boolean {
  if (other === zone) return false;
  if (reason === 'ZoneExcluded' || reason === 'ZoneCordoned') return true;
  if (!planner.selection.chosen.includes(other)) return false;
  if (reason === 'ZoneNotChosen') return true;
  return planner.machinesIn(zone) - planner.machinesIn(other) >= (spec.spread?.maxSkew ?? Infinity);
}

/** Each replacement must leave things strictly better, which is why replacing comes to an end. */
function isImprovement(
  { reason, zone }: Misplacement,
  decision: Decision,
  planner: Planner,
  { spec }: Placement,
): boolean {
  if (decision.zone === undefined) return false;
  if (reason === 'ZoneExcluded' || reason === 'ZoneCordoned') return true;
  if (!decision.chosenZones.includes(decision.zone)) return false;
  if (reason === 'ZoneNotChosen') return true;
  // Spread must bar the old zone, or the successor could take the room that the old VM frees.
  const fitting = decision.verdicts.filter(({ objection }) => !objection);
  const least = Math.min(...fitting.map((verdict) => planner.machinesIn(verdict.zone)));
  return planner.machinesIn(zone) - least >= (spec.spread?.maxSkew ?? Infinity);
}

const isMovable = ({ controlPlane, pinned, zone }: PlacementMember): boolean =>
  !controlPlane && !pinned && zone !== undefined;

/** Lists the most urgent machines first, and last those that can never be replaced. */
function findMisplaced(planner: Planner, { spec, members }: Placement): Misplacement[] {
  const { open, closed, chosen } = planner.selection;
  const staying = members.filter(({ state }) => state !== 'Leaving').sort(byName);
  const excluded: Misplacement[] = [];
  const notChosen: Misplacement[] = [];
  const spare = new Set(open.map(({ name }) => name).filter((name) => !chosen.includes(name)));
  for (const member of staying) {
    const zone = member.zone ?? member.runsIn;
    if (zone === undefined) continue;
    const objection = closed.get(zone);
    if (objection && objection.filter !== 'Available') {
      const message = `zone ${zone} is excluded: ${objection.message}`;
      const reason = objection.filter === 'Cordon' ? 'ZoneCordoned' : 'ZoneExcluded';
      excluded.push({ member, zone, reason, message });
    } else if (spare.has(zone) && !member.pinned) {
      const message = `zone ${zone} is not among the chosen zones`;
      notChosen.push({ member, zone, reason: 'ZoneNotChosen', message });
    }
  }
  const outside = [...excluded, ...notChosen];
  const incoming = outside.filter(({ member }) => isMovable(member));
  const maxSkew = spec.spread?.maxSkew;
  const skewed = maxSkew === undefined ? [] : findSurplus(planner, staying, incoming.length, maxSkew);
  return [...incoming, ...skewed, ...outside.filter(({ member }) => !isMovable(member))];
}

/** The fewest workers whose move evens out the chosen zones, once `incoming` others have joined them. */
function findSurplus(
  planner: Planner,
  members: PlacementMember[],
  incoming: number,
  maxSkew: number,
): Misplacement[] {
  const { chosen, closed } = planner.selection;
  const tallies = chosen
    .filter((zone) => !closed.has(zone))
    .map((zone) => ({
      zone,
      count: planner.machinesIn(zone),
      movable: members.filter((member) => member.zone === zone && isMovable(member)),
    }));
  if (tallies.length === 0) return [];
  const emptiest = (): { count: number } => tallies.reduce((a, b) => (b.count < a.count ? b : a));
  for (let joined = 0; joined < incoming; joined++) emptiest().count++;

  const surplus: Misplacement[] = [];
  for (;;) {
    const [fullest] = tallies.filter(({ movable }) => movable.length > 0).sort((a, b) => b.count - a.count);
    const member = fullest?.movable.pop();
    if (!fullest || !member || fullest.count - emptiest().count <= maxSkew) return surplus;
    emptiest().count++;
    fullest.count--;
    const message = `zone ${fullest.zone} holds more workers than spec.spread.maxSkew allows`;
    surplus.push({ member, zone: fullest.zone, reason: 'Skew', message });
  }
}

/** Kubernetes keeps whole seconds. */
function toTimestamp(ms: number): string {
  return new Date(ms).toISOString().replace(/\.\d+Z$/, 'Z');
}
