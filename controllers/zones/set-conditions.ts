// Tells a MachineSet or MachineDeployment that its failure domain is unknown, not ready or cordoned.
import { isDeepStrictEqual } from 'node:util';
import type { MachineGroup } from '../../api/external/cluster-api.ts';
import { infrastructureGroup } from '../../api/names.ts';
import { keyOf } from '../../api/objects.ts';
import { clock } from '../../pkg/common/clock.ts';
import type { Cause } from '../../pkg/common/errors.ts';
import { findCondition, mergeConditions } from '../../pkg/kube/conditions.ts';
import { isNotFound } from '../../pkg/kube/errors.ts';
import type { Cache } from '../../pkg/kube/runtime/cache.ts';
import { isInShard, isPaused, siblingKey } from '../../pkg/resolve/relations.ts';
import { fails } from '../runtime/conditions.ts';
import type { Shared } from '../runtime/shared.ts';
import { beingChecked, type ZoneDirectory } from './directory.ts';

/** The condition is there only while something is wrong. */
const type = 'FailureDomainReady';

function zoneNamedBy({ spec }: MachineGroup): string | undefined {
  const { failureDomain, infrastructureRef } = spec.template.spec;
  return infrastructureRef.apiGroup === infrastructureGroup &&
    infrastructureRef.kind === 'VSphereMachineTemplate'
    ? failureDomain
    : undefined;
}

/** Gives the function that wakes every set that names a zone. */
export function keepSetConditions(
  shared: Shared,
  directory: ZoneDirectory,
  cache: Cache<MachineGroup>,
): () => void {
  const { controllers, caches, relations, watchFilter } = shared;
  const writer = shared.writerOf(cache);

  function problemOf(set: MachineGroup): Cause | undefined {
    const name = zoneNamedBy(set);
    // A set that a rollout has scaled to zero will build nothing more.
    if (name === undefined || (cache.resource.kind === 'MachineSet' && set.spec.replicas === 0))
      return undefined;
    const result = directory.resolveForNew(name, set.metadata.namespace);
    return 'reason' in result ? result : undefined;
  }

  const queue = controllers.add(`${cache.resource.kind.toLowerCase()}zone`, cache, async (key) => {
    const set = cache.get(key);
    if (!set || !isInShard(set, watchFilter)) return {};
    if (isPaused(set, relations.cluster(siblingKey(set, set.spec.clusterName)))) return {};
    const why = problemOf(set);
    if (why?.reason === beingChecked) return {};
    const before = set.status?.conditions ?? [];
    const { generation } = set.metadata;
    const ours =
      why && findCondition(mergeConditions(before, [fails(type, why)], generation, clock.date()), type);
    if (isDeepStrictEqual(ours, findCondition(before, type))) return {};
    // Cluster API, too, rewrites the list under an optimistic lock, and keeps the types that are not its own.
    const conditions = [...before.filter((each) => each.type !== type), ...(ours ? [ours] : [])];
    try {
      await writer.setStatus(set, { conditions });
    } catch (error) {
      if (!isNotFound(error)) throw error;
    }
    return {};
  });

  const concerns = (set: MachineGroup): boolean =>
    zoneNamedBy(set) !== undefined || findCondition(set.status?.conditions, type) !== undefined;
  const wake = (sets: MachineGroup[]): void =>
    sets.filter(concerns).forEach((set) => queue.enqueue(keyOf(set)));
  cache.onChange((set) => wake(set ? [set] : []));
  caches.clusters.onChange((next, previous) => {
    if (next?.spec?.paused !== previous?.spec?.paused) wake(cache.list());
  });
  return () => wake(cache.list());
}
