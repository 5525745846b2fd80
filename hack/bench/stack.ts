// The light sandbox without its provider, so that any provider can be put on the same servers.
import { auditManager } from '../sandbox/audit.ts';
import { startControlPlane } from '../sandbox/control-plane.ts';
import type { Sandbox } from '../sandbox/sandbox.ts';
import { type SimulatorOptions, startSimulator } from '../sandbox/simulator.ts';
import { toolPath } from '../sandbox/tools.ts';
import { Workspace } from '../sandbox/workspace.ts';

export interface Stack extends Pick<Sandbox, 'client' | 'controlPlane' | 'simulator' | 'managerRequests'> {
  readonly workspace: Workspace;
}

export type Delays = Pick<SimulatorOptions, 'callDelayMs' | 'guestDelayMs'>;

/** With 2,000 machines the API server holds 700 MiB, and would never stop collecting under the sandbox's limit. */
const ROOMY_HEAP = { GOMEMLIMIT: process.env['GOMEMLIMIT'] ?? '3GiB' };

export async function withStack<T>(delays: Delays, work: (stack: Stack) => Promise<T>): Promise<T> {
  const workspace = new Workspace();
  try {
    const binary = await toolPath('simulator');
    const simulator = await startSimulator({ ...delays, binary, directory: workspace.path('simulator') });
    workspace.onClose(() => simulator.stop());
    const audit = auditManager(workspace);
    const controlPlane = await startControlPlane({ flags: audit.apiServerFlags, env: ROOMY_HEAP });
    workspace.onClose(() => controlPlane.stop());
    const { client } = controlPlane;
    return await work({
      workspace,
      simulator,
      controlPlane,
      client,
      managerRequests: () => audit.requests(),
    });
  } finally {
    await workspace.close();
  }
}
