const firstDoubtMs = 2000;
const maxDoubtMs = 60_000;

/** How long a value lasts that follows so many others that did not help. */
export function doubtDelayMs(doubts: number): number {
  return Math.min(firstDoubtMs * 2 ** doubts, maxDoubtMs);
}

/** What vCenter cannot stream: read when somebody needs it, and then shared, as is a failure to read it. */
export class SlowCache<T> {
  readonly #load: () => Promise<T>;
  readonly #maxAgeMs: number;
  readonly #now: () => number;
  #entry: { value: Promise<T>; loadedAt: number; lastsMs: number; doubted: Set<string> } | undefined;
  /** For each subject, how many values in a row have not helped. */
  readonly #doubts = new Map<string, number>();

  constructor(load: () => Promise<T>, maxAgeMs: number, now = (): number => performance.now()) {
    this.#load = load;
    this.#maxAgeMs = maxAgeMs;
    this.#now = now;
  }

  get(): Promise<T> {
    const known = this.#entry;
    if (known && this.#now() < known.loadedAt + known.lastsMs) return known.value;
    if (known?.doubted.size === 0) this.#doubts.clear();
    const entry = {
      value: this.#load(),
      loadedAt: Infinity,
      lastsMs: this.#maxAgeMs,
      doubted: new Set<string>(),
    };
    this.#entry = entry;
    entry.value.then(
      () => (entry.loadedAt = this.#now()),
      () => {
        entry.loadedAt = this.#now();
        this.doubt('');
      },
    );
    return entry.value;
  }

  /**
   * For a reader whom the value did not help: it is read again soon, and less soon each time.
   * Subjects are counted apart, so that a mistake of long standing does not slow the cure of a new one.
   */
  doubt(subject: string): void {
    const entry = this.#entry;
    if (!entry || entry.doubted.has(subject)) return;
    entry.doubted.add(subject);
    const doubts = this.#doubts.get(subject) ?? 0;
    this.#doubts.set(subject, doubts + 1);
    entry.lastsMs = Math.min(doubtDelayMs(doubts), entry.lastsMs);
  }
}
