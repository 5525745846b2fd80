// What all kinds share: sharding, pause, the finalizer, and one status write at the end of a run.
import { conditionTypes } from '../../api/names.ts';
import type { KubeObject } from '../../api/objects.ts';
import { clock } from '../../pkg/common/clock.ts';
import type { Cause } from '../../pkg/common/errors.ts';
import {
  type Condition,
  findCondition,
  mergeConditions,
  type WantedCondition,
} from '../../pkg/kube/conditions.ts';
import { isNotFound } from '../../pkg/kube/errors.ts';
import { mergePatchBetween } from '../../pkg/kube/merge-patch.ts';
import type { Cache } from '../../pkg/kube/runtime/cache.ts';
import type { ReconcileContext, ReconcileResult } from '../../pkg/kube/runtime/controller.ts';
import type { EventRecorder } from '../../pkg/kube/runtime/events.ts';
import type { Writer } from '../../pkg/kube/runtime/writer.ts';
import { isInShard } from '../../pkg/resolve/relations.ts';
import { fails, holds } from './conditions.ts';
import { type DeprecatedStatus, deprecatedStatus } from './deprecated-status.ts';

export interface Reconciled extends KubeObject {
  status?: { conditions?: Condition[]; deprecated?: DeprecatedStatus };
}

/** What a run found. Without conditions there is no news, and the status stays. */
export interface Report<T extends Reconciled> {
  conditions?: WantedCondition[];
  /** The types of conditions that no longer apply. */
  without?: readonly string[];
  /** Fields left out stay; undefined ones are removed. */
  status?: T['status'];
  /** The warning becomes an event if the status changes with it. */
  warning?: Cause;
  requeueAfterMs?: number;
}

/** Joins the reports of several concerns. The first warning and the earliest requeue count. */
export function combined<T extends Reconciled>(...reports: Report<T>[]): Report<T> {
  const delays = reports.flatMap(({ requeueAfterMs }) => requeueAfterMs ?? []);
  return {
    conditions: reports.flatMap(({ conditions = [] }) => conditions),
    without: reports.flatMap(({ without = [] }) => without),
    status: Object.assign({}, ...reports.map(({ status }) => status)) as T['status'],
    warning: reports.find(({ warning }) => warning)?.warning,
    requeueAfterMs: delays.length > 0 ? Math.min(...delays) : undefined,
  };
}

export interface Reconciler<T extends Reconciled> {
  finalizer: string;
  /** An ignored object gets no write, but for the removal of a finalizer that it already has. */
  standing(object: T): 'active' | 'paused' | 'ignored';
  apply(object: T, context: ReconcileContext): Promise<Report<T>>;
  cleanup(object: T, context: ReconcileContext): Promise<Report<T> | 'done'>;
  /** The conditions that a pause changes besides Paused, because nothing keeps them true meanwhile. */
  whilePaused?(object: T): WantedCondition[];
  /** Lets go of what is held for an object that is gone, or is not being worked on. */
  rest?(key: string): void;
}

export interface LifecycleOptions<T extends Reconciled> {
  cache: Cache<T>;
  writer: Writer<T>;
  events: EventRecorder;
  watchFilter?: string;
  /** Whether the kind is also served as v1beta1, whose conditions have another form. */
  hasOldForm: boolean;
}

export class Lifecycle<T extends Reconciled> {
  readonly #reconciler: Reconciler<T>;
  readonly #options: LifecycleOptions<T>;

  constructor(reconciler: Reconciler<T>, options: LifecycleOptions<T>) {
    this.#reconciler = reconciler;
    this.#options = options;
  }

  async reconcile(key: string, context: ReconcileContext): Promise<ReconcileResult> {
    try {
      return await this.#run(key, context);
    } catch (error) {
      // The object was deleted during the run, and the cache is about to show that.
      if (isNotFound(error)) return { requeueAfterMs: 1000 };
      throw error;
    }
  }

  async #run(key: string, context: ReconcileContext): Promise<ReconcileResult> {
    const { cache, writer } = this.#options;
    const { finalizer } = this.#reconciler;
    let object = cache.get(key);
    const standing = object && this.#standingOf(object);
    if (!object || standing !== 'active') {
      this.#reconciler.rest?.(key);
      if (object && standing === 'paused') {
        const others = this.#reconciler.whilePaused?.(object) ?? [];
        await this.#publish(
          object,
          { conditions: [holds(conditionTypes.paused, 'Paused'), ...others] },
          context,
        );
      }
      return {};
    }

    const { deletionTimestamp, uid } = object.metadata;
    object = await writer.addFinalizer(object, finalizer);
    const report = await (deletionTimestamp
      ? this.#reconciler.cleanup(object, context)
      : this.#reconciler.apply(object, context));
    if (report === 'done') {
      await writer.removeFinalizer(object, finalizer);
      context.log.info('cleaned up');
      return {};
    }

    // The run may have written to the object itself.
    const latest = cache.get(key);
    if (latest && latest.metadata.uid === uid && report.conditions) {
      const notPaused = fails(conditionTypes.paused, { reason: 'NotPaused', message: '' });
      await this.#publish(latest, { ...report, conditions: [...report.conditions, notPaused] }, context);
    }
    return { requeueAfterMs: report.requeueAfterMs };
  }

  #standingOf(object: T): ReturnType<Reconciler<T>['standing']> {
    const { watchFilter } = this.#options;
    const { deletionTimestamp, finalizers } = object.metadata;
    if (!isInShard(object, watchFilter)) return 'ignored';
    const standing = this.#reconciler.standing(object);
    if (!deletionTimestamp) return standing;
    if (!finalizers?.includes(this.#reconciler.finalizer)) return 'ignored';
    return standing === 'paused' ? 'paused' : 'active';
  }

  async #publish(
    object: T,
    { conditions = [], without = [], status, warning }: Report<T>,
    { log }: ReconcileContext,
  ): Promise<void> {
    const before = object.status ?? {};
    const kept = before.conditions?.filter(
      ({ type }) => !without.includes(type) || findCondition(conditions, type),
    );
    const merged = mergeConditions(kept, conditions, object.metadata.generation, clock.date());
    const deprecated = this.#options.hasOldForm ? deprecatedStatus(merged, before.deprecated) : undefined;
    const patch = mergePatchBetween(before, { ...before, ...status, conditions: merged, deprecated });
    if (!patch) return;
    await this.#options.writer.setStatus(object, patch);
    if (!warning) return;
    const { reason, message } = warning;
    log.warn('cannot go on', { reason, detail: message });
    this.#options.events.record(object, { type: 'Warning', reason, message });
  }
}
