import { annotations, conditionTypes, finalizers } from '../../api/names.ts';
import { keyOf } from '../../api/objects.ts';
import { type VSphereCluster, vsphereClusters } from '../../api/v1beta2/vsphere-cluster.ts';
import { providerErrorOf } from '../../pkg/common/errors.ts';
import { isPaused, ownerKey, referenceTo, siblingKey } from '../../pkg/resolve/relations.ts';
import type { AntiAffinity } from '../anti-affinity/controller.ts';
import { fails, vCenterCondition, withReady } from '../runtime/conditions.ts';
import { combined, type Reconciler, type Report } from '../runtime/lifecycle.ts';
import { observe } from '../runtime/observe.ts';
import type { SecretKeeper } from '../runtime/secret-keeper.ts';
import type { Shared } from '../runtime/shared.ts';
import { StretchedClusters } from '../stretched/controller.ts';
import type { Zones } from '../zones/controller.ts';

export interface ClusterDependencies extends Shared {
  zones: Zones;
  antiAffinity: AntiAffinity;
  keeper: SecretKeeper;
  wake: (key: string) => void;
}

export function clusterReconciler(dependencies: ClusterDependencies): Reconciler<VSphereCluster> {
  const { caches, relations, access, zones, antiAffinity, keeper, pool, wake } = dependencies;
  const stretched = new StretchedClusters(dependencies);
  const userId = (key: string): string => `VSphereCluster/${key}`;

  async function connect(cluster: VSphereCluster): Promise<Report<VSphereCluster>> {
    const key = keyOf(cluster);
    const user = { id: userId(key), wake: () => wake(key) };
    const target = await access.targetOf(cluster).catch(providerErrorOf);
    const version = observe(pool, user, target, ({ connection }) => connection.version);
    if (version.kind === 'pending') return {};
    const { failureDomains, condition, isPending } = zones.failureDomainsOf(cluster);
    const zoned = condition ? [condition] : [];
    // The zones are published during an outage too, which is when a cordon is most needed. Some may be on other vCenters.
    if (version.kind === 'failed')
      return {
        conditions: [...withReady(vCenterCondition(version.cause)), ...zoned],
        without: [conditionTypes.failureDomains],
        status: { failureDomains },
        warning: version.cause,
      };
    // Cluster API places the first machine as soon as the cluster is provisioned, so the zones must be known by then.
    const isHeld = isPending && !cluster.status?.initialization?.provisioned;
    return {
      conditions: isHeld
        ? withReady(vCenterCondition(), ...zoned)
        : [...withReady(vCenterCondition()), ...zoned],
      without: [conditionTypes.failureDomains],
      status: {
        vCenterVersion: version.value,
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
      const secretKey = siblingKey(cluster, identityRef?.kind === 'Secret' ? identityRef.name : undefined);
      const secret = caches.secrets.get(secretKey ?? '');
      // A kept Secret is deleted with the cluster, so one that was named by mistake is not taken.
      const isLogin =
        secret &&
        (secret.metadata.finalizers?.includes(finalizers.credentialsSecret) ||
          (await access.holdsLogin(secret)));
      await keeper.keep(referenceTo(vsphereClusters, cluster), isLogin ? secret : undefined);
      const report = await connect(cluster);
      const sites = await stretched.report(cluster);
      return report.conditions ? combined(report, antiAffinity.reportOn(cluster) ?? {}, sites) : report;
    },

    async cleanup(cluster) {
      // The machines need the VSphereCluster, and its Secret, to destroy their VMs.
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

    rest(key) {
      pool.release(userId(key));
      stretched.rest(key);
    },
  };
}
