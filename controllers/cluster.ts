import { annotations, finalizers } from '../api/names.ts';
import { type VSphereCluster, vsphereClusters } from '../api/v1beta2/vsphere-cluster.ts';
import { keyOf } from '../pkg/kube/objects.ts';
import type { ConnectionPool } from '../pkg/vsphere/pool.ts';
import type { Access } from './access.ts';
import type { AntiAffinity } from './anti-affinity/feature.ts';
import type { Caches } from './caches.ts';
import { conditionTypes, fails, isForUsers, vCenterCondition, type Why, withReady } from './conditions.ts';
import { combined, type Reconciler, type Report } from './lifecycle.ts';
import { besides, isPaused, ownerKey, referenceTo, type Relations } from './relations.ts';
import type { SecretKeeper } from './secret-keeper.ts';
import type { Zones } from './zones/feature.ts';

export interface ClusterDependencies {
  caches: Caches;
  relations: Relations;
  access: Access;
  zones: Zones;
  antiAffinity: AntiAffinity;
  keeper: SecretKeeper;
  pool: ConnectionPool;
  wake: (key: string) => void;
}

function unavailable(why: Why): Report<VSphereCluster> {
  return { conditions: withReady(vCenterCondition(why)), warning: why };
}

export function clusterReconciler(dependencies: ClusterDependencies): Reconciler<VSphereCluster> {
  const { caches, relations, access, zones, antiAffinity, keeper, pool, wake } = dependencies;
  const userId = (key: string): string => `VSphereCluster/${key}`;

  async function connect(cluster: VSphereCluster): Promise<Report<VSphereCluster>> {
    const key = keyOf(cluster);
    const { state } = pool.use(
      { id: userId(key), wake: () => wake(key) },
      await access.targetOf(cluster),
    ).connection;
    if (state.kind === 'connecting') return {};
    if (state.kind === 'failed') return unavailable(state.error);
    const { failureDomains, condition, isPending } = zones.failureDomainsOf(cluster);
    const zoned = condition ? [condition] : [];
    // Cluster API places the first machine as soon as the cluster is provisioned, so the zones must be known by then.
    const isHeld = isPending && !cluster.status?.initialization?.provisioned;
    return {
      conditions: isHeld
        ? withReady(vCenterCondition(), ...zoned)
        : [...withReady(vCenterCondition()), ...zoned],
      without: [conditionTypes.failureDomains],
      status: {
        vCenterVersion: state.version,
        failureDomains,
        ...(!isHeld && { initialization: { provisioned: true } }),
      },
    };
  }

  return {
    finalizer: finalizers.cluster,

    standing(cluster) {
      const owner = relations.cluster(ownerKey(cluster, 'Cluster'));
      if (!owner || cluster.metadata.annotations?.[annotations.managedBy] !== undefined) return 'ignored';
      return isPaused(cluster, owner) ? 'paused' : 'active';
    },

    async apply(cluster) {
      const { identityRef } = cluster.spec;
      const secretKey = besides(cluster, identityRef?.kind === 'Secret' ? identityRef.name : undefined);
      await keeper.keep(referenceTo(vsphereClusters, cluster), caches.secrets.get(secretKey ?? ''));
      try {
        const report = await connect(cluster);
        return report.conditions ? combined(report, antiAffinity.reportOn(cluster) ?? {}) : report;
      } catch (error) {
        if (!isForUsers(error)) throw error;
        pool.release(userId(keyOf(cluster)));
        return unavailable(error);
      }
    },

    async cleanup(cluster) {
      // They need this object, and its Secret, to destroy their VMs.
      const owner = ownerKey(cluster, 'Cluster') ?? '';
      if (relations.machinesOfCluster(owner).length > 0 || relations.vmsOfCluster(owner).length > 0) {
        const message = "Waiting for the cluster's VSphereMachines and VSphereVMs to be deleted";
        return { conditions: [fails(conditionTypes.ready, { reason: 'Deleting', message })] };
      }
      const held = antiAffinity.holdsBack(cluster);
      if (held) return { conditions: [fails(conditionTypes.ready, held)] };
      await keeper.release(referenceTo(vsphereClusters, cluster));
      return 'done';
    },

    rest: (key) => pool.release(userId(key)),
  };
}
