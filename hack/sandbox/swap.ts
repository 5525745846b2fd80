// Replaces one vSphere provider with the other by the commands of docs/replace-go-capv.md.
import { copyFileSync, mkdirSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { stringify } from 'yaml';
import { labels } from '../../api/names.ts';
import { prepareManager } from './deployment.ts';
import { answersOk } from './health.ts';
import { createManager, mountedCredentials, PROVIDER_LABEL } from './manager.ts';
import { startProcess } from './processes.ts';
import { crds } from './resources.ts';
import type { FullSandbox } from './sandbox.ts';
import { Workspace } from './workspace.ts';

/** Of Go CAPV 1.16 or newer, which the person who runs the test supplies. */
export interface GoCapvPaths {
  readonly manager: string;
  readonly components: string;
}

export interface InstalledProvider {
  log(): string;
  /** Ends its manager. */
  stop(): Promise<unknown>;
}

/** Only names the folder in clusterctl's repository. */
const GO_VERSION = { major: 1, minor: 16 };

export async function installGoCapv(sandbox: FullSandbox, paths: GoCapvPaths): Promise<InstalledProvider> {
  const { clusterctl, controlPlane } = sandbox;
  await clusterctl.run(['init', `--infrastructure=vsphere:${addRelease(sandbox, paths.components)}`]);
  return Workspace.build(async (workspace) => {
    const { args, env, namespace, healthUrl } = await prepareManager(workspace, controlPlane, PROVIDER_LABEL);
    const credentials = workspace.write(
      'credentials.yaml',
      await mountedCredentials(controlPlane, namespace),
    );
    const manager = await startProcess({
      name: 'Go CAPV',
      command: resolve(paths.manager),
      args: [...args, '--leader-elect=false', '--diagnostics-address=0', `--credentials-file=${credentials}`],
      env,
      logPath: workspace.path('go-capv.log'),
      ready: () => answersOk(`${healthUrl}/readyz`),
    });
    workspace.onClose(() => manager.stop());
    return { log: () => manager.log(), stop: () => workspace.close() };
  });
}

export async function installOurs({ clusterctl, controlPlane }: FullSandbox): Promise<InstalledProvider> {
  await clusterctl.run(['init', `--infrastructure=${clusterctl.provider}`]);
  return Workspace.build(async (workspace) => {
    const manager = await createManager(workspace, controlPlane, { built: true });
    await manager.start();
    workspace.onClose(() => manager.stop());
    return { log: () => manager.log(), stop: () => workspace.close() };
  });
}

/** The CRDs and their objects stay, unless `flags` say otherwise. */
export async function uninstall(
  sandbox: FullSandbox,
  provider: InstalledProvider,
  flags: readonly string[] = [],
): Promise<void> {
  await restoreConversionServices(sandbox);
  await sandbox.clusterctl.run(['delete', '--infrastructure=vsphere', ...flags]);
  await provider.stop();
  // clusterctl leaves these, and the next provider cannot change the role that a binding names.
  const selector = `--selector=${labels.provider}=${PROVIDER_LABEL}`;
  await sandbox.kubectl(['delete', 'clusterrolebinding,clusterrole', selector]);
}

/** Undoes the sandbox's redirection: clusterctl would merge a service into it, and a CRD cannot have both. */
async function restoreConversionServices({ client }: FullSandbox): Promise<void> {
  const service = { namespace: 'capv-system', name: 'capv-webhook-service', path: '/convert' };
  const labelSelector = { matchLabels: { [labels.provider]: PROVIDER_LABEL } };
  for (const { metadata, spec } of (await client.list(crds, { labelSelector })).items) {
    if (!spec.conversion?.webhook) continue;
    await client.patch(crds, metadata, {
      spec: { conversion: { webhook: { clientConfig: { url: null, service } } } },
    });
  }
}

/** Puts it beside our own release, and returns its version. */
function addRelease({ directory }: FullSandbox, components: string): string {
  const version = `v${GO_VERSION.major}.${GO_VERSION.minor}.0`;
  const folder = join(directory, 'repository', PROVIDER_LABEL, version);
  const metadata = {
    apiVersion: 'clusterctl.cluster.x-k8s.io/v1alpha3',
    kind: 'Metadata',
    releaseSeries: [{ ...GO_VERSION, contract: 'v1beta2' }],
  };
  mkdirSync(folder, { recursive: true });
  copyFileSync(components, join(folder, 'infrastructure-components.yaml'));
  writeFileSync(join(folder, 'metadata.yaml'), stringify(metadata));
  return version;
}
