// The VSphereCluster's condition on surviving the loss of a site.
import type { VSphereCluster } from '../../api/v1beta2/vsphere-cluster.ts';
import type { VSphereVM } from '../../api/v1beta2/vsphere-vm.ts';
import { findCondition } from '../../pkg/kube/conditions.ts';
import { keyOf } from '../../pkg/kube/objects.ts';
import { groupBy } from '../../pkg/placement/group-by.ts';
import { checkStretched } from '../../pkg/placement/stretched/checks.ts';
import type { Facts } from '../../pkg/placement/stretched/facts.ts';
import { NotCached } from '../../pkg/vsphere/inventory/view.ts';
import { isForUsers, type Why } from '../conditions.ts';
import type { Shared } from '../feature.ts';
import type { Report } from '../lifecycle.ts';
import { clusterKeyOf, ownerKey } from '../relations.ts';
import { conditionOf, stretchedCondition } from './condition.ts';
import { membersOf, servingVmId } from './members.ts';
import { observeStretched } from './observe.ts';
import { readWorkloadStorage } from './workload-storage.ts';

interface StorageReading {
  storage?: Facts['storage'];
  /** On the monotonic clock. */
  dueAt: number;
}

const storageMaxAgeMs = 5 * 60_000;
const storageRetryMs = 30_000;

/** What tells vCenters and accounts apart. */
function accessOf({ spec }: VSphereVM): string {
  return JSON.stringify([spec.server, spec.thumbprint, spec.identityName]);
}

export class StretchedClusters {
  readonly #shared: Shared;
  /** Both by the VSphereCluster's key. */
  readonly #users = new Map<string, string[]>();
  readonly #readings = new Map<string, StorageReading>();

  constructor(shared: Shared) {
    this.#shared = shared;
    const { caches, controllers, relations } = shared;
    caches.vms.onChange((next, previous) => {
      const vm = next ?? previous;
      if (vm && servingVmId(next) !== servingVmId(previous))
        controllers.wake('clusters', relations.vsphereClusterOf(clusterKeyOf(vm) ?? ''));
    });
  }

  /** Reads caches only, and wakes the cluster when what it read changes. */
  async report(cluster: VSphereCluster): Promise<Report<VSphereCluster>> {
    const key = keyOf(cluster);
    const owner = ownerKey(cluster, 'Cluster') ?? '';
    const groups = groupBy(this.#shared.relations.vmsOfCluster(owner).filter(servingVmId), accessOf);
    const userOf = (access: string): string => `Stretched/${key}/${access}`;
    this.#keepUsers(
      key,
      groups.map(([access]) => userOf(access)),
    );
    const seen = await Promise.all(
      groups.map(([access, vms]) => this.#observe(cluster, userOf(access), vms)),
    );
    const clusters = seen.flatMap((each) => (Array.isArray(each) ? each : []));
    if (clusters.length === 0) return this.#withoutFacts(cluster, seen);

    const { storage, dueAt } = this.#storageOf(key, owner);
    const condition = conditionOf(checkStretched(clusters.map((facts) => ({ ...facts, storage }))));
    const isComplete = !seen.includes(undefined) && (storage !== undefined || dueAt !== Infinity);
    // Half an answer would make the condition flicker, but the news of a failed site cannot wait.
    if (!isComplete && condition.reason !== 'SiteDown') return {};
    return {
      conditions: [condition],
      warning:
        condition.status === 'False'
          ? { reason: condition.reason, message: condition.message ?? '' }
          : undefined,
      requeueAfterMs: Math.min(Math.max(dueAt - performance.now(), 0), storageMaxAgeMs),
    };
  }

  rest(key: string): void {
    this.#keepUsers(key, []);
    this.#readings.delete(key);
  }

  #keepUsers(key: string, users: string[]): void {
    for (const user of this.#users.get(key) ?? []) if (!users.includes(user)) this.#shared.pool.release(user);
    if (users.length > 0) this.#users.set(key, users);
    else this.#users.delete(key);
  }

  /** Undefined while something is on its way. */
  async #observe(cluster: VSphereCluster, id: string, vms: VSphereVM[]): Promise<Facts[] | Why | undefined> {
    const { access, pool, controllers } = this.#shared;
    const key = keyOf(cluster);
    try {
      const target = await access.targetOf(cluster, vms[0]?.spec).catch((error: unknown) => {
        pool.release(id);
        throw error;
      });
      const { connection, view } = pool.use({ id, wake: () => controllers.wake('clusters', key) }, target);
      if (connection.state.kind === 'failed') return connection.state.error;
      return view && observeStretched(connection, view, membersOf(view, vms));
    } catch (error) {
      if (error instanceof NotCached) return undefined;
      if (isForUsers(error)) return error;
      throw error;
    }
  }

  #withoutFacts(
    cluster: VSphereCluster,
    seen: readonly (Facts[] | Why | undefined)[],
  ): Report<VSphereCluster> {
    if (seen.includes(undefined)) return {};
    const failure = seen.find((each): each is Why => !Array.isArray(each));
    if (failure && findCondition(cluster.status?.conditions, stretchedCondition)) {
      const { reason, message } = failure;
      return { conditions: [{ type: stretchedCondition, status: 'Unknown', reason, message }] };
    }
    this.#readings.delete(keyOf(cluster));
    return { without: [stretchedCondition] };
  }

  /** The last reading, while the next runs in the background. */
  #storageOf(key: string, clusterKey: string): StorageReading {
    const { relations, client, signal, controllers } = this.#shared;
    const cluster = relations.cluster(clusterKey);
    if (!cluster?.status?.initialization?.controlPlaneInitialized)
      return { dueAt: performance.now() + storageMaxAgeMs };
    const reading = this.#readings.get(key) ?? { dueAt: 0 };
    if (reading.dueAt > performance.now()) return reading;
    reading.dueAt = Infinity;
    this.#readings.set(key, reading);
    void readWorkloadStorage(client, cluster.metadata, signal).then((storage) => {
      reading.storage = storage;
      reading.dueAt = performance.now() + ('unread' in storage ? storageRetryMs : storageMaxAgeMs);
      controllers.wake('clusters', key);
    });
    return reading;
  }
}
