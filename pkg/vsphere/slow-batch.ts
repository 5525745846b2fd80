import { isDeepStrictEqual } from 'node:util';
import { asVSphereError, type VSphereError } from './errors.ts';
import { NotCached, type Reader } from './inventory/view.ts';
import { doubtDelayMs } from './slow-cache.ts';

/** The readers of a connection, as a batch sees them. */
export interface Audience {
  signal: AbortSignal;
  /** The topics that some reader follows now. */
  followed(): ReadonlySet<string>;
  wake(topics: ReadonlySet<string>): void;
}

export interface BatchOptions<K, V> {
  name: string;
  maxAgeMs?: number;
  /** Makes the calls that the keys share, and says how to get each one's value. One key may fail alone. */
  load(keys: K[]): Promise<(key: K) => V | Promise<V>>;
}

export interface Reading<V> {
  value: V;
  /** When it was asked for, on the monotonic clock. */
  at: number;
}

interface Entry<K, V> {
  key: K;
  topic: string;
  reading?: Reading<V>;
  error?: VSphereError;
  failures: number;
  dueAt: number;
  /** We changed it since its last load began, so the old value must not outlive a failed one. */
  isOutdated: boolean;
  /** By topic, how many values in a row have not helped. */
  doubts: Map<string, number>;
}

const defaultMaxAgeMs = 5 * 60_000;
/** A value stands in for this many ages while it cannot be read again, so a hiccup upsets nobody. */
const agesOfGrace = 3;
const gatherMs = 20;

/**
 * What vCenter cannot stream, for readers that cannot wait. Values are read in the background, together,
 * again and again for as long as somebody follows them. Keys are JSON values.
 */
export class SlowBatch<K, V> {
  readonly #audience: Audience;
  readonly #options: Required<BatchOptions<K, V>>;
  readonly #entries = new Map<string, Entry<K, V>>();
  #loads = Promise.resolve();
  #timer: { handle: NodeJS.Timeout; at: number } | undefined;

  constructor(audience: Audience, options: BatchOptions<K, V>) {
    this.#audience = audience;
    this.#options = { maxAgeMs: defaultMaxAgeMs, ...options };
    audience.signal.addEventListener('abort', () => clearTimeout(this.#timer?.handle));
  }

  /** Asks for a value without needing it yet, so that several share one load. */
  want(reader: Reader, key: K): void {
    this.#entryOf(reader, key);
  }

  /** Throws NotCached until the value is here, or why it cannot be read. */
  read(reader: Reader, key: K): Reading<V> {
    const { reading, error } = this.#entryOf(reader, key);
    if (reading) return reading;
    throw error ?? new NotCached();
  }

  /**
   * For a reader whom the value did not help: until its next run, the value is read again soon, and less soon
   * each time. Subjects are counted apart, so that a mistake of long standing does not slow the cure of a new one.
   */
  doubt(reader: Reader, key: K, subject = ''): void {
    const entry = this.#entryOf(reader, key);
    const topic = `${entry.topic}?${subject}`;
    reader.follow(topic);
    if (entry.doubts.has(topic)) return;
    entry.doubts.set(topic, 0);
    if (entry.reading) this.#advance(entry, entry.reading.at + doubtDelayMs(0));
  }

  /** Runs a change of ours, and then reads again what it may have touched: also a failed one may have. */
  async after<T>(change: Promise<T>, touches: (key: K) => boolean = () => true): Promise<T> {
    try {
      return await change;
    } finally {
      const touched = [...this.#entries.values()].filter(({ key }) => touches(key));
      for (const entry of touched) entry.isOutdated = true;
      if (touched.length > 0) await this.#loadNext();
    }
  }

  #entryOf(reader: Reader, key: K): Entry<K, V> {
    const topic = `${this.#options.name}:${JSON.stringify(key)}`;
    reader.follow(topic);
    const known = this.#entries.get(topic);
    if (known) return known;
    const entry = { key, topic, failures: 0, dueAt: Infinity, isOutdated: false, doubts: new Map() };
    this.#entries.set(topic, entry);
    this.#advance(entry, performance.now());
    return entry;
  }

  #advance(entry: Entry<K, V>, dueAt: number): void {
    entry.dueAt = Math.min(entry.dueAt, dueAt);
    if (this.#audience.signal.aborted || entry.dueAt >= (this.#timer?.at ?? Infinity)) return;
    clearTimeout(this.#timer?.handle);
    const ring = (): void => {
      this.#timer = undefined;
      void this.#loadNext();
    };
    const delayMs = Math.max(entry.dueAt - performance.now(), 0) + gatherMs;
    this.#timer = { handle: setTimeout(ring, delayMs), at: entry.dueAt };
  }

  /** One load at a time, so that an old reply never overwrites a new one. */
  #loadNext(): Promise<void> {
    return (this.#loads = this.#loads.then(async () => {
      const due = this.#takeDue();
      if (due.length > 0) await this.#load(due);
      for (const entry of this.#entries.values()) this.#advance(entry, entry.dueAt);
    }));
  }

  #takeDue(): Entry<K, V>[] {
    const now = performance.now();
    const entries = [...this.#entries.values()];
    // When one has aged, all go along, and so stay in step.
    const isRound = entries.some(
      ({ reading, dueAt, failures }) =>
        dueAt <= now && failures === 0 && reading && reading.at + this.#options.maxAgeMs <= now,
    );
    const due = entries.filter(({ dueAt, isOutdated }) => isRound || isOutdated || dueAt <= now);
    const followed = this.#audience.followed();
    for (const { topic } of due) if (!followed.has(topic)) this.#entries.delete(topic);
    return due.filter(({ topic }) => followed.has(topic));
  }

  async #load(entries: Entry<K, V>[]): Promise<void> {
    const at = performance.now();
    const shared = this.#options.load(entries.map(({ key }) => key));
    const changed = new Set<string>();
    const loadOne = async (entry: Entry<K, V>): Promise<void> => {
      const { reading, error, isOutdated } = entry;
      entry.isOutdated = false;
      try {
        entry.reading = { value: await (await shared)(entry.key), at };
        entry.error = undefined;
        entry.failures = 0;
      } catch (cause) {
        entry.error = asVSphereError(cause);
        entry.failures++;
        const isTooOld = reading && at - reading.at > agesOfGrace * this.#options.maxAgeMs;
        if (isOutdated || isTooOld) entry.reading = undefined;
      }
      const isSame = isDeepStrictEqual(
        reading ? [reading.value] : error?.message,
        entry.reading ? [entry.reading.value] : entry.error?.message,
      );
      if (!isSame) changed.add(entry.topic);
    };
    await Promise.all(entries.map(loadOne));
    const followed = this.#audience.followed();
    for (const entry of entries) entry.dueAt = performance.now() + this.#nextDelayMs(entry, followed);
    this.#audience.wake(changed);
  }

  #nextDelayMs({ doubts, failures }: Entry<K, V>, followed: ReadonlySet<string>): number {
    for (const [topic, count] of doubts) {
      if (followed.has(topic)) doubts.set(topic, count + 1);
      else doubts.delete(topic);
    }
    const counts = failures > 0 ? [failures - 1] : [...doubts.values()];
    return Math.min(this.#options.maxAgeMs, ...counts.map(doubtDelayMs));
  }
}
