import { auditManager } from './audit.ts';
import { configureClusterctl } from './clusterctl.ts';
import { startControlPlane } from './control-plane.ts';
import { installWithClusterctl, startClusterApi, startControllerManager } from './full-install.ts';
import { createManager, type ManagerDefaults } from './manager.ts';
import { type FullSandbox, vsphereVariables } from './sandbox.ts';
import { Workspace } from './workspace.ts';

/**
 * A second, empty management cluster that shares the simulator and the workload cluster of `source`.
 * Only workers can join from it: a control plane guest looks for its Machine in `source`.
 */
export function startMoveTarget(source: FullSandbox, defaults?: ManagerDefaults): Promise<FullSandbox> {
  return Workspace.build(async (workspace) => {
    const { simulator, workload } = source;
    const audit = auditManager(workspace);
    const controlPlane = await startControlPlane({ flags: audit.apiServerFlags });
    workspace.onClose(() => controlPlane.stop());
    const { client, kubectl } = controlPlane;
    const clusterctl = await configureClusterctl(workspace, controlPlane, vsphereVariables(simulator));
    await installWithClusterctl(client, clusterctl);
    await startControllerManager(workspace, controlPlane);
    await startClusterApi(workspace, controlPlane);
    const manager = await createManager(workspace, controlPlane, defaults);
    await manager.start();
    return {
      client,
      controlPlane,
      simulator,
      manager,
      kubectl,
      clusterctl,
      workload,
      directory: workspace.directory,
      managerRequests: () => audit.requests(),
      stop: () => workspace.close(),
    };
  });
}
