// One run: one provider, one load, fresh servers.
import { type VSphereMachine, vsphereMachines } from '../../api/v1beta2/vsphere-machine.ts';
import { prepareMachine } from '../sandbox/fixtures.ts';
import type { Manager } from '../sandbox/manager.ts';
import { waitFor } from '../sandbox/processes.ts';
import { inParallel, type Load, NAMESPACE } from './loads.ts';
import { type WebhookReplies, webhookRepliesBetween } from './metrics.ts';
import type { Provider } from './providers.ts';
import { type Delays, type Stack, withStack } from './stack.ts';
import { LONG_POLL, type Traffic, trafficOf } from './traffic.ts';
import { cpuSecondsOf, peakMemoryMiBOf } from './usage.ts';
import { metricsOf, timeUntil, waitForRuns } from './waits.ts';

type CpuSeconds = Readonly<Record<'manager' | 'simulator' | 'apiServer' | 'etcd' | 'generator', number>>;

/** From the first VSphereMachine until all are ready. */
export interface Burst {
  readonly seconds: number;
  /** Until the last VSphereMachine was accepted. */
  readonly submitSeconds: number;
  readonly ready: number;
  readonly cpuSeconds: CpuSeconds;
  readonly webhooks: WebhookReplies;
}

/** From the manager's launch until it falls quiet, so the login and the clusters count too. */
export interface Creation extends Traffic {
  /** Until /readyz answers. */
  readonly start: { readonly seconds: number; readonly cpuSeconds: number };
  /** From then until the clusters and zones are ready. */
  readonly setupSeconds: number;
  readonly burst: Burst;
  readonly cpuSeconds: number;
  readonly peakMemoryMiB: number;
  readonly vms: number;
  readonly flaws: number;
}

export interface Afterlife {
  readonly idle: Traffic;
  /** From SIGTERM until the next run has reconciled every object. */
  readonly restart: Traffic;
  readonly deletion: Traffic & { readonly seconds: number; readonly vmsLeft: number };
}

export interface Measurement extends Partial<Afterlife> {
  readonly machines: number;
  readonly creation: Creation;
}

export interface MeasureOptions extends Delays {
  /** Whether our manager goes on to idle, restart and delete. */
  readonly afterlife?: boolean;
}

const RESYNCS = 3;
const PREFIX = 'bench-';

export function measure(provider: Provider, load: Load, options: MeasureOptions): Promise<Measurement> {
  const { afterlife, ...delays } = options;
  const { machines } = load;
  return withStack(delays, async (stack) => {
    await load.seed?.(stack);
    const startManager = await provider.install(stack);

    const { result, ...traffic } = await trafficOf(stack, async () => {
      const [seconds, manager] = await timed(startManager);
      const start = { seconds, cpuSeconds: cpuSecondsOf(manager.pid) };
      const [setupSeconds, planned] = await timed(() => load.plan(stack));
      const submissions = await inParallel(planned, ({ cluster, ...machine }, index) =>
        prepareMachine(stack, cluster, { ...machine, name: `${PREFIX}${index}` }),
      );
      const [burst] = await Promise.all([measureBurst(stack, manager.pid, submissions), load.steer?.(stack)]);
      return { manager, start, setupSeconds, burst };
    });
    const { manager, ...times } = result;
    const creation = {
      ...times,
      ...traffic,
      cpuSeconds: cpuSecondsOf(manager.pid),
      peakMemoryMiB: peakMemoryMiBOf(manager.pid),
      vms: await countVms(stack),
      flaws: (await load.flaws?.(stack)) ?? 0,
    };
    const goesOn = afterlife && creation.burst.ready === machines;
    return {
      machines,
      creation,
      ...(goesOn && manager.ours && (await measureAfterlife(stack, manager.ours, machines))),
    };
  });
}

async function measureBurst(
  { client, controlPlane, simulator }: Stack,
  manager: number,
  submissions: readonly (() => Promise<unknown>)[],
): Promise<Burst> {
  const apiServerMetrics = (): Promise<string> => controlPlane.kubectl(['get', '--raw=/metrics']);
  const pids = { manager, simulator: simulator.pid, ...controlPlane.pids(), generator: process.pid };
  const cpuSince = (earlier?: CpuSeconds): CpuSeconds =>
    Object.fromEntries(
      Object.entries(pids).map(([name, pid]) => [
        name,
        cpuSecondsOf(pid) - (earlier?.[name as keyof CpuSeconds] ?? 0),
      ]),
    ) as CpuSeconds;

  const metricsBefore = await apiServerMetrics();
  const cpuBefore = cpuSince();
  let submitSeconds = 0;
  const { seconds, count } = await timeUntil(
    client,
    { counts: isReady, wanted: submissions.length },
    async () => {
      [submitSeconds] = await timed(() => inParallel(submissions, (submit) => submit()));
    },
  );
  const cpuSeconds = cpuSince(cpuBefore);
  const webhooks = webhookRepliesBetween(metricsBefore, await apiServerMetrics());
  return { seconds, submitSeconds, ready: count, cpuSeconds, webhooks };
}

async function measureAfterlife(stack: Stack, manager: Manager, machines: number): Promise<Afterlife> {
  const { client, simulator } = stack;
  const restartWith = (flags: readonly string[]): Promise<Traffic> =>
    trafficOf(stack, async () => {
      await manager.stop();
      const polls = async (): Promise<number> => (await simulator.stats()).calls[LONG_POLL] ?? 0;
      const before = await polls();
      await manager.start({ flags });
      // The second poll shows that the inventory has arrived: runs before it may see nothing.
      await waitFor('the manager to watch vCenter', async () => (await polls()) >= before + 2);
      await waitForRuns(manager, machines);
    });

  await restartWith(['--sync-period=3s']);
  const idle = await trafficOf(stack, async () =>
    waitForRuns(manager, RESYNCS * machines, await metricsOf(manager)),
  );
  const restart = await restartWith([]);

  const names = Array.from({ length: machines }, (_, index) => `${PREFIX}${index}`);
  const { result, ...traffic } = await trafficOf(stack, () =>
    timeUntil(client, { counts: () => true, wanted: 0 }, () =>
      inParallel(names, (name) => client.delete(vsphereMachines, { namespace: NAMESPACE, name })),
    ),
  );
  return { idle, restart, deletion: { ...traffic, seconds: result.seconds, vmsLeft: await countVms(stack) } };
}

async function timed<T>(work: () => Promise<T>): Promise<[seconds: number, result: T]> {
  const start = performance.now();
  const result = await work();
  return [(performance.now() - start) / 1000, result];
}

async function countVms({ simulator }: Stack): Promise<number> {
  return (await simulator.vms()).filter(({ name }) => name.startsWith(PREFIX)).length;
}

function isReady({ status }: VSphereMachine): boolean {
  return (
    status?.initialization?.provisioned === true &&
    status.conditions?.find(({ type }) => type === 'Ready')?.status === 'True'
  );
}
