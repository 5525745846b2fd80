// Places the machines of one placement, one after another, on a private copy of a snapshot's capacity.
import { compareText } from '../common/collections.ts';
import { Capacity } from './capacity.ts';
import type { Decision, Objection } from './decision.ts';
import { fit } from './fit.ts';
import { rank } from './scores.ts';
import { type SelectedZones, selectZones } from './selection.ts';
import type { Footprint, Need, Placement, PlacementSnapshot, Zone } from './snapshot.ts';

interface Placed {
  decision: Decision;
  /** What to reserve until the free figures show the VM. Absent when nothing fits. */
  footprint?: Footprint;
}

export class Planner {
  readonly selection: SelectedZones;
  readonly #placement: Placement;
  readonly #now: number;
  readonly #capacity: Capacity;
  readonly #chosen: Set<string>;
  // Each role is spread by itself, so that the control plane does not make workers uneven.
  readonly #workers = new Map<string, number>();
  readonly #controlPlanes = new Map<string, number>();
  /** The hosts of the machines placed so far, by anti-affinity group. */
  readonly #peers = new Map<string, string[]>();

  constructor(snapshot: PlacementSnapshot, placement: Placement) {
    this.#placement = placement;
    this.#now = snapshot.now;
    this.#capacity = new Capacity(snapshot);
    this.selection = selectZones(snapshot, placement, this.#capacity);
    this.#chosen = new Set(this.selection.chosen);
    for (const { zone, controlPlane, state } of placement.members) {
      if (zone !== undefined && state !== 'Leaving') this.#count(zone, controlPlane, 1);
    }
  }

  /** Chooses a zone, and reserves the capacity so that later calls see it as taken. */
  place(need: Need): Placed {
    const placed = this.#decide(this.#withPeers(need));
    this.#reserve(placed, need);
    return placed;
  }

  /** Places the replacement of a worker of `zone`, if `accept` approves the decision. The old VM keeps its capacity. */
  replace(zone: string, need: Need, accept: (decision: Decision) => boolean): boolean {
    this.#count(zone, false, -1);
    const placed = this.#decide(this.#withPeers(need));
    const accepted = accept(placed.decision);
    if (accepted) this.#reserve(placed, need);
    else this.#count(zone, false, 1);
    return accepted;
  }

  /**
   * Says why a machine that has no VM yet should give up its zone. An outage may be brief, so it counts only if the
   * machine has somewhere else to go.
   */
  objectionTo(name: string, need: Need): Objection | undefined {
    const { open, closed } = this.selection;
    const objection = closed.get(name);
    if (objection?.filter === 'Available') return this.#decide(need).footprint ? objection : undefined;
    const zone = open.find((each) => each.name === name);
    const result = objection ?? (zone ? fit(zone, need, this.#capacity) : notOffered);
    return 'filter' in result ? result : undefined;
  }

  machinesIn(zone: string, controlPlane = false): number {
    return (controlPlane ? this.#controlPlanes : this.#workers).get(zone) ?? 0;
  }

  #withPeers(need: Need): Need {
    const { group } = need;
    const placed = group && this.#peers.get(group.name);
    return placed ? { ...need, group: { ...group, hosts: [...group.hosts, ...placed] } } : need;
  }

  #decide(need: Need): Placed {
    const { open, closed, chosen, weights, warnings } = this.selection;
    const objections = new Map(closed);
    const footprints = new Map<string, Footprint>();
    let zones = open;
    const keep = (objectTo: (zone: Zone) => Objection | undefined): void => {
      zones = zones.filter((zone) => {
        const objection = objectTo(zone);
        if (objection) objections.set(zone.name, objection);
        return !objection;
      });
    };
    const load = ({ name }: Zone): number => this.machinesIn(name, need.controlPlane);
    const isChosen = ({ name }: Zone): boolean => this.#chosen.has(name);

    keep((zone) => {
      const result = fit(zone, need, this.#capacity);
      if ('filter' in result) return result;
      footprints.set(zone.name, result);
      return undefined;
    });
    // The next two filters compare only zones that fit, so neither can leave a machine waiting.
    if (zones.some(isChosen)) keep((zone) => (isChosen(zone) ? undefined : notChosen));
    const maxSkew = this.#placement.spec.spread?.maxSkew ?? Infinity;
    const least = Math.min(...zones.map(load));
    keep((zone) => (load(zone) - least < maxSkew ? undefined : tooMany(load(zone), least)));

    const candidates = zones.map((zone) => ({
      zone,
      free: this.#capacity.allocatable(zone),
      load: load(zone),
      chosen: isChosen(zone),
      headStart: 0,
    }));
    const ranked = rank(candidates, weights, this.#now);
    const refused = [...objections]
      .sort(([a], [b]) => compareText(a, b))
      .map(([zone, objection]) => ({ zone, objection }));
    const decision: Decision = {
      placement: this.#placement.key,
      time: new Date(this.#now).toISOString(),
      chosenZones: chosen,
      weights,
      verdicts: [...ranked, ...refused],
      warnings,
    };
    const zone = ranked[0]?.zone;
    return zone === undefined
      ? { decision }
      : { decision: { ...decision, zone }, footprint: footprints.get(zone) };
  }

  #reserve({ decision: { zone }, footprint }: Placed, { controlPlane, group }: Need): void {
    if (zone === undefined || !footprint) return;
    this.#capacity.reserve(footprint);
    this.#count(zone, controlPlane, 1);
    if (group) this.#peers.set(group.name, [...(this.#peers.get(group.name) ?? []), footprint.host]);
  }

  #count(zone: string, controlPlane: boolean, change: number): void {
    const counts = controlPlane ? this.#controlPlanes : this.#workers;
    counts.set(zone, (counts.get(zone) ?? 0) + change);
  }
}

const notOffered: Objection = { filter: 'Available', message: "it is not among the cluster's zones" };
const notChosen: Objection = { filter: 'NumberOfZones', message: 'it is not among the chosen zones' };

function tooMany(machines: number, least: number): Objection {
  return {
    filter: 'Spread',
    message: `one more would exceed spec.spread.maxSkew: it holds ${machines}, and another zone ${least}`,
  };
}
