// Keeps the readings of the zones that placements use, and drops each when what it was made from changes.
import type { VSphereDeploymentZone } from '../../api/v1beta2/vsphere-deployment-zone.ts';
import { NotCached } from '../../pkg/vsphere/inventory/view.ts';
import type { ConnectionPool } from '../../pkg/vsphere/pool.ts';
import { isForUsers } from '../conditions.ts';
import { beingChecked, type UsableZone } from '../zones/directory.ts';
import type { Zones } from '../zones/feature.ts';
import { readZone, unavailableZone, type ZoneReading } from './zone-reading.ts';

/** Figures that were read again and had not changed wake nobody, yet they end reservations. */
export const maxReadingAgeMs = 15_000;
/** How long all decisions wait for one zone's first data, so that a burst does not go to whichever loads first. */
const patienceMs = 20_000;

const userId = (zone: string): string => `VSpherePlacement/zone/${zone}`;

export class Readings {
  readonly #pool: ConnectionPool;
  readonly #zones: Zones;
  readonly #wake: () => void;
  readonly #entries = new Map<string, { reading?: ZoneReading; at: number }>();
  readonly #awaitedSince = new Map<string, number>();

  constructor(pool: ConnectionPool, zones: Zones, wake: () => void) {
    this.#pool = pool;
    this.#zones = zones;
    this.#wake = wake;
    zones.onChange(() => this.#outdate([...this.#entries.keys()]));
  }

  /** Undefined while the zone's data is on its way. */
  of(zone: VSphereDeploymentZone, namespace: string | undefined): ZoneReading | undefined {
    const { name } = zone.metadata;
    // Its credentials may be the old ones.
    if (!this.#zones.survey.findingOf(zone)?.target) this.#pool.release(userId(name));
    const usable = this.#zones.directory.resolve(name, namespace);
    if ('reason' in usable && usable.reason !== beingChecked) return unavailableZone(zone, usable.message);
    const reading = 'reason' in usable ? undefined : this.#read(usable);
    if (reading) {
      this.#awaitedSince.delete(name);
      return reading;
    }
    const since = this.#awaitedSince.get(name) ?? performance.now();
    this.#awaitedSince.set(name, since);
    return performance.now() - since < patienceMs
      ? undefined
      : unavailableZone(zone, 'its vCenter does not answer');
  }

  /** The others cost vCenter no more calls. */
  keepOnly(names: ReadonlySet<string>): void {
    for (const name of [...this.#entries.keys(), ...this.#awaitedSince.keys()]) {
      if (names.has(name)) continue;
      this.#entries.delete(name);
      this.#awaitedSince.delete(name);
      this.#pool.release(userId(name));
    }
  }

  #outdate(names: string[]): void {
    for (const name of names) if (this.#entries.has(name)) this.#entries.set(name, { at: 0 });
    this.#wake();
  }

  #read(usable: UsableZone): ZoneReading | undefined {
    const { name } = usable.zone.metadata;
    const known = this.#entries.get(name);
    if (known?.reading && performance.now() - known.at < maxReadingAgeMs) return known.reading;
    const target = this.#zones.survey.findingOf(usable.zone)?.target;
    if (!target) return undefined;
    const { connection, view } = this.#pool.use(
      { id: userId(name), wake: () => this.#outdate([name]) },
      target,
    );
    let reading: ZoneReading | undefined;
    try {
      reading = view && readZone(connection, view, usable, this.#wake);
    } catch (error) {
      if (isForUsers(error)) reading = unavailableZone(usable.zone, error.message);
      else if (!(error instanceof NotCached)) throw error;
    }
    this.#entries.set(name, { reading, at: performance.now() });
    return reading;
  }
}
