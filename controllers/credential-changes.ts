import type { VSphereCluster } from '../api/v1beta2/vsphere-cluster.ts';
import { keyOf } from '../pkg/kube/objects.ts';
import type { Shared } from './feature.ts';

/** Without `users` it may concern anyone: identities change seldom, so no index is kept of who uses which. */
export function onCredentialsChange(
  { caches, relations }: Shared,
  listener: (users?: VSphereCluster[]) => void,
): void {
  caches.identities.onChange(() => listener());
  caches.namespaces.onChange(() => listener());
  caches.managerSecrets.onChange((next, previous) => {
    const name = (next ?? previous)?.metadata.name;
    if (caches.identities.list().some(({ spec }) => spec.secretName === name)) listener();
  });
  caches.secrets.onChange((next, previous) => {
    const secret = next ?? previous;
    const users = secret ? relations.clustersUsingSecret(keyOf(secret)) : [];
    if (users.length > 0) listener(users);
  });
}
