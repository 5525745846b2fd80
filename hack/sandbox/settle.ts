import { labels } from '../../api/names.ts';
import type { KubeObject } from '../../api/objects.ts';
import { lastLines, messageOf, waitFor } from './processes.ts';
import { resourceOf } from './resources.ts';
import type { FullSandbox } from './sandbox.ts';
import type { Workload } from './workload.ts';

export interface ObservedMachine extends KubeObject {
  spec: { providerID?: string; infrastructureRef: { name: string } };
  status?: {
    phase?: string;
    nodeRef?: { name: string };
    conditions?: { type: string; status: string; message?: string }[];
  };
}

export interface Expectation {
  readonly controlPlanes: number;
  readonly workers: number;
  /** Machines that must be gone. */
  readonly without?: readonly ObservedMachine[];
  /** Hears the count of Machines by phase whenever it changes. */
  readonly onChange?: (summary: string) => void;
}

/** What `settle` needs of a sandbox. */
export interface Managed extends Pick<FullSandbox, 'client' | 'kubectl'> {
  readonly manager: { log(): string };
  readonly workload: Pick<Workload, 'name' | 'namespace' | 'guests'>;
}

const observedMachines = resourceOf<ObservedMachine>('cluster.x-k8s.io/v1beta2', 'Machine', true);
const TIMEOUT_MS = 6 * 60_000;

/** Waits until exactly the expected Machines exist, all of them Running and Ready. */
export async function settle(sandbox: Managed, expected: Expectation): Promise<ObservedMachine[]> {
  const unwanted = new Set(expected.without?.map(({ metadata }) => metadata.uid));
  let machines: ObservedMachine[] = [];
  let reported = '';
  try {
    await waitFor(
      `${expected.controlPlanes} control plane and ${expected.workers} worker Machines`,
      async () => {
        machines = (await sandbox.client.list(observedMachines, { namespace: sandbox.workload.namespace }))
          .items;
        const summary = summarize(machines);
        if (summary !== reported) expected.onChange?.((reported = summary));
        return (
          machines.length === expected.controlPlanes + expected.workers &&
          machines.filter(isControlPlane).length === expected.controlPlanes &&
          machines.every((machine) => isUp(machine) && !unwanted.has(machine.metadata.uid))
        );
      },
      TIMEOUT_MS,
      500,
    );
  } catch (error) {
    const lines = [
      messageOf(error),
      ...machines.map(
        (each) => `${each.metadata.name}: ${each.status?.phase} ${readyOf(each)?.message ?? ''}`,
      ),
      `Guests: ${JSON.stringify(sandbox.workload.guests.problems())}`,
      `The end of the manager's log:\n${lastLines(sandbox.manager.log())}`,
    ];
    throw new Error(lines.join('\n'), { cause: error });
  }
  return machines;
}

/** Deletes the Cluster as a user would, and waits until it is gone. */
export async function deleteWorkload({ kubectl, workload }: Managed): Promise<void> {
  const timeout = `--timeout=${TIMEOUT_MS}ms`;
  await kubectl(['delete', 'cluster', workload.name, `--namespace=${workload.namespace}`, timeout]);
}

export function isControlPlane({ metadata }: KubeObject): boolean {
  return metadata.labels?.[labels.controlPlane] !== undefined;
}

function isUp(machine: ObservedMachine): boolean {
  return machine.status?.phase === 'Running' && readyOf(machine)?.status === 'True';
}

function readyOf({ status }: ObservedMachine): { status: string; message?: string } | undefined {
  return status?.conditions?.find(({ type }) => type === 'Ready');
}

function summarize(machines: readonly ObservedMachine[]): string {
  const phases = machines.map(({ status }) => status?.phase ?? 'Pending').toSorted();
  return [...new Set(phases)]
    .map((phase) => `${phases.filter((each) => each === phase).length} ${phase}`)
    .join(', ');
}
