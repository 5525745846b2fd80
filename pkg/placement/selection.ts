// Which zones a placement uses. Nothing that follows from this choice feeds back into it, so it cannot flap.
import { union } from 'es-toolkit/array';
import { byName, compareText, groupBy } from '../common/collections.ts';
import { Capacity } from './capacity.ts';
import type { Objection, ZoneResult } from './decision.ts';
import { exclusion, outage } from './eligibility.ts';
import { checkExternalScores, rank, type Weights, weightsOf } from './scores.ts';
import type { Placement, PlacementSnapshot, Zone } from './snapshot.ts';

/** Two zones always score -100 and 100, however close they are, so Steady alone would let noise decide. */
const incumbentHeadStart = 0.1;

export interface SelectedZones {
  /** The names of the chosen zones, sorted. */
  chosen: string[];
  /** The zones that may take a machine now, sorted by name. */
  open: Zone[];
  /** Why each other zone may not take one. */
  closed: Map<string, Objection>;
  weights: Weights;
  warnings: string[];
  /** When the next external score expires. */
  recheckAt: number | undefined;
}

export function selectZones(
  snapshot: PlacementSnapshot,
  placement: Placement,
  capacity = new Capacity(snapshot),
): SelectedZones {
  const { spec } = placement;
  const open: Zone[] = [];
  const closed = new Map<string, Objection>();
  for (const zone of snapshot.zones.toSorted(byName)) {
    const objection = exclusion(zone, spec) ?? outage(zone, spec, capacity);
    if (objection) closed.set(zone.name, objection);
    else open.push(zone);
  }

  const weights = weightsOf(spec);
  const eligible = snapshot.zones
    .map(({ name }) => name)
    .filter((name) => (closed.get(name)?.filter ?? 'Available') === 'Available');
  const incumbents = incumbentsOf(placement, eligible);
  // A chosen zone stays chosen during an outage, or its machines would be misplaced once it is back.
  const absent = [...closed.keys()].filter(
    (name) => incumbents.has(name) && closed.get(name)?.filter === 'Available',
  );
  const maxZones = spec.numberOfZones ?? Infinity;
  const present =
    absent.length + open.length <= maxZones
      ? open.map(({ name }) => name)
      : rankZones(snapshot, placement, open, incumbents).map(({ zone }) => zone);
  const { warnings, nextExpiry } = checkExternalScores(open, weights, snapshot.now);
  const chosen = [...absent, ...present].slice(0, maxZones).sort(compareText);
  return { chosen, open, closed, weights, warnings, recheckAt: nextExpiry };
}

/**
 * `clusterctl move` drops status. The machines then show what had been chosen. They also decide when a cordon is
 * lifted, or the zone's stand-in would stay chosen and the drain go on.
 */
function incumbentsOf({ status, spec, members }: Placement, eligible: string[]): Set<string> {
  const { chosenZones, misplacedMachines = [] } = status;
  const isEligible = (zone: string): boolean => eligible.includes(zone);
  const isLifted = misplacedMachines.some(
    ({ reason, zone }) => reason === 'ZoneCordoned' && isEligible(zone),
  );
  if (chosenZones && !isLifted) return new Set(chosenZones);
  const byZone = groupBy(members, ({ zone, pinned }) => (pinned ? undefined : zone));
  const fullestFirst = byZone.sort(([a, inA], [b, inB]) => inB.length - inA.length || compareText(a, b));
  const names = fullestFirst.map(([zone]) => zone);
  const ranked = chosenZones ? union(names.filter(isEligible), chosenZones) : names;
  return new Set(ranked.slice(0, spec.numberOfZones));
}

/**
 * Capacity counts as if the placement's own machines were not there, or they would chase the room that they
 * leave behind. Two placements could chase each other likewise, so the younger one gives way to the older.
 */
function rankZones(
  snapshot: PlacementSnapshot,
  placement: Placement,
  open: Zone[],
  incumbents: Set<string>,
): ZoneResult[] {
  const capacity = new Capacity(snapshot);
  const loads = new Map<string, number>();
  const leaveOut = ({ members }: Placement): void => {
    for (const { footprint } of members) if (footprint) capacity.release(footprint);
  };
  leaveOut(placement);
  for (const other of snapshot.placements) {
    if (other.key === placement.key) continue;
    if ((other.createdAt - placement.createdAt || compareText(other.key, placement.key)) < 0) {
      for (const zone of other.status.chosenZones ?? []) loads.set(zone, (loads.get(zone) ?? 0) + 1);
    } else if (other.spec.rebalance?.mode === 'Replace') {
      leaveOut(other);
    }
  }
  const candidates = open.map((zone) => ({
    zone,
    free: capacity.allocatable(zone),
    load: loads.get(zone.name) ?? 0,
    chosen: incumbents.has(zone.name),
    headStart: incumbents.has(zone.name) ? incumbentHeadStart : 0,
  }));
  return rank(candidates, weightsOf(placement.spec), snapshot.now);
}
