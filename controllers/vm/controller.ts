import { annotations } from '../../api/names.ts';
import { keyOf } from '../../api/objects.ts';
import { onEither } from '../runtime/cache-changes.ts';
import type { Shared } from '../runtime/shared.ts';
import { AbandonedClaims } from './abandoned.ts';
import { IpClaims } from './ip-claims.ts';
import { type VmDependencies, VmReconciler } from './reconciler.ts';

/** Adds the controller of VSphereVMs, and that of the addresses which abandoned VMs keep. */
export function vmFeature(
  shared: Shared,
  features: Pick<VmDependencies, 'antiAffinity' | 'placer' | 'cordons'>,
): void {
  const { caches, relations, controllers, writerOf } = shared;
  const claimWriter = writerOf(caches.ipClaims);
  const reconciler = new VmReconciler({
    ...shared,
    ipClaims: new IpClaims(caches, relations, claimWriter),
    ...features,
    writer: writerOf(caches.vms),
    wake: (key) => controllers.wake('vms', key),
  });
  controllers.manage('vms', caches.vms, reconciler);

  const abandoned = new AbandonedClaims(shared, claimWriter, (key) => queue.enqueue(key));
  const queue = controllers.add('abandonedclaim', caches.ipClaims, (key, run) =>
    abandoned.reconcile(key, run),
  );
  onEither(caches.ipClaims, (claim) => {
    const { annotations: marks = {}, deletionTimestamp } = claim.metadata;
    if (deletionTimestamp || annotations.abandonedVm in marks) queue.enqueue(keyOf(claim));
  });
}
