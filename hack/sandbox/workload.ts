// The workload cluster: a second API server, and guests that join it as VMs boot.
import { readFileSync } from 'node:fs';
import { parseAllDocuments } from 'yaml';
import { labels } from '../../api/names.ts';
import type { KubeClient } from '../../pkg/kube/client/client.ts';
import { namespaces, secrets } from '../../pkg/kube/core.ts';
import type { Clusterctl } from './clusterctl.ts';
import { type ControlPlane, startControlPlane } from './control-plane.ts';
import { type Guests, startGuests } from './guests.ts';
import { createIfAbsent } from './kubelet.ts';
import type { ManagementCluster } from './management-cluster.ts';
import { CLOUD_PROVIDER_VERSION, KUBERNETES_VERSION } from './tools.ts';
import type { Workspace } from './workspace.ts';

export interface WorkloadOptions {
  readonly controlPlanes: number;
  readonly workers: number;
  readonly flavour?: string;
  /** Changes the generated YAML before it is applied. */
  readonly edit?: (manifest: string) => string;
}

export interface Workload {
  /** Of the Cluster. */
  readonly name: string;
  readonly namespace: string;
  readonly controlPlane: ControlPlane;
  readonly guests: Guests;
  /** Applies what `clusterctl generate cluster` makes of our template, and returns that. Does not wait for Machines. */
  create(options: WorkloadOptions): Promise<string>;
}

export interface WorkloadPlace {
  readonly name: string;
  readonly namespace: string;
  /** Of its API server; a free one unless given. */
  readonly port?: number;
}

// Cluster API checks a stacked etcd through port-forwards, which need a kubelet. It never dials an
// external one.
const EXTERNAL_ETCD = {
  endpoints: ['https://127.0.0.1:2379'],
  caFile: '/etc/kubernetes/pki/etcd/ca.crt',
  certFile: '/etc/kubernetes/pki/apiserver-etcd-client.crt',
  keyFile: '/etc/kubernetes/pki/apiserver-etcd-client.key',
};

export async function startWorkload(
  workspace: Workspace,
  { client, kubectl, clusterctl, simulator }: ManagementCluster,
  { name, namespace, port }: WorkloadPlace,
): Promise<Workload> {
  // As kubeadm sets it: the CSI driver's node pods are privileged.
  const controlPlane = await startControlPlane({ port, flags: ['--allow-privileged'] });
  workspace.onClose(() => controlPlane.stop());
  const guests = startGuests(simulator, client, controlPlane, `${name}-`);
  workspace.onClose(() => guests.stop());

  async function create(options: WorkloadOptions): Promise<string> {
    await createIfAbsent(client, namespaces, { metadata: { name: namespace } });
    await provideSecrets(client, controlPlane, { name, namespace });
    const manifest = await generateCluster(clusterctl, { name, namespace }, options, {
      CONTROL_PLANE_ENDPOINT_IP: '127.0.0.1',
      CONTROL_PLANE_ENDPOINT_PORT: String(controlPlane.port),
    });
    const applied = withExternalEtcd(manifest);
    await kubectl(['apply', '--filename=-'], applied);
    return applied;
  }

  return { name, namespace, controlPlane, guests, create };
}

export async function generateCluster(
  clusterctl: Clusterctl,
  { name, namespace }: WorkloadPlace,
  { controlPlanes, workers, flavour, edit }: WorkloadOptions,
  variables: Record<string, string>,
): Promise<string> {
  const manifest = await clusterctl.run(
    [
      'generate',
      'cluster',
      name,
      `--infrastructure=${clusterctl.provider}`,
      `--target-namespace=${namespace}`,
      `--kubernetes-version=v${KUBERNETES_VERSION}`,
      `--control-plane-machine-count=${controlPlanes}`,
      `--worker-machine-count=${workers}`,
      ...(flavour ? [`--flavor=${flavour}`] : []),
    ],
    { CPI_IMAGE_K8S_VERSION: CLOUD_PROVIDER_VERSION, ...variables },
  );
  return edit ? edit(manifest) : manifest;
}

async function provideSecrets(
  client: KubeClient,
  { authority, kubeconfigPath }: ControlPlane,
  { name, namespace }: WorkloadPlace,
): Promise<void> {
  const etcdClient = await authority.issue({ commonName: 'kube-apiserver-etcd-client' });
  const contents = {
    ca: { 'tls.crt': btoa(authority.cert), 'tls.key': btoa(authority.key) },
    // Cluster API would make one, but often looks for it first, and then not again for 30 seconds.
    kubeconfig: { value: readFileSync(kubeconfigPath, 'base64') },
    etcd: { 'tls.crt': btoa(authority.cert) },
    'apiserver-etcd-client': { 'tls.crt': btoa(etcdClient.cert), 'tls.key': btoa(etcdClient.key) },
  };
  for (const [purpose, data] of Object.entries(contents)) {
    await client.create(secrets, {
      metadata: { namespace, name: `${name}-${purpose}`, labels: { [labels.clusterName]: name } },
      type: 'cluster.x-k8s.io/secret',
      data,
    });
  }
}

function withExternalEtcd(manifest: string): string {
  const documents = parseAllDocuments(manifest);
  const etcd = ['spec', 'kubeadmConfigSpec', 'clusterConfiguration', 'etcd'];
  const paths = { KubeadmControlPlane: etcd, KubeadmControlPlaneTemplate: ['spec', 'template', ...etcd] };
  for (const [kind, path] of Object.entries(paths)) {
    documents.find((document) => document.get('kind') === kind)?.setIn(path, { external: EXTERNAL_ETCD });
  }
  return documents.map((document) => JSON.stringify(document)).join('\n');
}
