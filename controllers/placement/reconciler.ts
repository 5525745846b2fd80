// A VSpherePlacement's finalizer, owner and status. Other controllers do what it asks for.
import { isDeepStrictEqual } from 'node:util';
import { clusters } from '../../api/external/cluster-api.ts';
import { conditionTypes, finalizers } from '../../api/names.ts';
import type { VSpherePlacement } from '../../api/v1beta2/vsphere-placement.ts';
import { isPaused, referenceTo, siblingKey } from '../../pkg/resolve/relations.ts';
import type { AntiAffinity } from '../anti-affinity/controller.ts';
import { standsAlone } from '../anti-affinity/owners.ts';
import { fails } from '../runtime/conditions.ts';
import { combined, type Reconciler } from '../runtime/lifecycle.ts';
import type { Shared } from '../runtime/shared.ts';
import type { Placer } from './placer.ts';
import { partTypes, withMachines, withoutMachines } from './status.ts';

export interface PlacementDependencies extends Shared {
  antiAffinity: AntiAffinity;
  placer: Placer;
}

export function placementReconciler(dependencies: PlacementDependencies): Reconciler<VSpherePlacement> {
  const { caches, relations, antiAffinity, placer, writerOf } = dependencies;
  const writer = writerOf(caches.placements);
  const clusterOf = (placement: VSpherePlacement): ReturnType<typeof relations.cluster> =>
    relations.cluster(siblingKey(placement, placement.spec.clusterName));

  return {
    finalizer: finalizers.placement,

    standing: (placement) => (isPaused(placement, clusterOf(placement)) ? 'paused' : 'active'),

    async apply(placement) {
      const cluster = clusterOf(placement);
      const isBound = !standsAlone(placement);
      // Even a placement for the local Machine API needs a Cluster if it chooses zones.
      if (!cluster && (isBound || !placer.reportOf(placement))) {
        const message = `there is no Cluster ${placement.spec.clusterName} in this namespace: create it, or make a placement with the right spec.clusterName`;
        return {
          conditions: [fails(conditionTypes.ready, { reason: 'ClusterNotFound', message })],
          without: partTypes,
        };
      }
      // The Cluster owns the placement, so that the two are moved and deleted together.
      const { ownerReferences = [] } = placement.metadata;
      const others = ownerReferences.filter(({ kind }) => kind !== clusters.kind);
      const owners = cluster && isBound ? [...others, referenceTo(clusters, cluster)] : others;
      const uidsOf = (references: typeof owners): Set<string> => new Set(references.map(({ uid }) => uid));
      if (!isDeepStrictEqual(uidsOf(owners), uidsOf(ownerReferences)))
        await writer.update(placement, { metadata: { ownerReferences: owners } });
      const apart = antiAffinity.reportOn(placement);
      const zoned = placer.reportOf(placement);
      const report = combined<VSpherePlacement>(apart ?? {}, zoned ?? {});
      const { mode, machineAPI } = placement.spec.antiAffinity ?? {};
      // Machine API's Machines show only as members of groups, and mode None makes no group.
      const hasMachines =
        placer.matchesAnyMachine(placement) ||
        apart?.status.antiAffinity?.groups.some(({ memberCount }) => memberCount > 0) === true ||
        (machineAPI !== undefined && (!apart || mode === 'None'));
      const parts = report.conditions ?? [];
      const conditions = hasMachines ? withMachines(placement, parts) : withoutMachines(placement, parts);
      // Ready is left as it is until anti-affinity and the choice of zones have both reported.
      const isComplete = apart !== undefined && zoned !== undefined;
      return {
        ...report,
        conditions: conditions.filter(({ type }) => isComplete || type !== conditionTypes.ready),
      };
    },

    async cleanup(placement) {
      const held = antiAffinity.holdsBack(placement);
      return held ? { conditions: [fails(conditionTypes.ready, held)] } : 'done';
    },
  };
}
