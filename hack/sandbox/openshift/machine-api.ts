// Machine API's own programs, as processes under the roles that OpenShift gives them.
import { readFileSync } from 'node:fs';
import type { ControlPlane } from '../control-plane.ts';
import { answersOk } from '../health.ts';
import { requireIsolation } from '../isolation.ts';
import { freePort, LAZY_GO_COLLECTOR, startProcess, waitFor } from '../processes.ts';
import { resourceOf } from '../resources.ts';
import { type ToolName, toolPath } from '../tools.ts';
import type { Workspace } from '../workspace.ts';
import type { FeatureSet } from './release.ts';
import { MACHINE_API_NAMESPACE } from './resources.ts';

export interface MachineApiOptions {
  readonly featureSet: FeatureSet;
  readonly webhooksOnly: boolean;
}

/** Returns a function that gives what the programs have logged. */
export async function startMachineApi(
  workspace: Workspace,
  controlPlane: ControlPlane,
  { featureSet, webhooksOnly }: MachineApiOptions,
): Promise<() => string> {
  // The webhook server has a flag for its port, and none for its host.
  requireIsolation();
  const [kubeconfig, serving, webhookPort] = await Promise.all([
    controlPlane.kubeconfigFor(MACHINE_API_NAMESPACE, 'machine-api-controllers'),
    controlPlane.authority.issue({ commonName: 'machine-api', hosts: ['127.0.0.1'] }),
    freePort(),
  ]);
  workspace.write('tls.crt', serving.cert);
  workspace.write('tls.key', serving.key);
  const origin = `https://127.0.0.1:${webhookPort}`;
  const preview = featureSet !== 'Default';
  const common = [
    '--metrics-bind-address=0',
    '--health-addr=0',
    `--feature-gates=MachineAPIMigration=${preview},VSphereHostVMGroupZonal=${preview}`,
  ];

  const logs: string[] = [];
  async function start(name: ToolName, args: string[], ready?: () => unknown): Promise<void> {
    const logPath = workspace.path(`${name}.log`);
    const running = await startProcess({
      name,
      command: await toolPath(name),
      args: [`--namespace=${MACHINE_API_NAMESPACE}`, ...args],
      env: { KUBECONFIG: kubeconfig, NO_PROXY: '127.0.0.1,localhost', ...LAZY_GO_COLLECTOR },
      logPath,
      ready,
    });
    logs.push(logPath);
    workspace.onClose(() => running.kill());
  }

  await start(
    'machine-api-machineset',
    [...common, `--webhook-port=${webhookPort}`, `--webhook-cert-dir=${workspace.directory}`],
    () => answersOk(`${origin}${pathOf('validate', 'machine')}`, { ca: controlPlane.authority.cert }),
  );
  await registerWebhooks(controlPlane, origin);
  if (!webhooksOnly) {
    await start('machine-api-vsphere', common);
    await start('machine-api-nodelink', []);
  }
  return () => logs.map((path) => readFileSync(path, 'utf8')).join('');
}

function pathOf(verb: string, kind: string): string {
  return `/${verb}-machine-openshift-io-v1beta1-${kind}`;
}

/** As OpenShift's operator does, except that a webhook that is down fails a request: tests must notice. */
async function registerWebhooks({ client, authority, kubectl }: ControlPlane, origin: string): Promise<void> {
  const configurations = [
    { type: 'Mutating', prefix: 'default', verb: 'mutate', operations: ['CREATE'] },
    { type: 'Validating', prefix: 'validation', verb: 'validate', operations: ['CREATE', 'UPDATE'] },
  ];
  for (const { type, prefix, verb, operations } of configurations) {
    await client.create(resourceOf('admissionregistration.k8s.io/v1', `${type}WebhookConfiguration`, false), {
      metadata: { name: 'machine-api' },
      webhooks: ['machine', 'machineset'].map((kind) => ({
        name: `${prefix}.${kind}.machine.openshift.io`,
        admissionReviewVersions: ['v1'],
        sideEffects: 'None',
        failurePolicy: 'Fail',
        clientConfig: { url: `${origin}${pathOf(verb, kind)}`, caBundle: btoa(authority.cert) },
        rules: [
          {
            apiGroups: ['machine.openshift.io'],
            apiVersions: ['v1beta1'],
            resources: [`${kind}s`],
            operations,
          },
        ],
      })),
    });
  }
  const invalid = JSON.stringify({
    apiVersion: 'machine.openshift.io/v1beta1',
    kind: 'Machine',
    metadata: { namespace: MACHINE_API_NAMESPACE, name: 'probe' },
    spec: { providerSpec: { value: {} } },
  });
  await waitFor("Machine API's webhooks to be in force", () =>
    kubectl(['create', '--dry-run=server', '--filename=-'], invalid).then(
      () => false,
      (error: unknown) => String(error).includes('template must be provided'),
    ),
  );
}
