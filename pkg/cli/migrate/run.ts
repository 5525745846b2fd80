// The work of the `migrate` commands. Each gives its exit code.
import { KubeClient } from '../../kube/client.ts';
import { loadKubeConfig } from '../../kube/kubeconfig.ts';
import type { Direction } from '../../openshift/migration/course.ts';
import { print, printable } from '../output.ts';
import { VCenters } from '../vcenters.ts';
import { usualTerms } from './lock.ts';
import { migrate } from './migrate.ts';
import { blockersOf, makePlan, type Plan } from './plan.ts';
import { planText, statusText } from './report.ts';
import { readStatus } from './status.ts';
import type { TrustFlags } from './vm-finder.ts';

export interface Flags extends TrustFlags {
  kubeconfig?: string;
  context?: string;
  output: string;
  rollback?: boolean;
  all?: boolean;
  timeout: number;
}

async function withClient(flags: Flags, work: (client: KubeClient) => Promise<number>): Promise<number> {
  const client = new KubeClient(loadKubeConfig(flags.kubeconfig, flags.context));
  try {
    return await work(client);
  } finally {
    await client.close();
  }
}

async function printPlan(plan: Plan, flags: Flags): Promise<number> {
  await print(flags.output, plan, (paint) => planText(plan, paint));
  return blockersOf(plan).length > 0 ? 1 : 0;
}

async function printStatus(client: KubeClient, flags: Flags): Promise<number> {
  const status = await readStatus(client);
  await print(flags.output, status, () => statusText(status));
  return 0;
}

export function runPlan(names: string[], flags: Flags): Promise<number> {
  return withClient(flags, async (client) => {
    const vcenters = new VCenters();
    const planning = makePlan({ client, vcenters, flags }, flags.rollback ? 'rollback' : 'apply', names);
    return printPlan((await planning.finally(() => vcenters.close())).plan, flags);
  });
}

export function runStatus(flags: Flags): Promise<number> {
  return withClient(flags, (client) => printStatus(client, flags));
}

function say(line: string): void {
  process.stderr.write(`${printable(line)}\n`);
}

export function runMigration(direction: Direction, names: string[], flags: Flags): Promise<number> {
  const interrupted = new AbortController();
  // Once, so that a second signal ends the process at once.
  for (const name of ['SIGINT', 'SIGTERM'])
    process.once(name, () => interrupted.abort(new Error(`stopped by ${name}`)));
  // Nobody may be reading the progress any more, which must not end the run.
  process.stderr.on('error', () => {});
  return withClient(flags, async (client) => {
    const { signal } = interrupted;
    const { timeout: timeoutMs } = flags;
    const plan = await migrate({
      client,
      direction,
      names,
      flags,
      signal,
      say,
      timeoutMs,
      terms: usualTerms(),
    });
    return blockersOf(plan).length > 0 ? printPlan(plan, flags) : printStatus(client, flags);
  });
}
