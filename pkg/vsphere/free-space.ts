import { LRUCache } from 'lru-cache';
import { retrieve, select } from './properties.ts';
import type { Session } from './session.ts';
import { SlowCache } from './slow-cache.ts';
import type { Ref } from './soap/schema.ts';

/** Bytes of a datastore that a VM takes. */
export interface Demand {
  atOnce: number;
  /** When its thin and linked disks are full. */
  atMost: number;
}

export interface SpaceReading {
  /** When it was asked for, on the monotonic clock. */
  at: number;
  freeBytes: ReadonlyMap<string, number>;
}

const maxAgeMs = 60_000;

/**
 * Free space is read on demand, not watched: it changes all the time, and would keep the stream busy.
 * Clones that a reading cannot show yet are counted here.
 */
export class FreeSpace {
  readonly #session: Session;
  readonly #signal: AbortSignal;
  readonly #readings = new LRUCache<string, SlowCache<SpaceReading>>({ max: 256 });
  readonly #promises = new Set<{ datastore: string; demand: Demand; endedAt: number }>();

  constructor(session: Session, signal: AbortSignal) {
    this.#session = session;
    this.#signal = signal;
  }

  of(datastores: readonly Ref[]): SlowCache<SpaceReading> {
    const key = JSON.stringify(datastores);
    const cache = this.#readings.get(key) ?? new SlowCache(() => this.#read(datastores), maxAgeMs);
    this.#readings.set(key, cache);
    return cache;
  }

  promised(datastore: Ref, { at }: SpaceReading): Demand[] {
    return [...this.#promises]
      .filter((promise) => promise.datastore === datastore.value && promise.endedAt > at)
      .map(({ demand }) => demand);
  }

  /** Counts the demand from this moment on, unless `clone` fails. */
  async promise(datastore: Ref, demand: Demand, clone: () => Promise<void>): Promise<void> {
    for (const old of this.#promises) {
      if (old.endedAt < performance.now() - 2 * maxAgeMs) this.#promises.delete(old);
    }
    const promise = { datastore: datastore.value, demand, endedAt: Infinity };
    this.#promises.add(promise);
    try {
      await clone();
      promise.endedAt = performance.now();
    } catch (error) {
      this.#promises.delete(promise);
      throw error;
    }
  }

  async #read(datastores: readonly Ref[]): Promise<SpaceReading> {
    const at = performance.now();
    if (datastores.length === 0) return { at, freeBytes: new Map() };
    const spec = {
      propSet: [select('Datastore', ['summary.freeSpace'])],
      objectSet: datastores.map((obj) => ({ obj })),
    };
    const found = await this.#session.run((login) => retrieve<'Datastore'>(login, spec, this.#signal));
    const entries = found.map(
      ({ ref, properties }) => [ref.value, Number(properties['summary.freeSpace'] ?? 0)] as const,
    );
    return { at, freeBytes: new Map(entries) };
  }
}
