// Gives a command the manager's view of the management cluster, read once.
import type { KubeObject } from '../../../api/objects.ts';
import { Problem } from '../../common/errors.ts';
import { createLogger } from '../../common/log.ts';
import { KubeClient, type KubeReader } from '../../kube/client/client.ts';
import { loadKubeConfig } from '../../kube/client/kubeconfig.ts';
import { secrets } from '../../kube/core.ts';
import type { Cache } from '../../kube/runtime/cache.ts';
import type { Credentials } from '../../vsphere/transport/login-guard.ts';
import { readAdoptionTrust } from '../adoption-trust.ts';
import { type Caches, createCaches } from '../caches.ts';
import { Access, type DefaultCredentials } from '../credentials/access.ts';
import { CredentialsFile, parseCredentials } from '../credentials/file.ts';
import { Relations } from '../relations.ts';
import { clusterReader } from './cluster-reader.ts';
import { withListedAccounts } from './listed-accounts.ts';
import { VCenters } from './vcenters.ts';

export interface ClusterFlags {
  kubeconfig?: string;
  context?: string;
  namespace?: string;
  managerNamespace: string;
  credentialsFile?: string;
  insecureSkipTlsVerify?: boolean;
}

export interface Management {
  reader: KubeReader;
  /** The caches are filled once, and do not watch. */
  caches: Caches;
  relations: Relations;
  access: Access;
  vcenters: VCenters;
  managerNamespace: string;
}

interface Source {
  reader: KubeReader;
  /** Without it, every namespace is read. */
  namespace?: string;
  /** The account for clusters that name no identity. Throws a Problem when there is none. */
  credentials: DefaultCredentials['get'];
  mayAct?: boolean;
}

const managerSecret = { name: 'capv-manager-bootstrap-credentials', key: 'credentials.yaml' };

/** This is never the caller's account, because anyone who can make a VSphereCluster chooses where it is sent. */
export async function managerCredentials(
  reader: KubeReader,
  flags: ClusterFlags,
): Promise<() => Credentials> {
  if (flags.credentialsFile) {
    const file = await CredentialsFile.load(flags.credentialsFile);
    return () => file.get();
  }
  const { name, key } = managerSecret;
  const namespace = flags.managerNamespace;
  const encoded = (await reader.get(secrets, { namespace, name }))?.data?.[key];
  const found = encoded
    ? parseCredentials(`in Secret ${namespace}/${name}`, Buffer.from(encoded, 'base64'))
    : new Problem(
        'CredentialsNotAvailable',
        `there is no Secret ${namespace}/${name} with the manager's account: pass --manager-namespace or --credentials-file, or set spec.identityRef on the VSphereCluster`,
        { field: 'spec.identityRef' },
      );
  return () => {
    if (found instanceof Problem) throw found;
    return found;
  };
}

/** `namespace` is that of --namespace, else the context's. */
export async function withClusterClient<T>(
  flags: Pick<ClusterFlags, 'kubeconfig' | 'context' | 'namespace'>,
  work: (client: KubeClient, namespace: string) => Promise<T>,
): Promise<T> {
  const context = loadKubeConfig(flags.kubeconfig, flags.context);
  const client = new KubeClient(context);
  try {
    return await work(client, flags.namespace || context.namespace || 'default');
  } finally {
    await client.close();
  }
}

export function withClusterReader<T>(
  flags: ClusterFlags,
  work: (reader: KubeReader, namespace: string) => Promise<T>,
): Promise<T> {
  return withClusterClient(flags, (client, namespace) => work(clusterReader(client), namespace));
}

export async function withManagement<T>(
  { reader, namespace, credentials, mayAct }: Source,
  { managerNamespace, insecureSkipTlsVerify = false }: ClusterFlags,
  work: (management: Management) => Promise<T>,
): Promise<T> {
  const caches = createCaches(reader, createLogger({ verbosity: 0 }), { namespace, managerNamespace });
  const distinct = new Set(Object.values(caches) as Cache<KubeObject>[]);
  await Promise.all(Array.from(distinct, (cache) => cache.load()));
  const access = new Access({
    client: reader,
    caches,
    managerNamespace,
    insecureSkipTlsVerify,
    signal: new AbortController().signal,
    defaultCredentials: { get: credentials, onChange() {} },
  });
  const vcenters = new VCenters({ mayAct });
  try {
    return await work({
      reader,
      caches,
      relations: new Relations(caches, await readAdoptionTrust(reader, managerNamespace)),
      access,
      vcenters,
      managerNamespace,
    });
  } finally {
    await vcenters.close();
  }
}

/** The caches hold one namespace and the cluster-scoped kinds. */
export function withManagementCluster<T>(
  flags: ClusterFlags,
  work: (management: Management, namespace: string) => Promise<T>,
): Promise<T> {
  return withClusterReader(flags, async (reader, namespace) => {
    const credentials = await managerCredentials(reader, flags);
    return withManagement({ reader, namespace, credentials }, flags, (management) =>
      work(management, namespace),
    );
  });
}

/** The caches hold every namespace, and the number of requests does not depend on the number of clusters. */
export function withEveryNamespace<T>(
  flags: ClusterFlags,
  work: (management: Management) => Promise<T>,
): Promise<T> {
  return withClusterReader(flags, async (reader) => {
    const credentials = await managerCredentials(reader, flags);
    return withManagement(
      { reader: withListedAccounts(reader, flags.managerNamespace), credentials },
      flags,
      work,
    );
  });
}
