import { annotations, conditionTypes, finalizers, noInstanceUuid } from '../../api/names.ts';
import { keyOf } from '../../api/objects.ts';
import type { VSphereVM } from '../../api/v1beta2/vsphere-vm.ts';
import { type Cause, providerErrorOf } from '../../pkg/common/errors.ts';
import type { Logger } from '../../pkg/common/log.ts';
import type { WantedCondition } from '../../pkg/kube/conditions.ts';
import type { ReconcileContext } from '../../pkg/kube/runtime/controller.ts';
import { type Access, vmTargetOf } from '../../pkg/resolve/credentials/access.ts';
import { clusterKeyOf, isPaused, type Relations } from '../../pkg/resolve/relations.ts';
import { claimOf, isAbandoned, wasNeverCloned } from '../../pkg/resolve/vm/claim.ts';
import type { ConnectionPool } from '../../pkg/vsphere/connection/pool.ts';
import type { AntiAffinity } from '../anti-affinity/controller.ts';
import type { Reconciler } from '../runtime/lifecycle.ts';
import { notReadyFrom, observe } from '../runtime/observe.ts';
import { settleMs } from './clone-tracker.ts';
import type { CloningDependencies } from './cloning.ts';
import { Deletion, type DeletionDependencies } from './deletion.ts';
import { unseen, withoutStaleDrift } from './drift.ts';
import { orAbandon } from './holds.ts';
import { Memo } from './memo.ts';
import { link } from './record.ts';
import type { Run } from './run.ts';
import { provision } from './state.ts';
import { blocked, type VmReport, waitingWithoutLogin, withoutVCenter } from './status.ts';
import { leaveTaskOnQuestion } from './vm-task.ts';

export interface VmDependencies extends CloningDependencies, DeletionDependencies {
  relations: Relations;
  access: Access;
  antiAffinity: AntiAffinity;
  pool: ConnectionPool;
  wake: (key: string) => void;
}

/** A run does not wait for vCenter. Whatever needs it runs as an operation, whose end brings the next run. */
export class VmReconciler implements Reconciler<VSphereVM> {
  readonly finalizer = finalizers.vm;
  readonly whilePaused: (object: VSphereVM) => WantedCondition[] = unseen;
  readonly #with: VmDependencies;
  readonly #memos = new Map<string, Memo>();
  readonly #deletions = new WeakMap<Memo, Deletion>();
  /** The UIDs of the VSphereVMs that existed before this process took over, for which another may have sent a clone. */
  readonly #inherited: Set<string | undefined>;

  /** The caches must be synced. */
  constructor(dependencies: VmDependencies) {
    this.#with = dependencies;
    this.#inherited = new Set(dependencies.caches.vms.list().map(({ metadata }) => metadata.uid));
  }

  standing(object: VSphereVM): 'active' | 'paused' | 'ignored' {
    const clusterKey = clusterKeyOf(object);
    const cluster = this.#with.relations.cluster(clusterKey);
    if (isPaused(object, cluster)) return 'paused';
    // The Cluster may be on its way, and paused: that is how `clusterctl move` brings them.
    return clusterKey && !cluster ? 'ignored' : 'active';
  }

  async apply(object: VSphereVM, { log }: ReconcileContext): Promise<VmReport> {
    const found = await this.#connected(object, log, (run) => provision(this.#with, run));
    const report = withoutStaleDrift(object, found);
    const { conditions, without = [] } = report;
    return conditions
      ? {
          ...report,
          conditions: [...conditions, ...this.#with.ipClaims.conditionsOf(object)],
          without: [...without, conditionTypes.ipClaims],
        }
      : report;
  }

  async cleanup(object: VSphereVM, { log }: ReconcileContext): Promise<VmReport | 'done'> {
    const report = await this.#remove(object, log);
    return report === 'done' ? report : withoutStaleDrift(object, report);
  }

  async #remove(object: VSphereVM, log: Logger): Promise<VmReport | 'done'> {
    const { ipClaims, relations, events } = this.#with;
    const memo = this.#memoOf(object, log);
    const deletion = this.#deletions.get(memo) ?? new Deletion();
    this.#deletions.set(memo, deletion);
    if (wasNeverCloned(object) || deletion.isGone) {
      const obstacle = await ipClaims.releaseAll(object);
      return obstacle ? waitingWithoutLogin(obstacle) : 'done';
    }
    if (!isAbandoned(object)) return this.#connected(object, log, (run) => deletion.step(this.#with, run));

    const obstacle = await ipClaims.leaveAll(object, memo.clone.completing(claimOf(object, relations)));
    if (obstacle) return waitingWithoutLogin(obstacle);
    const message =
      'The VM is left as it is, and keeps its addresses until it is gone: `capv-ts orphans list` shows it';
    events.record(object, { type: 'Warning', reason: 'VMAbandoned', message });
    return 'done';
  }

