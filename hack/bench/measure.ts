import PQueue from 'p-queue';
import { type VSphereMachine, vsphereMachines } from '../../api/v1beta2/vsphere-machine.ts';
import { createCluster, createMachine } from '../sandbox/fixtures.ts';
import { waitFor } from '../sandbox/processes.ts';
import type { Sandbox } from '../sandbox/sandbox.ts';
import { LONG_POLL, type Traffic, trafficOf } from './traffic.ts';
import { type Usage, usageOf } from './usage.ts';
import { metricsOf, waitForMachines, waitForRuns } from './waits.ts';

export interface Measurement {
  readonly machines: number;
  /** From an empty cluster, so the login and the first read of the inventory count too. */
  readonly creation: Traffic & {
    readonly seconds: number;
    readonly vms: number;
    readonly manager?: Usage;
    readonly simulator?: Usage;
  };
  /** From SIGTERM until the next run has reconciled every object. */
  readonly restart: Traffic;
  readonly idle: Traffic & { readonly resyncs: number };
  readonly deletion: Traffic & { readonly seconds: number; readonly vmsLeft: number };
}

const RESYNCS = 3;
const CLIENT_CONCURRENCY = 20;

/** Takes a fresh light sandbox through the life of `machines` machines. */
export async function measure(
  sandbox: Sandbox,
  machines: number,
  onStep: (step: string) => void = () => {},
): Promise<Measurement> {
  const { client, manager, simulator } = sandbox;
  const names = Array.from({ length: machines }, (_, index) => `bench-${index}`);
  const forEachName = (work: (name: string) => Promise<unknown>): Promise<unknown> =>
    new PQueue({ concurrency: CLIENT_CONCURRENCY }).addAll(names.map((name) => () => work(name)));
  const countVms = async (): Promise<number> =>
    (await simulator.vms()).filter(({ name }) => name.startsWith('bench-')).length;
  const namespace = 'default';

  const timed = async (work: () => Promise<unknown>): Promise<Traffic & { seconds: number }> => {
    let seconds = 0;
    const traffic = await trafficOf(sandbox, async () => {
      const start = performance.now();
      await work();
      seconds = Math.round((performance.now() - start) / 100) / 10;
    });
    return { seconds, ...traffic };
  };
  const restartWith = (flags: readonly string[]): Promise<Traffic> =>
    trafficOf(sandbox, async () => {
      await manager.stop();
      const polls = async (): Promise<number> => (await simulator.stats()).calls[LONG_POLL] ?? 0;
      const before = await polls();
      await manager.start({ flags });
      // The second poll shows that the inventory has arrived: runs before it may see nothing.
      await waitFor('the manager to watch vCenter', async () => (await polls()) >= before + 2);
      await waitForRuns(manager, machines);
    });

  onStep(`Creating ${machines} machines`);
  const created = await timed(async () => {
    const cluster = await createCluster(sandbox, { namespace });
    await forEachName((name) => createMachine(sandbox, cluster, { name }));
    await waitForMachines(
      client,
      'all machines to be ready',
      (all) => all.filter(isReady).length === machines,
    );
  });
  const usage = { manager: usageOf(manager.pid), simulator: usageOf(simulator.pid) };
  const creation = { ...created, ...usage, vms: await countVms() };

  onStep(`Idling through ${RESYNCS} resyncs`);
  await restartWith(['--sync-period=3s']);
  const idle = await trafficOf(sandbox, async () =>
    waitForRuns(manager, RESYNCS * machines, await metricsOf(manager)),
  );

  onStep('Restarting the manager');
  const restart = await restartWith([]);

  onStep('Deleting the machines');
  const deleted = await timed(async () => {
    await forEachName((name) => client.delete(vsphereMachines, { namespace, name }));
    await waitForMachines(client, 'all machines to go', (all) => all.length === 0);
  });
  const deletion = { ...deleted, vmsLeft: await countVms() };

  return { machines, creation, restart, idle: { ...idle, resyncs: RESYNCS }, deletion };
}

function isReady({ status }: VSphereMachine): boolean {
  return (
    status?.initialization?.provisioned === true &&
    status.conditions?.find(({ type }) => type === 'Ready')?.status === 'True'
  );
}
