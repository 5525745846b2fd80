import type { Finding } from './finding.ts';
import { labelOf, objectsOf } from './objects.ts';
import type { Snapshot } from './snapshot.ts';

/** Once a run has settled, nothing waits to go, and no finalizer of ours has outlived whoever would remove it. */
export function checkFinalizers(snapshot: Snapshot): Finding[] {
  const objects = objectsOf(snapshot);
  const uids = new Set(objects.map(({ metadata }) => metadata.uid));
  return objects.flatMap((object): Finding[] => {
    const { deletionTimestamp, finalizers = [], ownerReferences = [] } = object.metadata;
    if (deletionTimestamp)
      return [{ check: 'finalizer', message: `${labelOf(object)} is held by ${finalizers.join(', ')}` }];
    const isLeft =
      (object.kind === 'Secret' || object.kind === 'IPAddressClaim') &&
      !ownerReferences.some(({ uid }) => uids.has(uid));
    return finalizers
      .filter((finalizer) => isLeft && finalizer.startsWith('vsphere'))
      .map((finalizer) => ({
        check: 'finalizer',
        message: `${labelOf(object)} has ${finalizer} and no owner`,
      }));
  });
}
