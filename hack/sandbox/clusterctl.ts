import { stringify } from 'yaml';
import { writeRelease } from '../generate/release.ts';
import { CLUSTER_API_PROVIDERS, clusterApiRelease } from './cluster-api-release.ts';
import type { ControlPlane } from './control-plane.ts';
import { LAZY_GO_COLLECTOR, run } from './processes.ts';
import { toolPath } from './tools.ts';
import type { Workspace } from './workspace.ts';

export interface Clusterctl {
  /** `variables` add to those of the configuration file. */
  run(args: readonly string[], variables?: Record<string, string>): Promise<string>;
  /** Installs Cluster API and our provider. */
  init(flags?: readonly string[]): Promise<void>;
  readonly configPath: string;
  /** The folder that holds our releases. */
  readonly repository: string;
  /** The value of --infrastructure that selects our release. */
  readonly provider: string;
}

/** The real clusterctl, with local repositories only. */
export async function configureClusterctl(
  workspace: Workspace,
  controlPlane: ControlPlane,
  variables: Record<string, string>,
): Promise<Clusterctl> {
  const upstream = await clusterApiRelease();
  const repository = workspace.path('repository');
  const ours = await writeRelease(repository);
  const provider = `vsphere:${ours.version}`;
  const configPath = workspace.write(
    'clusterctl.yaml',
    stringify({
      providers: [
        ...CLUSTER_API_PROVIDERS.map(({ name, type, label }) => ({
          name,
          type,
          url: upstream.componentsPath(label),
        })),
        { name: 'vsphere', type: 'InfrastructureProvider', url: ours.componentsPath },
      ],
      CLUSTERCTL_DISABLE_VERSIONCHECK: 'true',
      ...variables,
    }),
  );

  const clusterctl: Clusterctl['run'] = async (args, more) =>
    run({
      command: await toolPath('clusterctl'),
      args: [...args, `--config=${configPath}`],
      env: {
        // The environment outranks the file, and may describe the user's real vCenter.
        ...Object.fromEntries(
          Object.keys(process.env)
            .filter((name) => /^(VSPHERE|CONTROL_PLANE)_/.test(name))
            .map((name) => [name, undefined]),
        ),
        ...LAZY_GO_COLLECTOR,
        ...more,
        KUBECONFIG: controlPlane.kubeconfigPath,
        // Keeps the user's overrides folder out.
        XDG_CONFIG_HOME: workspace.directory,
        GOPROXY: 'off',
      },
    });

  return {
    run: clusterctl,
    configPath,
    repository,
    provider,
    async init(flags = []) {
      await clusterctl([
        'init',
        `--core=cluster-api:${upstream.version}`,
        `--bootstrap=kubeadm:${upstream.version}`,
        `--control-plane=kubeadm:${upstream.version}`,
        `--infrastructure=${provider}`,
        ...flags,
      ]);
    },
  };
}
