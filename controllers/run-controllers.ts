import type { Registry } from 'prom-client';
import { machines } from '../api/cluster-api.ts';
import { ipAddressClaims } from '../api/ipam.ts';
import { vsphereClusters } from '../api/v1beta2/vsphere-cluster.ts';
import { vsphereClusterIdentities } from '../api/v1beta2/vsphere-cluster-identity.ts';
import { vsphereMachines } from '../api/v1beta2/vsphere-machine.ts';
import { vsphereMachineTemplates } from '../api/v1beta2/vsphere-machine-template.ts';
import { vsphereVMs } from '../api/v1beta2/vsphere-vm.ts';
import type { Cache } from '../pkg/kube/cache.ts';
import type { KubeClient } from '../pkg/kube/client.ts';
import { Controller } from '../pkg/kube/controller.ts';
import { secrets } from '../pkg/kube/core.ts';
import { EventRecorder } from '../pkg/kube/events.ts';
import type { Logger } from '../pkg/kube/log.ts';
import type { KubeObject, Resource } from '../pkg/kube/objects.ts';
import type { ConnectionPool } from '../pkg/vsphere/pool.ts';
import { Access, type DefaultCredentials } from './access.ts';
import { type Caches, createCaches } from './caches.ts';
import { clusterReconciler } from './cluster.ts';
import { identityReconciler } from './identity.ts';
import { Lifecycle, type Reconciled, type Reconciler } from './lifecycle.ts';
import { MachineReconciler } from './machine/reconciler.ts';
import { machineTemplateReconciler } from './machine-template.ts';
import { Relations } from './relations.ts';
import { SecretKeeper } from './secret-keeper.ts';
import { connectTriggers, enqueueAll, type Queues } from './triggers.ts';
import { IpClaims } from './vm/ip-claims.ts';
import { VmReconciler } from './vm/reconciler.ts';
import { Writer } from './writer.ts';

export interface ControllersOptions {
  client: KubeClient;
  pool: ConnectionPool;
  log: Logger;
  registry: Registry;
  defaultCredentials: DefaultCredentials;
  managerNamespace: string;
  namespace?: string;
  watchFilter?: string;
  insecureSkipTlsVerify: boolean;
  syncPeriodMs: number;
  concurrency: Record<keyof Queues, number>;
  /** Aborted when this process must stop acting. */
  signal: AbortSignal;
}

function createControllers(
  options: ControllersOptions,
  caches: Caches,
  events: EventRecorder,
): Record<keyof Queues, Controller> {
  const { log, registry, watchFilter } = options;
  const relations = new Relations(caches);
  const shared = { ...options, caches, relations, events, access: new Access({ ...options, caches }) };
  const writerOf = <T extends KubeObject>(resource: Resource<T>, cache: Cache<T>): Writer<T> =>
    new Writer(options, resource, cache);
  const controllerOf = <T extends Reconciled>(
    queue: keyof Queues,
    resource: Resource<T>,
    cache: Cache<T>,
    reconciler: Reconciler<T>,
  ): Controller => {
    const lifecycle = new Lifecycle(reconciler, {
      cache,
      events,
      watchFilter,
      writer: writerOf(resource, cache),
    });
    return new Controller({
      name: resource.kind.toLowerCase(),
      concurrency: options.concurrency[queue],
      reconcile: (key, context) => lifecycle.reconcile(key, context),
      log,
      registry,
    });
  };
  const keeperOf = (cache: Caches['secrets']): SecretKeeper =>
    new SecretKeeper(writerOf(secrets, cache), relations);
  const writers = {
    machines: writerOf(machines, caches.machines),
    vsphereMachines: writerOf(vsphereMachines, caches.vsphereMachines),
    vms: writerOf(vsphereVMs, caches.vms),
  };
  const identity = identityReconciler({ ...shared, keeper: keeperOf(caches.managerSecrets) });
  const cluster = clusterReconciler({
    ...shared,
    keeper: keeperOf(caches.secrets),
    wake: (key) => queues.clusters.enqueue(key),
  });
  const ipClaims = new IpClaims(caches, relations, writerOf(ipAddressClaims, caches.ipClaims));
  const vm = new VmReconciler({
    ...shared,
    ipClaims,
    writer: writers.vms,
    wake: (key) => queues.vms.enqueue(key),
  });
  const queues: Record<keyof Queues, Controller> = {
    identities: controllerOf('identities', vsphereClusterIdentities, caches.identities, identity),
    clusters: controllerOf('clusters', vsphereClusters, caches.vsphereClusters, cluster),
    machines: controllerOf(
      'machines',
      vsphereMachines,
      caches.vsphereMachines,
      new MachineReconciler({ ...shared, writers }),
    ),
    machineTemplates: new Controller({
      name: vsphereMachineTemplates.kind.toLowerCase(),
      concurrency: options.concurrency.machineTemplates,
      reconcile: machineTemplateReconciler({
        ...shared,
        writer: writerOf(vsphereMachineTemplates, caches.machineTemplates),
      }),
      log,
      registry,
    }),
    vms: controllerOf('vms', vsphereVMs, caches.vms, vm),
  };
  connectTriggers({ ...shared, queues });
  return queues;
}

/** Resolves once the signal has aborted, all work has stopped and vCenter has been logged out of. */
export async function runControllers(options: ControllersOptions): Promise<void> {
  const { client, pool, log, signal } = options;
  const caches = createCaches(client, log, options);
  const distinct = [...new Set(Object.values(caches) as Cache<KubeObject>[])];
  const watching = Promise.all(distinct.map((cache) => cache.run(signal)));
  // Before that, a missing object proves nothing.
  await Promise.race([Promise.all(distinct.map((cache) => cache.synced)), watching]);
  if (signal.aborted) return;

  const events = new EventRecorder({ client, component: 'capv-controller-manager', log });
  const controllers = createControllers(options, caches, events);
  enqueueAll(caches, controllers);
  // A net under the watches; with nothing to do, it reads only caches.
  const resync = setInterval(() => enqueueAll(caches, controllers), options.syncPeriodMs);
  // At once, so that queued operations do not start while the last runs drain.
  signal.addEventListener('abort', () => void pool.close());
  log.info('controllers started');
  try {
    await Promise.all([watching, ...Object.values(controllers).map((controller) => controller.run(signal))]);
  } finally {
    clearInterval(resync);
    await Promise.all([pool.close(), events.flush()]);
  }
}
