import type { KubeObject } from '../../api/objects.ts';
import { pause } from '../../pkg/common/abort.ts';
import type { Cache } from '../../pkg/kube/runtime/cache.ts';
import { EventRecorder } from '../../pkg/kube/runtime/events.ts';
import { type Caches, createCaches } from '../../pkg/resolve/caches.ts';
import { AntiAffinity } from '../anti-affinity/controller.ts';
import { clusterReconciler } from '../cluster/reconciler.ts';
import { controlPlaneFeature } from '../control-plane/controller.ts';
import { identityReconciler } from '../identity/reconciler.ts';
import { MachineReconciler } from '../machine/reconciler.ts';
import { machineTemplateReconciler } from '../machine-template/reconciler.ts';
import { nodesFeature } from '../nodes/controller.ts';
import { openShiftDomainsFeature } from '../openshift/controller.ts';
import { orphansFeature } from '../orphans/controller.ts';
import { placementFeature } from '../placement/controller.ts';
import { placementReconciler } from '../placement/reconciler.ts';
import { recordAdoptionTrust } from '../runtime/adoption-record.ts';
import { SecretKeeper } from '../runtime/secret-keeper.ts';
import { type ControllersOptions, share, type Shared } from '../runtime/shared.ts';
import { vmFeature } from '../vm/controller.ts';
import { zonesFeature } from '../zones/controller.ts';
import { registerObjectMetrics } from './metrics.ts';
import type { Readiness } from './readiness.ts';
import { addSharedTriggers } from './triggers.ts';

const optionalKindWaitMs = 10_000;

function addControllers(shared: Shared): void {
  const { caches, relations, controllers, writerOf } = shared;
  const keeperOf = (cache: Caches['secrets']): SecretKeeper => new SecretKeeper(writerOf(cache), relations);
  const writers = {
    machines: writerOf(caches.machines),
    vsphereMachines: writerOf(caches.vsphereMachines),
    vms: writerOf(caches.vms),
  };
  const zones = zonesFeature(shared);
  openShiftDomainsFeature(shared, zones);
  const placer = placementFeature(shared, zones);
  const antiAffinity = new AntiAffinity(shared);
  const identity = identityReconciler({ ...shared, keeper: keeperOf(caches.managerSecrets) });
  const cluster = clusterReconciler({
    ...shared,
    zones,
    antiAffinity,
    keeper: keeperOf(caches.secrets),
    wake: (key) => controllers.wake('clusters', key),
  });
  const machine = new MachineReconciler({ ...shared, writers, zones, placer });
  const placement = placementReconciler({ ...shared, antiAffinity, placer });
  const template = machineTemplateReconciler({
    ...shared,
    writer: writerOf(caches.machineTemplates),
  });
  controllers.manage('identities', caches.identities, identity);
  controllers.manage('clusters', caches.vsphereClusters, cluster);
  vmFeature(shared, { antiAffinity, placer, cordons: zones.cordons });
  controllers.manage('machines', caches.vsphereMachines, machine);
  controllers.manage('placements', caches.placements, placement);
  controllers.add('vspheremachinetemplate', caches.machineTemplates, template, 'machineTemplates');
  addSharedTriggers(shared);
}

/**
 * Until a cache is synced, a missing object proves nothing. The readers of an optional kind look at its state, so that
 * one is awaited only briefly, to keep their conditions from flapping at each start.
 */
function untilUsable(cache: Cache<KubeObject>, signal: AbortSignal): Promise<void> {
  if (!cache.resource.optional) return cache.synced;
  const answered = new AbortController();
  cache.onStateChange(() => answered.abort());
  return pause(optionalKindWaitMs, AbortSignal.any([signal, answered.signal]));
}

/** Resolves once the signal has aborted, all work has stopped and vCenter has been logged out of. */
export async function runControllers(options: ControllersOptions, readiness: Readiness): Promise<void> {
  const { client, pool, log, signal } = options;
  const caches = createCaches(client, log, options);
  const distinct = [...new Set(Object.values(caches) as Cache<KubeObject>[])];
  const watching = Promise.all(distinct.map((cache) => cache.run(signal)));
  readiness.follow(...distinct.filter(({ resource }) => !resource.optional));
  await Promise.race([Promise.all(distinct.map((cache) => untilUsable(cache, signal))), watching]);
  const trust = await recordAdoptionTrust(options);
  if (signal.aborted) return;

  const events = new EventRecorder({ client, component: 'capv-controller-manager', log });
  const shared = share(options, caches, events, trust);
  const { controllers } = shared;
  addControllers(shared);
  registerObjectMetrics(shared);
  const controlPlanes = controlPlaneFeature(shared);
  readiness.follow(controlPlanes.cache);
  nodesFeature(shared, controlPlanes);
  const orphans = orphansFeature(shared);
  controllers.wakeAll();
  // The resync catches whatever a watch has missed. With nothing to do, it reads only caches.
  const resync = setInterval(() => controllers.wakeAll(), options.syncPeriodMs);
  // The pool closes at once, so that queued operations do not start while the last runs drain.
  signal.addEventListener('abort', () => void pool.close());
  log.info('controllers started');
  try {
    await Promise.all([watching, controlPlanes.cache.run(signal), controllers.run(), orphans.run()]);
  } finally {
    clearInterval(resync);
    await Promise.all([pool.close(), events.flush()]);
  }
}
