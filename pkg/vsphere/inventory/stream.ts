import { setTimeout as sleep } from 'node:timers/promises';
import type { Login } from '../session.ts';
import type { Ref } from '../soap/schema.ts';
import type { PropertyFilterSpec, UpdateSet } from '../soap/types.generated.ts';
import {
  contentsFilter,
  datacentersFilter,
  detailsFilter,
  kindsInDatacenter,
  tasksFilter,
} from './filters.ts';
import { Store } from './store.ts';

/** Short enough to keep the session, and idle timers on the way, from running out. */
const longPollSeconds = 90;
const longPollGraceMs = 30_000;
/** Changes and additions are gathered for this long, so that a burst of machines shares its calls. */
const batchMs = 200;
const maxObjectUpdates = 500;
const cleanUpTimeoutMs = 5000;

/** One PropertyCollector feeding one store. After any failure it is discarded, and a new one starts from nothing. */
export class Stream {
  readonly store = new Store();
  readonly #login: Login;
  readonly #failure = new AbortController();
  readonly #views: Ref[] = [];
  #collector: Ref | undefined;
  #details: { view: Ref; filter: Ref } | undefined;
  /** Filters being made: their first update can overtake the reply that names them. */
  #creating: Promise<unknown> = Promise.resolve();
  readonly #datacenterFilters = new Map<string, Ref | undefined>();
  readonly #reported = new Set<string>();
  readonly #tracked = new Set<string>();
  #toTrack: Ref[] = [];

  constructor(login: Login) {
    this.#login = login;
  }

  /** Runs until it fails or is stopped. `onChange` sees only whole updates; its first call means "synced". */
  async run(stop: AbortSignal, onChange: (topics: ReadonlySet<string>) => void): Promise<never> {
    const { signal } = this.#failure;
    const onStop = (): void => this.#failure.abort(stop.reason);
    stop.throwIfAborted();
    stop.addEventListener('abort', onStop);
    try {
      const collector = await this.#open();
      let version = '';
      // An account that sees nothing gets no first update, so the first call must not wait for one.
      for (let waitSeconds = 0; ; waitSeconds = longPollSeconds) {
        const updates = await this.#nextUpdates(collector, version, waitSeconds);
        version = updates.at(-1)?.version ?? version;
        await this.#creating;
        onChange(this.#apply(updates));
        await sleep(batchMs, undefined, { signal });
      }
    } catch (error) {
      // The first failure is the cause; the others are calls that it cancelled.
      this.#failure.abort(error);
      throw signal.reason;
    } finally {
      stop.removeEventListener('abort', onStop);
    }
  }

  /** Frees the collector and the views of a session that lives on. */
  async dispose(): Promise<void> {
    const { call } = this.#login;
    const options = { timeoutMs: cleanUpTimeoutMs };
    if (this.#collector) await call('DestroyPropertyCollector', { _this: this.#collector }, options);
    await Promise.all(this.#views.map((view) => call('DestroyView', { _this: view }, options)));
  }

  /** Whether the store has the datacenter's contents. The first call asks for them. */
  watchDatacenter(datacenter: Ref): boolean {
    if (!this.#datacenterFilters.has(datacenter.value)) {
      this.#datacenterFilters.set(datacenter.value, undefined);
      const creating = this.#addDatacenter(datacenter).catch((error: unknown) => this.#failure.abort(error));
      this.#creating = Promise.all([this.#creating, creating]);
    }
    const filter = this.#datacenterFilters.get(datacenter.value);
    return filter !== undefined && this.#reported.has(filter.value);
  }

  /** Whether the store has the details of a VM or snapshot. The first call asks for them. */
  watchDetails(ref: Ref): boolean {
    if (!this.#tracked.has(ref.value)) {
      this.#tracked.add(ref.value);
      if (this.#toTrack.push(ref) === 1)
        this.#trackSoon().catch((error: unknown) => this.#failure.abort(error));
    }
    return this.#details !== undefined && this.store.isIn(this.#details.filter, ref.value);
  }

  async #open(): Promise<Ref> {
    const { call, service } = this.#login;
    const { signal } = this.#failure;
    this.#collector = await call('CreatePropertyCollector', { _this: service.propertyCollector }, { signal });
    await this.#addFilter(tasksFilter(service.taskManager));
    await this.#addFilter(datacentersFilter(await this.#containerView(service.rootFolder, ['Datacenter'])));
    const view = await call('CreateListView', { _this: service.viewManager }, { signal });
    this.#views.push(view);
    this.#details = { view, filter: await this.#addFilter(detailsFilter(view)) };
    return this.#collector;
  }

  /** A truncated set shows a state that never existed, so it is held back until its last part is here. */
  async #nextUpdates(collector: Ref, since: string, waitSeconds: number): Promise<UpdateSet[]> {
    const parts: UpdateSet[] = [];
    for (;;) {
      const version = parts.at(-1)?.version ?? since;
      const maxWaitSeconds = parts.length > 0 ? 0 : waitSeconds;
      const part = await this.#login.call(
        'WaitForUpdatesEx',
        { _this: collector, version, options: { maxWaitSeconds, maxObjectUpdates } },
        { signal: this.#failure.signal, timeoutMs: longPollSeconds * 1000 + longPollGraceMs },
      );
      if (part) parts.push(part);
      if (!part?.truncated) return parts;
    }
  }

  #apply(updates: readonly UpdateSet[]): Set<string> {
    const changed = new Set<string>();
    for (const { filter, objectSet = [] } of updates.flatMap((update) => update.filterSet ?? [])) {
      this.#reported.add(filter.value);
      for (const update of objectSet) {
        this.store.apply(filter, update, changed);
        if (update.kind === 'leave' && filter.value === this.#details?.filter.value) {
          this.#tracked.delete(update.obj.value);
        }
      }
    }
    return changed;
  }

  async #containerView(container: Ref, type: string[]): Promise<Ref> {
    const { call, service } = this.#login;
    const parameters = { _this: service.viewManager, container, type, recursive: true };
    const view = await call('CreateContainerView', parameters, { signal: this.#failure.signal });
    this.#views.push(view);
    return view;
  }

  #addFilter(spec: PropertyFilterSpec): Promise<Ref> {
    if (!this.#collector) throw new Error('the stream is not open');
    const parameters = { _this: this.#collector, spec, partialUpdates: false };
    return this.#login.call('CreateFilter', parameters, { signal: this.#failure.signal });
  }

  async #addDatacenter(datacenter: Ref): Promise<void> {
    const view = await this.#containerView(datacenter, kindsInDatacenter);
    this.#datacenterFilters.set(
      datacenter.value,
      await this.#addFilter(contentsFilter(view, this.#login.version)),
    );
  }

  async #trackSoon(): Promise<void> {
    const { signal } = this.#failure;
    await sleep(batchMs, undefined, { signal });
    if (!this.#details) throw new Error('the stream is not open');
    const add = this.#toTrack;
    this.#toTrack = [];
    const unresolved = await this.#login.call(
      'ModifyListView',
      { _this: this.#details.view, add },
      { signal },
    );
    for (const ref of unresolved) this.#tracked.delete(ref.value);
  }
}
