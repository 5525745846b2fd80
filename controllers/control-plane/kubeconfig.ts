// The kubeconfig Secret of a cluster that manages itself.
import { stringify } from 'yaml';
import type { Cluster } from '../../api/external/cluster-api.ts';
import { annotations, labels } from '../../api/names.ts';
import { keyOf, type Resource } from '../../api/objects.ts';
import {
  type ExternalControlPlane,
  externalControlPlanes,
} from '../../api/v1beta2/external-control-plane.ts';
import { clock } from '../../pkg/common/clock.ts';
import { Problem } from '../../pkg/common/errors.ts';
import { authorityOf } from '../../pkg/kube/client/endpoint.ts';
import { loadKubeConfig } from '../../pkg/kube/client/kubeconfig.ts';
import { type Secret, secrets } from '../../pkg/kube/core.ts';
import { KubeError } from '../../pkg/kube/errors.ts';
import { referenceTo } from '../../pkg/resolve/relations.ts';
import { kubeconfigOf } from '../../pkg/resolve/workload-cluster.ts';
import type { Shared } from '../runtime/shared.ts';

interface TokenRequest {
  apiVersion: string;
  metadata: { namespace: string };
  spec: { expirationSeconds: number };
  status?: { token: string };
}

/** This ServiceAccount is in the manager's namespace, and config/openshift grants its rights. */
const account = 'capv-node-manager';
const lifeSeconds = 3600;

const tokenRequests: Resource<TokenRequest> = {
  group: '',
  version: 'v1',
  kind: 'TokenRequest',
  plural: `serviceaccounts/${account}/token`,
  namespaced: true,
};

/** The kubeconfig reaches the API server as the manager does, since Cluster API runs in the same cluster. */
async function kubeconfigWith(
  token: string | undefined,
  managerKubeconfig: string | undefined,
): Promise<string> {
  const endpoint = loadKubeConfig(managerKubeconfig);
  const { server, tlsServerName } = endpoint.cluster;
  const authority = (await authorityOf(endpoint))?.toString('base64');
  return stringify({
    apiVersion: 'v1',
    kind: 'Config',
    clusters: [
      {
        name: 'self',
        cluster: { server, 'certificate-authority-data': authority, 'tls-server-name': tlsServerName },
      },
    ],
    users: [{ name: account, user: { token } }],
    contexts: [{ name: 'self', context: { cluster: 'self', user: account } }],
    'current-context': 'self',
  });
}

async function issueKubeconfig({
  client,
  managerNamespace,
  kubeconfig,
  signal,
}: Shared): Promise<Pick<Secret, 'data'> & { renewAt: string }> {
  const request = {
    apiVersion: 'authentication.k8s.io/v1',
    metadata: { namespace: managerNamespace },
    spec: { expirationSeconds: lifeSeconds },
  };
  const { spec, status } = await client.create(tokenRequests, request, { signal });
  const value = Buffer.from(await kubeconfigWith(status?.token, kubeconfig)).toString('base64');
  // The server may grant less than was asked. Renewing after a third leaves two thirds for a manager's outage.
  return {
    data: { value },
    renewAt: new Date(clock.epochMs() + (spec.expirationSeconds * 1000) / 3).toISOString(),
  };
}

async function write(
  shared: Shared,
  controlPlane: ExternalControlPlane,
  cluster: Cluster,
  stored: Secret | undefined,
): Promise<void> {
  const { client, caches, signal } = shared;
  const { data, renewAt } = await issueKubeconfig(shared);
  const metadata = {
    ...kubeconfigOf(cluster.metadata),
    resourceVersion: stored?.metadata.resourceVersion,
    // Cluster API sees only Secrets that have this label.
    labels: { [labels.clusterName]: cluster.metadata.name },
    annotations: { [annotations.renewAt]: renewAt },
    ownerReferences: [referenceTo(externalControlPlanes, controlPlane)],
  };
  caches.secrets.remember(
    await (stored
      ? client.patch(secrets, metadata, { metadata, data }, { signal })
      : client.create(secrets, { metadata, type: 'cluster.x-k8s.io/secret', data }, { signal })),
  );
}

/** Makes the Secret, or renews it when that is due. A Secret that someone else made is left alone. */
export async function keepKubeconfig(
  shared: Shared,
  controlPlane: ExternalControlPlane,
  cluster: Cluster,
): Promise<void> {
  const { namespace } = controlPlane.metadata;
  if (namespace !== shared.selfManagedNamespace) {
    throw new Problem(
      'NamespaceNotAllowed',
      `spec.kubeconfigSource ServiceAccount gives this namespace power over the management cluster's own nodes: have an administrator start the manager with --self-managed-namespace=${namespace}, or use kubeconfigSource Secret`,
    );
  }
  const stored = shared.caches.secrets.get(keyOf({ metadata: kubeconfigOf(cluster.metadata) }));
  const renewAt = stored?.metadata.annotations?.[annotations.renewAt];
  if (stored && (renewAt === undefined || Date.parse(renewAt) > clock.epochMs())) return;
  try {
    await write(shared, controlPlane, cluster, stored);
  } catch (error) {
    if (!(error instanceof KubeError) || ![403, 404].includes(error.code)) throw error;
    throw new Problem(
      'TokenNotIssued',
      `${error.message}: install the provider from \`capv-ts manifests --openshift --image IMAGE --self-managed-namespace ${namespace}\``,
    );
  }
}
