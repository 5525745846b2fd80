import { generateKeyPairSync } from 'node:crypto';
import { stringify } from 'yaml';
import { connect, type KubeClient } from '../../pkg/kube/client/client.ts';
import { namespaces } from '../../pkg/kube/core.ts';
import { answersOk } from './health.ts';
import { type Authority, createAuthority } from './pki.ts';
import { freePort, LAZY_GO_COLLECTOR, run, type RunningProcess, startProcess } from './processes.ts';
import { toolPath } from './tools.ts';
import { Workspace } from './workspace.ts';

export interface ControlPlaneOptions {
  readonly port?: number;
  /** Added to kube-apiserver's flags. */
  readonly flags?: readonly string[];
  readonly env?: NodeJS.ProcessEnv;
}

export type Kubectl = (args: readonly string[], input?: string) => Promise<string>;

/** etcd and kube-apiserver. No controller runs: nothing collects garbage or empties a namespace. */
export interface ControlPlane {
  readonly url: string;
  readonly port: number;
  /** Signs the server's certificate, and is trusted for clients. */
  readonly authority: Authority;
  /** Has every permission. */
  readonly client: KubeClient;
  readonly kubeconfigPath: string;
  readonly kubectl: Kubectl;
  /** The ServiceAccount must exist. */
  tokenFor(namespace: string, serviceAccount: string): Promise<string>;
  /** The path of a kubeconfig with such a token. */
  kubeconfigFor(namespace: string, serviceAccount: string): Promise<string>;
  pids(): { apiServer: number; etcd: number };
  /** Kills the API server and starts it again, with the same port and data. */
  restartApiServer(whileDown?: () => Promise<unknown>): Promise<void>;
  stop(): Promise<void>;
}

export function startControlPlane(options: ControlPlaneOptions = {}): Promise<ControlPlane> {
  return Workspace.build(async (workspace) => {
    const port = options.port ?? (await freePort());
    const url = `https://127.0.0.1:${port}`;
    const [etcd, authority] = await Promise.all([
      startEtcd(workspace),
      createAuthority('kubernetes', 'ECDSA'),
    ]);
    const [admin, tlsFlags] = await Promise.all([
      authority.issue({ commonName: 'admin', organization: 'system:masters' }),
      writeServerKeys(workspace, authority),
    ]);

    const writeKubeconfig = (name: string, user: object): string =>
      workspace.write(`${name}.kubeconfig`, kubeconfig(url, authority.cert, user));
    const kubeconfigPath = writeKubeconfig('admin', {
      'client-certificate-data': btoa(admin.cert),
      'client-key-data': btoa(admin.key),
    });
    const client = await connect({ kubeconfig: kubeconfigPath, qps: 10_000, burst: 10_000 });
    workspace.onClose(() => client.close());

    const startApiServer = async (): Promise<RunningProcess> =>
      startProcess({
        name: 'kube-apiserver',
        command: await toolPath('kube-apiserver'),
        args: [
          `--etcd-servers=${etcd.url}`,
          '--bind-address=127.0.0.1',
          `--secure-port=${port}`,
          '--advertise-address=127.0.0.1',
          // The usual reconciler refuses a loopback address.
          '--endpoint-reconciler-type=none',
          '--service-cluster-ip-range=10.96.0.0/16',
          '--authorization-mode=RBAC',
          // As on OpenShift: setting an object's owners takes more rights than editing it.
          '--enable-admission-plugins=OwnerReferencesPermissionEnforcement',
          // Both wait for controllers that do not run here.
          '--disable-admission-plugins=ServiceAccount,TaintNodesByCondition',
          ...tlsFlags,
          ...(options.flags ?? []),
        ],
        env: { ...LAZY_GO_COLLECTOR, ...options.env },
        logPath: workspace.path('kube-apiserver.log'),
        ready: async () =>
          (await answersOk(`${url}/readyz`, { ca: authority.cert, ...admin })) &&
          client.get(namespaces, { name: 'default' }),
      });
    let apiServer = await startApiServer();
    // A graceful stop waits for open watches, and no data here is worth that.
    workspace.onClose(() => apiServer.kill());

    const kubectl = kubectlFor(workspace, kubeconfigPath);
    const tokenFor: ControlPlane['tokenFor'] = async (namespace, name) =>
      (await kubectl(['create', 'token', name, `--namespace=${namespace}`, '--duration=8760h'])).trim();

    return {
      url,
      port,
      authority,
      client,
      kubeconfigPath,
      kubectl,
      tokenFor,
      kubeconfigFor: async (namespace, name) =>
        writeKubeconfig(`${namespace}.${name}`, { token: await tokenFor(namespace, name) }),
      pids: () => ({ apiServer: apiServer.pid, etcd: etcd.pid }),
      async restartApiServer(whileDown) {
        await apiServer.kill();
        try {
          await whileDown?.();
        } finally {
          apiServer = await startApiServer();
        }
      },
      stop: () => workspace.close(),
    };
  });
}

export function kubectlFor(workspace: Workspace, kubeconfigPath: string): Kubectl {
  const env = { KUBECONFIG: kubeconfigPath, KUBECACHEDIR: workspace.path('kubectl-cache') };
  return async (args, input) => run({ command: await toolPath('kubectl'), args, env }, input);
}

async function startEtcd(workspace: Workspace): Promise<{ url: string; pid: number }> {
  const clientUrl = `http://127.0.0.1:${await freePort()}`;
  const peerUrl = `http://127.0.0.1:${await freePort()}`;
  const etcd = await startProcess({
    name: 'etcd',
    command: await toolPath('etcd'),
    args: [
      `--data-dir=${workspace.path('etcd')}`,
      `--listen-client-urls=${clientUrl}`,
      `--advertise-client-urls=${clientUrl}`,
      `--listen-peer-urls=${peerUrl}`,
      `--initial-advertise-peer-urls=${peerUrl}`,
      `--initial-cluster=default=${peerUrl}`,
      '--unsafe-no-fsync',
      // A lone member still waits for an election.
      '--heartbeat-interval=50',
      '--election-timeout=250',
    ],
    env: LAZY_GO_COLLECTOR,
    logPath: workspace.path('etcd.log'),
    ready: () => answersOk(`${clientUrl}/health`),
  });
  workspace.onClose(() => etcd.kill());
  return { url: clientUrl, pid: etcd.pid };
}

/** Returns the flags that name the files written. */
async function writeServerKeys(workspace: Workspace, authority: Authority): Promise<string[]> {
  const serving = await authority.issue({ commonName: 'kube-apiserver', hosts: ['127.0.0.1', 'localhost'] });
  const { privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
  const tokenKey = workspace.write(
    'tokens.key',
    privateKey.export({ type: 'sec1', format: 'pem' }).toString(),
  );
  return [
    `--tls-cert-file=${workspace.write('tls.crt', serving.cert)}`,
    `--tls-private-key-file=${workspace.write('tls.key', serving.key)}`,
    `--client-ca-file=${workspace.write('ca.crt', authority.cert)}`,
    '--service-account-issuer=https://kubernetes.default.svc',
    `--service-account-key-file=${tokenKey}`,
    `--service-account-signing-key-file=${tokenKey}`,
  ];
}

function kubeconfig(server: string, ca: string, user: object): string {
  const name = 'sandbox';
  return stringify({
    apiVersion: 'v1',
    kind: 'Config',
    clusters: [{ name, cluster: { server, 'certificate-authority-data': btoa(ca) } }],
    users: [{ name, user }],
    contexts: [{ name, context: { cluster: name, user: name } }],
    'current-context': name,
  });
}
