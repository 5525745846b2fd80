// Counts what the manager asks of both servers, as those servers saw it.
import { setTimeout as sleep } from 'node:timers/promises';
import { isWrite } from '../sandbox/audit.ts';
import type { Stack } from './stack.ts';

export type Counts = Readonly<Record<string, number>>;

export interface Traffic {
  /** Every HTTP request to vCenter, by method. */
  readonly calls: Counts;
  /** Every mutating request to Kubernetes, as "VERB RESOURCE", with the status code if it failed. */
  readonly writes: Counts;
}

export const LONG_POLL = 'WaitForUpdatesEx';
export const isLeaseWrite = (name: string): boolean => /^\w+ leases\b/.test(name);

const QUIET_MS = 2000;
const QUIET_ATTEMPTS = 15;

export function sum(counts: Counts, include: (name: string) => boolean = () => true): number {
  return Object.entries(counts).reduce((total, [name, count]) => total + (include(name) ? count : 0), 0);
}

/** The traffic while `work` runs, and after it until the manager falls quiet. */
export async function trafficOf<T>(stack: Stack, work: () => Promise<T>): Promise<Traffic & { result: T }> {
  await stack.simulator.resetStats();
  const first = stack.managerRequests().length;
  const soFar = async (): Promise<Traffic> => {
    const writes: Record<string, number> = {};
    for (const { verb, resource, code } of stack.managerRequests().slice(first).filter(isWrite)) {
      const name = `${verb} ${resource}${code >= 400 ? ` (${code})` : ''}`;
      writes[name] = (writes[name] ?? 0) + 1;
    }
    const calls: Record<string, number> = {};
    for (const [call, count] of Object.entries((await stack.simulator.stats()).calls)) {
      // Ids in REST paths differ from run to run.
      const name = call.replace(/\/id:[^/?]+/, '/ID');
      calls[name] = (calls[name] ?? 0) + count;
    }
    return { calls, writes };
  };
  const activity = ({ calls, writes }: Traffic): number =>
    sum(calls) + sum(writes, (name) => !isLeaseWrite(name));

  const result = await work();
  let traffic = await soFar();
  // A manager that never falls quiet is no error here: it shows in the counts.
  for (let attempt = 0; attempt < QUIET_ATTEMPTS; attempt++) {
    const before = activity(traffic);
    await sleep(QUIET_MS);
    traffic = await soFar();
    if (activity(traffic) === before) break;
  }
  return { ...traffic, result };
}
