// Whether a placement may use a zone at all, whatever the machine.
import { type ZoneSelection, zoneSetLabel } from '../../api/v1beta2/zone-selection.ts';
import { matchesSelector } from '../kube/selector.ts';
import type { Capacity } from './capacity.ts';
import type { Objection } from './decision.ts';
import type { Zone } from './snapshot.ts';

/** Applies spec.zoneSets, spec.predicates and the zone's cordon. Claims that cannot be read exclude no zone. */
export function exclusion(
  zone: Zone,
  { zoneSets = [], predicates = [] }: ZoneSelection,
): Objection | undefined {
  if (zone.cordoned) return { filter: 'Cordon', message: 'it is cordoned' };
  const set = zone.labels[zoneSetLabel];
  if (zoneSets.length > 0 && (set === undefined || !zoneSets.includes(set))) {
    const message =
      set === undefined ? `it has no label ${zoneSetLabel}` : `its zone set ${set} is not in spec.zoneSets`;
    return { filter: 'ZoneSet', message };
  }
  if (predicates.length === 0) return undefined;
  const labelled = predicates
    .map(({ requiredZoneSelector }) => requiredZoneSelector)
    .filter(({ labelSelector = {} }) => matchesSelector(labelSelector, zone.labels));
  if (
    labelled.some(({ claimSelector = {} }) => !zone.claims || matchesSelector(claimSelector, zone.claims))
  ) {
    return undefined;
  }
  const what = labelled.length === 0 ? 'labels' : 'claims';
  return { filter: 'Predicates', message: `its ${what} match none of spec.predicates` };
}

/** Says why a zone is unavailable for now. No machine is moved out of such a zone. */
export function outage(
  zone: Zone,
  { predicates = [] }: ZoneSelection,
  capacity: Capacity,
): Objection | undefined {
  const because = (message: string): Objection => ({ filter: 'Available', message });
  if (zone.unavailable) return because(zone.unavailable);
  if (!zone.claims && predicates.some(({ requiredZoneSelector }) => requiredZoneSelector.claimSelector)) {
    return because('its claims cannot be read');
  }
  if (capacity.usableHostsOf(zone).length > 0) return undefined;
  const states = new Set(capacity.hostsOf(zone).map(({ host }) => host.unusable));
  return because(states.size === 0 ? 'it has no host' : `every host is ${[...states].join(' or ')}`);
}
