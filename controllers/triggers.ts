// Which change concerns which objects.
import type { Cluster } from '../api/cluster-api.ts';
import type { VSphereCluster } from '../api/v1beta2/vsphere-cluster.ts';
import type { Cache } from '../pkg/kube/cache.ts';
import { type KubeObject, keyOf } from '../pkg/kube/objects.ts';
import type { DefaultCredentials } from './access.ts';
import type { Caches } from './caches.ts';
import { besides, clusterKeyOf, ownerKey, type Relations } from './relations.ts';

export type Queues = Record<
  'clusters' | 'identities' | 'machines' | 'machineTemplates' | 'vms',
  { enqueue(key: string): void }
>;

export interface TriggerOptions {
  caches: Caches;
  relations: Relations;
  queues: Queues;
  managerNamespace: string;
  defaultCredentials: DefaultCredentials;
}

/** Both sides of a change count: an object that stops naming another concerns that one too. */
function onEither<T extends KubeObject>(cache: Cache<T>, handle: (object: T) => void): void {
  cache.onChange((next, previous) => {
    if (next) handle(next);
    if (previous) handle(previous);
  });
}

function enqueue(queue: Queues['vms'], objects: readonly (KubeObject | string | undefined)[]): void {
  for (const object of objects)
    if (object) queue.enqueue(typeof object === 'string' ? object : keyOf(object));
}

/** A Cluster's status changes with every Machine; only these parts matter to its machines. */
function essenceOf(cluster: Cluster | undefined): string {
  return JSON.stringify([
    cluster?.spec?.paused,
    cluster?.spec?.infrastructureRef,
    cluster?.status?.initialization,
    !cluster,
  ]);
}

export function enqueueAll(caches: Caches, queues: Queues): void {
  enqueue(queues.identities, caches.identities.list());
  enqueue(queues.clusters, caches.vsphereClusters.list());
  enqueue(queues.vms, caches.vms.list());
  enqueue(queues.machines, caches.vsphereMachines.list());
  enqueue(queues.machineTemplates, caches.machineTemplates.list());
}

export function connectTriggers({
  caches,
  relations,
  queues,
  managerNamespace,
  defaultCredentials,
}: TriggerOptions): void {
  const membersOf = (clusterKey: string): void => {
    enqueue(queues.machines, relations.machinesOfCluster(clusterKey));
    enqueue(queues.vms, relations.vmsOfCluster(clusterKey));
  };
  const accessChanged = (cluster: VSphereCluster): void => {
    enqueue(queues.clusters, [cluster]);
    const owner = ownerKey(cluster, 'Cluster');
    // An externally managed one need not have an owner reference.
    const referrers = owner
      ? [owner]
      : caches.clusters
          .list()
          .filter(
            (candidate) => besides(candidate, candidate.spec?.infrastructureRef?.name) === keyOf(cluster),
          )
          .map(keyOf);
    referrers.forEach(membersOf);
  };
  const memberChanged = (member: KubeObject): void => {
    const waiting = relations.vsphereClustersOwnedBy(clusterKeyOf(member) ?? '');
    enqueue(
      queues.clusters,
      waiting.filter(({ metadata }) => metadata.deletionTimestamp),
    );
  };

  caches.clusters.onChange((next, previous) => {
    const cluster = next ?? previous;
    if (!cluster || essenceOf(next) === essenceOf(previous)) return;
    enqueue(queues.clusters, relations.vsphereClustersOwnedBy(keyOf(cluster)));
    enqueue(queues.machineTemplates, relations.templatesOfCluster(keyOf(cluster)));
    membersOf(keyOf(cluster));
  });
  caches.machineTemplates.onChange((template) => enqueue(queues.machineTemplates, [template]));
  onEither(caches.vsphereClusters, (cluster) => {
    accessChanged(cluster);
    const { identityRef } = cluster.spec;
    if (identityRef?.kind === 'VSphereClusterIdentity') enqueue(queues.identities, [identityRef.name]);
  });
  onEither(caches.identities, (identity) => {
    enqueue(queues.identities, [identity]);
    relations.clustersUsingIdentity(identity.metadata.name).forEach(accessChanged);
  });
  onEither(caches.machines, (machine) => enqueue(queues.machines, relations.machinesOwnedBy(keyOf(machine))));
  onEither(caches.vsphereMachines, (machine) => {
    enqueue(queues.machines, [machine]);
    memberChanged(machine);
  });
  onEither(caches.vms, (vm) => {
    enqueue(queues.vms, [vm, ...relations.vmsWithBiosUuid(vm.spec.biosUUID?.toLowerCase() ?? '')]);
    enqueue(queues.machines, [ownerKey(vm, 'VSphereMachine')]);
    memberChanged(vm);
  });
  // By name and not by owner, since a VM also waits for another's claim of that name to go.
  const claimChanged = (claim: KubeObject): void =>
    enqueue(queues.vms, [besides(claim, /^(.+)-\d+-\d+$/.exec(claim.metadata.name)?.[1])]);
  onEither(caches.ipClaims, claimChanged);
  onEither(caches.ipAddresses, (address) => relations.ipClaimsGranted(keyOf(address)).forEach(claimChanged));
  onEither(caches.secrets, (secret) => {
    relations.clustersUsingSecret(keyOf(secret)).forEach(accessChanged);
    enqueue(queues.vms, relations.vmsBootstrappedBy(keyOf(secret)));
  });
  onEither(caches.managerSecrets, ({ metadata: { namespace, name } }) => {
    if (namespace !== managerNamespace) return;
    for (const identity of caches.identities.list().filter(({ spec }) => spec.secretName === name)) {
      enqueue(queues.identities, [identity]);
      relations.clustersUsingIdentity(identity.metadata.name).forEach(accessChanged);
    }
  });
  onEither(caches.namespaces, ({ metadata: { name } }) => {
    caches.vsphereClusters
      .list()
      .filter(({ metadata }) => metadata.namespace === name)
      .forEach(accessChanged);
  });
  defaultCredentials.onChange(() => enqueueAll(caches, queues));
}
