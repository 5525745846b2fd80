import { type VSphereMachine, vsphereMachines } from '../../api/v1beta2/vsphere-machine.ts';
import type { KubeClient } from '../../pkg/kube/client.ts';
import type { Manager } from '../sandbox/manager.ts';
import { waitFor } from '../sandbox/processes.ts';

const TIMEOUT_MS = 10 * 60_000;
const CONTROLLERS = ['vspheremachine', 'vspherevm'];

/** Follows a watch, since listing hundreds of objects again and again would slow what is measured. */
export async function waitForMachines(
  client: KubeClient,
  description: string,
  holds: (machines: readonly VSphereMachine[]) => boolean,
): Promise<void> {
  const follow = async (): Promise<boolean> => {
    const { items, resourceVersion } = await client.list(vsphereMachines);
    if (holds(items)) return true;
    const known = new Map(items.map((machine) => [machine.metadata.uid, machine]));
    const reached = new AbortController();
    const options = { resourceVersion, timeoutSeconds: 20, idleTimeoutMs: 30_000, signal: reached.signal };
    try {
      await client.watch(vsphereMachines, options, ({ type, object }) => {
        if (type === 'DELETED') known.delete(object.metadata.uid);
        else if (type !== 'BOOKMARK') known.set(object.metadata.uid, object);
        if (holds([...known.values()])) reached.abort();
      });
    } catch (error) {
      if (!reached.signal.aborted) throw error;
    }
    return reached.signal.aborted;
  };
  await waitFor(description, follow, TIMEOUT_MS);
}

/** Waits until both machine controllers have ended `more` further runs, and no work is left. */
export async function waitForRuns(manager: Manager, more: number, since = ''): Promise<void> {
  const runs = (metrics: string, controller: string): number =>
    total(metrics, 'controller_runtime_reconcile_total', controller);
  const isDone = (metrics: string, controller: string): boolean =>
    runs(metrics, controller) >= runs(since, controller) + more &&
    total(metrics, 'workqueue_depth', controller) === 0 &&
    total(metrics, 'controller_runtime_active_workers', controller) === 0;
  await waitFor(
    `${more} runs of each machine controller`,
    async () => {
      const metrics = await metricsOf(manager);
      return CONTROLLERS.every((controller) => isDone(metrics, controller));
    },
    TIMEOUT_MS,
    250,
  );
}

export async function metricsOf(manager: Manager): Promise<string> {
  return (await fetch(manager.metricsUrl)).text();
}

function total(metrics: string, name: string, controller: string): number {
  const series = new RegExp(`^${name}\\{[^}]*controller="${controller}"[^}]*\\} (\\S+)$`, 'gim');
  return [...metrics.matchAll(series)].reduce((sum, [, value]) => sum + Number(value), 0);
}
