// The metrics of the objects that the leader has in its caches. A standby has none.
import { conditionTypes } from '../../api/names.ts';
import { scrapedGauge } from '../../pkg/common/metrics.ts';
import { findCondition } from '../../pkg/kube/conditions.ts';
import { isInShard } from '../../pkg/resolve/relations.ts';
import { registerMachineMetrics } from '../machine/metrics.ts';
import type { Shared } from '../runtime/shared.ts';

export function registerObjectMetrics({
  registry,
  caches,
  watchFilter,
}: Pick<Shared, 'registry' | 'caches' | 'watchFilter'>): void {
  registerMachineMetrics(registry, caches.vsphereMachines, watchFilter);
  scrapedGauge(
    registry,
    'capv_zone_ready',
    'Whether a VSphereDeploymentZone is ready.',
    ['zone'],
    (gauge) => {
      for (const { metadata, status } of caches.zones.list().filter((zone) => isInShard(zone, watchFilter))) {
        const isReady = findCondition(status?.conditions, conditionTypes.ready)?.status === 'True';
        gauge.set({ zone: metadata.name }, Number(isReady));
      }
    },
  );
}
