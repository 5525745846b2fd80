import { mkdtempSync } from 'node:fs';
import {
  type ManagementCluster,
  type ManagementOptions,
  startManagementCluster,
} from './management-cluster.ts';
import { freePort } from './processes.ts';
import { type Simulator, type SimulatorOptions, startSimulator } from './simulator.ts';
import { toolPath } from './tools.ts';
import { startWorkload, type Workload, type WorkloadPlace } from './workload.ts';
import { Workspace } from './workspace.ts';

type VCenterOptions = Omit<SimulatorOptions, 'binary' | 'directory'>;

export interface SandboxOptions extends ManagementOptions {
  readonly simulator?: VCenterOptions;
  /** Of the full profile's Cluster. */
  readonly namespace?: string;
}

export interface Sandbox extends ManagementCluster {
  /** Another vCenter, which stops with the sandbox. Fixtures take it as `{ client, simulator }`. */
  addSimulator(options?: VCenterOptions): Promise<Simulator>;
}

export interface FullSandbox extends Sandbox {
  readonly workload: Workload;
  /** The same sandbox with another workload cluster, in a new namespace of the same name. */
  addWorkload(name: string): Promise<FullSandbox>;
}

export function startSandbox(options: SandboxOptions & { profile: 'full' }): Promise<FullSandbox>;
export function startSandbox(options?: SandboxOptions): Promise<Sandbox>;
export function startSandbox(options: SandboxOptions = {}): Promise<Sandbox | FullSandbox> {
  return Workspace.build(async (workspace) => {
    options.onStep?.('Starting the simulated vCenter and the management cluster');
    const addSimulator: Sandbox['addSimulator'] = (more) => startVCenter(workspace, more);
    const management = await startManagementCluster(
      workspace,
      await addSimulator(options.simulator),
      options,
    );
    if (options.profile !== 'full') return { ...management, addSimulator };

    options.onStep?.("Starting the workload cluster's API server");
    const withWorkload = async (place: WorkloadPlace): Promise<FullSandbox> => ({
      ...management,
      addSimulator,
      workload: await startWorkload(workspace, management, place),
      addWorkload: (name) => withWorkload({ name, namespace: name }),
    });
    const { namespace = 'default', ports } = options;
    return withWorkload({ name: 'demo', namespace, port: ports?.workload });
  });
}

/**
 * A second, empty management cluster that shares the simulator and the workload cluster of `source`.
 * Only workers can join from it: a control plane guest looks for its Machine in `source`.
 */
export function startMoveTarget(source: FullSandbox, options?: ManagementOptions): Promise<FullSandbox> {
  return Workspace.build(async (workspace) => ({
    ...source,
    ...(await startManagementCluster(workspace, source.simulator, { ...options, profile: 'full' })),
  }));
}

export async function startVCenter(workspace: Workspace, options?: VCenterOptions): Promise<Simulator> {
  const directory = mkdtempSync(workspace.path('simulator-'));
  // OpenShift takes no port above 32767, and those that the kernel picks are higher.
  const port = await freePort();
  const simulator = await startSimulator({
    port,
    ...options,
    binary: await toolPath('simulator'),
    directory,
  });
  workspace.onClose(() => simulator.stop());
  return simulator;
}