  rest(key: string): void {
    this.#memos.get(key)?.cancel();
    if (!this.#with.caches.vms.get(key)) this.#memos.delete(key);
    this.#with.pool.release(`VSphereVM/${key}`);
  }

  #memoOf(object: VSphereVM, log: Logger): Memo {
    const key = keyOf(object);
    const { uid } = object.metadata;
    const known = this.#memos.get(key);
    if (known && known.uid === uid) return known;
    known?.cancel();
    // A status on first sight is another manager's work, as after a change of --watch-filter label.
    const hasPast = this.#inherited.delete(uid) || object.status !== undefined;
    const memo = new Memo({
      uid,
      log,
      mayHaveCloned: hasPast && !wasNeverCloned(object),
      wake: () => this.#with.wake(key),
    });
    this.#memos.set(key, memo);
    return memo;
  }

  /** Records that no clone was sent, so that a hand-written VSphereVM can be deleted while vCenter is out of reach. */
  async #noteNeverCloned(object: VSphereVM, { clone }: Memo): Promise<void> {
    if (clone.isInherited || object.spec.biosUUID || object.metadata.annotations?.[annotations.instanceUuid])
      return;
    await this.#with.writer.update(object, {
      metadata: { annotations: { [annotations.instanceUuid]: noInstanceUuid } },
    });
  }

  async #connected(
    object: VSphereVM,
    log: Logger,
    act: (run: Run) => VmReport | Promise<VmReport>,
  ): Promise<VmReport> {
    const { pool, relations, antiAffinity, wake } = this.#with;
    const key = keyOf(object);
    const memo = this.#memoOf(object, log);
    const withWaysOn = (why: Cause): Cause =>
      object.metadata.deletionTimestamp ? orAbandon(object, why) : why;
    const target = await vmTargetOf(this.#with, object, object.spec).catch(providerErrorOf);
    const seen = observe(
      pool,
      { id: `VSphereVM/${key}`, wake: () => wake(key) },
      target,
      (vcenter) => vcenter,
    );
    if (seen.kind !== 'ready') {
      // What was decided from a cache that has since been lost is decided again.
      if ('reason' in target) memo.cancel();
      else memo.operations.cancel();
      if (seen.kind === 'pending') return {};
      await this.#noteNeverCloned(object, memo);
      return withoutVCenter(object, withWaysOn(seen.cause));
    }
    const { connection, view } = seen.value;
    leaveTaskOnQuestion(memo, view);
    if (memo.operations.isRunning) return { conditions: memo.lastConditions };

    const [claim, hasNode] = [claimOf(object, relations), relations.hasNode(object)];
    const isSelfManaged = object.metadata.namespace === relations.trust.selfManagedNamespace;
    const endpoint = relations.cluster(clusterKeyOf(object))?.spec?.controlPlaneEndpoint?.host;
    const run = {
      object,
      claim,
      hasNode,
      isSelfManaged,
      endpoint,
      antiAffinity,
      memo,
      connection,
      view,
      log,
    };
    try {
      if (await link(this.#with, run)) {
        // What was known of the original says nothing about its copy.
        memo.cancel();
        this.#memos.delete(key);
        return {
          conditions: [],
          without: [conditionTypes.softPowerOff, conditionTypes.tags, conditionTypes.attributes],
        };
      }
      const report = await memo.operations.decide(async () => act(run));
      memo.lastConditions = report.conditions;
      return report;
    } catch (error) {
      const stop = notReadyFrom(error);
      if (stop.kind === 'pending') return { requeueAfterMs: settleMs };
      memo.operations.cancel();
      view.followTree();
      return blocked(withWaysOn(stop.cause));
    }
  }
}
