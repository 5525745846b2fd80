import type { KubeClient } from '../../pkg/kube/client.ts';
import { type AuditedRequest, auditManager } from './audit.ts';
import { type Clusterctl, configureClusterctl } from './clusterctl.ts';
import { type ControlPlane, startControlPlane } from './control-plane.ts';
import { installWithClusterctl, startClusterApi, startControllerManager } from './full-install.ts';
import { requireIsolation } from './isolation.ts';
import { installLight } from './light-install.ts';
import { createManager, type Manager, type ManagerDefaults } from './manager.ts';
import { type Simulator, type SimulatorOptions, startSimulator } from './simulator.ts';
import { toolPath } from './tools.ts';
import { startWorkload, type Workload } from './workload.ts';
import { Workspace } from './workspace.ts';

export interface SandboxOptions {
  /**
   * `light`, the default, has our provider, the simulator and the Cluster and Machine kinds; tests
   * play Cluster API's part with fixtures.ts. `full` runs Cluster API too, and has a workload cluster.
   */
  readonly profile?: 'light' | 'full';
  readonly simulator?: Omit<SimulatorOptions, 'binary' | 'directory'>;
  readonly manager?: ManagerDefaults;
  /** For clusterctl, such as CLUSTER_TOPOLOGY, which turns on a feature of Cluster API. */
  readonly variables?: Readonly<Record<string, string>>;
  /** Of the two API servers; free ones unless given. */
  readonly ports?: { readonly management?: number; readonly workload?: number };
  /** Hears of each step as it begins. */
  readonly onStep?: (step: string) => void;
}

export interface Sandbox {
  /** Has every permission on the management cluster. */
  readonly client: KubeClient;
  readonly controlPlane: ControlPlane;
  readonly simulator: Simulator;
  readonly manager: Manager;
  readonly kubectl: ControlPlane['kubectl'];
  readonly clusterctl: Clusterctl;
  /** Holds the logs, until the sandbox stops. */
  readonly directory: string;
  /** Every request of our manager so far, from the API server's audit log. */
  managerRequests(): AuditedRequest[];
  stop(): Promise<void>;
}

export interface FullSandbox extends Sandbox {
  readonly workload: Workload;
}

export function startSandbox(options: SandboxOptions & { profile: 'full' }): Promise<FullSandbox>;
export function startSandbox(options?: SandboxOptions): Promise<Sandbox>;
export async function startSandbox(options: SandboxOptions = {}): Promise<Sandbox | FullSandbox> {
  const { profile = 'light', onStep = () => {} } = options;
  if (profile === 'full') requireIsolation();

  return Workspace.build(async (workspace) => {
    onStep('Starting the simulated vCenter and the management cluster');
    const simulator = await startSimulator({
      ...options.simulator,
      binary: await toolPath('simulator'),
      directory: workspace.path('simulator'),
    });
    workspace.onClose(() => simulator.stop());
    const audit = auditManager(workspace);
    const controlPlane = await startControlPlane({
      port: options.ports?.management,
      flags: audit.apiServerFlags,
    });
    workspace.onClose(() => controlPlane.stop());
    const { client, kubectl } = controlPlane;
    const variables = { ...vsphereVariables(simulator), ...options.variables };
    const clusterctl = await configureClusterctl(workspace, controlPlane, variables);

    if (profile === 'full') {
      onStep(`clusterctl init --infrastructure ${clusterctl.provider}`);
      await installWithClusterctl(client, clusterctl);
      onStep('Starting the managers');
      await startControllerManager(workspace, controlPlane);
      await startClusterApi(workspace, controlPlane);
    } else {
      await installLight(client, variables);
    }
    const manager = await createManager(workspace, controlPlane, options.manager);
    await manager.start();

    const sandbox: Sandbox = {
      client,
      controlPlane,
      simulator,
      manager,
      kubectl,
      clusterctl,
      directory: workspace.directory,
      managerRequests: () => audit.requests(),
      stop: () => workspace.close(),
    };
    if (profile === 'light') return sandbox;
    onStep("Starting the workload cluster's API server");
    return { ...sandbox, workload: await startWorkload(workspace, sandbox, options.ports?.workload) };
  });
}

export function vsphereVariables({ inventory, ...vcenter }: Simulator): Record<string, string> {
  return {
    VSPHERE_SERVER: vcenter.server,
    VSPHERE_TLS_THUMBPRINT: vcenter.thumbprint,
    VSPHERE_USERNAME: vcenter.username,
    VSPHERE_PASSWORD: vcenter.password,
    VSPHERE_DATACENTER: inventory.datacenter,
    VSPHERE_DATASTORE: inventory.datastore,
    VSPHERE_FOLDER: inventory.folder,
    VSPHERE_NETWORK: inventory.network,
    VSPHERE_RESOURCE_POOL: inventory.resourcePool,
    VSPHERE_TEMPLATE: inventory.template,
  };
}
