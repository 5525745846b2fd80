// Reports on the VSphereCluster whether the cluster would survive the loss of a site.
import { keyOf } from '../../api/objects.ts';
import type { VSphereCluster } from '../../api/v1beta2/vsphere-cluster.ts';
import type { VSphereVM } from '../../api/v1beta2/vsphere-vm.ts';
import { clock } from '../../pkg/common/clock.ts';
import { groupBy } from '../../pkg/common/collections.ts';
import { providerErrorOf } from '../../pkg/common/errors.ts';
import { findCondition } from '../../pkg/kube/conditions.ts';
import { checkStretched } from '../../pkg/placement/stretched/checks.ts';
import type { Facts } from '../../pkg/placement/stretched/facts.ts';
import { clusterKeyOf, ownerKey } from '../../pkg/resolve/relations.ts';
import { observeStretched, servingVmId, stretchedNodesOf } from '../../pkg/resolve/stretched/facts.ts';
import { readWorkloadStorage } from '../../pkg/resolve/stretched/workload-storage.ts';
import type { Report } from '../runtime/lifecycle.ts';
import { observe, type Observed, pending } from '../runtime/observe.ts';
import type { Shared } from '../runtime/shared.ts';
import { conditionOf, stretchedCondition } from './status.ts';

interface StorageReading {
  storage?: Facts['storage'];
  /** When to read again, on the monotonic clock. */
  dueAt: number;
}

const storageMaxAgeMs = 5 * 60_000;
const storageRetryMs = 30_000;

/** VMs that agree in this share a vCenter and an account. */
function accessOf({ spec }: VSphereVM): string {
  return JSON.stringify([spec.server, spec.thumbprint, spec.identityName]);
}

export class StretchedClusters {
  readonly #shared: Shared;
  /** Both maps are keyed by the VSphereCluster's key. */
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
    const clusters = seen.flatMap((each) => (each.kind === 'ready' ? each.value : []));
    if (clusters.length === 0) return this.#withoutFacts(cluster, seen);
    const failure = seen.find((each) => each.kind === 'failed')?.cause;

    const { storage, dueAt } = this.#storageOf(key, owner);
    const condition = conditionOf(checkStretched(clusters.map((facts) => ({ ...facts, storage }))), failure);
    const isComplete = !seen.includes(pending) && (storage !== undefined || dueAt !== Infinity);
    // Half an answer would make the condition flicker, but the news of a failed site cannot wait.
    if (!isComplete && condition.reason !== 'SiteDown') return {};
    return {
      conditions: [condition],
      warning:
        condition.status === 'False'
          ? { reason: condition.reason, message: condition.message ?? '' }
          : undefined,
      requeueAfterMs: Math.min(Math.max(dueAt - clock.monotonicMs(), 0), storageMaxAgeMs),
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

  async #observe(cluster: VSphereCluster, id: string, vms: VSphereVM[]): Promise<Observed<Facts[]>> {
    const { access, pool, controllers } = this.#shared;
    const key = keyOf(cluster);
    const target = await access.targetOf(cluster, vms[0]?.spec).catch(providerErrorOf);
    return observe(
      pool,
      { id, wake: () => controllers.wake('clusters', key) },
      target,
      ({ connection, view }) => observeStretched(connection, view, stretchedNodesOf(view, vms)),
    );
  }

  #withoutFacts(cluster: VSphereCluster, seen: readonly Observed<Facts[]>[]): Report<VSphereCluster> {
    if (seen.includes(pending)) return {};
    const failure = seen.find((each) => each.kind === 'failed')?.cause;
    if (failure && findCondition(cluster.status?.conditions, stretchedCondition)) {
      const { reason, message } = failure;
      return { conditions: [{ type: stretchedCondition, status: 'Unknown', reason, message }] };
    }
    this.#readings.delete(keyOf(cluster));
    return { without: [stretchedCondition] };
  }

  /** Gives the last reading of the workload cluster's storage, while the next one runs in the background. */
  #storageOf(key: string, clusterKey: string): StorageReading {
    const { relations, client, signal, controllers } = this.#shared;
    const cluster = relations.cluster(clusterKey);
    if (!cluster?.status?.initialization?.controlPlaneInitialized)
      return { dueAt: clock.monotonicMs() + storageMaxAgeMs };
    const reading = this.#readings.get(key) ?? { dueAt: 0 };
    if (reading.dueAt > clock.monotonicMs()) return reading;
    reading.dueAt = Infinity;
    this.#readings.set(key, reading);
    void readWorkloadStorage(client, cluster.metadata, signal).then((storage) => {
      reading.storage = storage;
      reading.dueAt = clock.monotonicMs() + ('unread' in storage ? storageRetryMs : storageMaxAgeMs);
      controllers.wake('clusters', key);
    });
    return reading;
  }
}
