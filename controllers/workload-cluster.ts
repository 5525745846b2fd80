// Reads a workload cluster through the kubeconfig that Cluster API keeps for it.
import { parse } from 'yaml';
import { z } from 'zod';
import type { Taint } from '../api/v1beta2/node.ts';
import { KubeClient, type KubeReader } from '../pkg/kube/client.ts';
import { secrets } from '../pkg/kube/core.ts';
import type { KubeObject, ObjectName, Resource } from '../pkg/kube/objects.ts';
import { Problem } from '../pkg/vm/problem.ts';

export interface Node extends KubeObject {
  spec?: { providerID?: string; taints?: Taint[] };
}

export const nodes: Resource<Node> = {
  group: '',
  version: 'v1',
  kind: 'Node',
  plural: 'nodes',
  namespaced: false,
};

export type ListWorkload = <T extends KubeObject>(resource: Resource<T>) => Promise<T[]>;

const timeoutMs = 10_000;
const optional = z.string().optional();
const name = z.string();

/** Whoever owns the namespace writes this, so commands to run and files to read are left out. */
const inlineKubeconfig = z.object({
  'current-context': name,
  contexts: z.array(z.object({ name, context: z.object({ cluster: name, user: name }) })),
  clusters: z.array(
    z.object({
      name,
      cluster: z.object({
        server: z.string(),
        'certificate-authority-data': optional,
        'tls-server-name': optional,
        'proxy-url': optional,
      }),
    }),
  ),
  users: z.array(
    z.object({
      name,
      user: z.object({ 'client-certificate-data': optional, 'client-key-data': optional, token: optional }),
    }),
  ),
});

async function clientOf(encoded: string): Promise<KubeClient | undefined> {
  const { KubeConfig } = await import('@kubernetes/client-node');
  const config = new KubeConfig();
  try {
    const written: unknown = parse(Buffer.from(encoded, 'base64').toString(), { logLevel: 'error' });
    config.loadFromString(JSON.stringify(inlineKubeconfig.parse(written)));
    return new KubeClient(config);
  } catch {
    // The error would quote the file, keys and all.
    return undefined;
  }
}

/** `cluster` names the Cluster. Throws the Problem WorkloadClusterUnreachable, and so does `list`. */
export async function readWorkloadCluster<T>(
  management: Pick<KubeReader, 'get'>,
  cluster: ObjectName,
  read: (list: ListWorkload) => Promise<T>,
  signal?: AbortSignal,
): Promise<T> {
  const secret = { namespace: cluster.namespace, name: `${cluster.name}-kubeconfig` };
  const unreachable = (why: string): Problem =>
    new Problem(
      'WorkloadClusterUnreachable',
      `the workload cluster cannot be read with Secret ${secret.namespace}/${secret.name} (${why})`,
    );
  const encoded = (await management.get(secrets, secret, { signal }))?.data?.['value'];
  if (!encoded) throw unreachable('it does not exist, or has no "value"');
  const client = await clientOf(encoded);
  if (!client) throw unreachable('it is not a kubeconfig');
  try {
    return await read((resource) =>
      client.list(resource, { signal, timeoutMs }).then(
        ({ items }) => items,
        (error: Error) => Promise.reject(unreachable(error.message)),
      ),
    );
  } finally {
    await client.close();
  }
}
