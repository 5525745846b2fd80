import type { Series } from '../../../../hack/bench/figures.ts';
import type { Measurement } from '../../../../hack/bench/measure.ts';

/** Ten machines that cost exactly what the plain targets allow. */
export function runOf({
  seconds = 20,
  cpuSeconds = 10,
  peakMemoryMiB = 150,
  calls = 40,
  writes = 100,
  slowReplies = 10,
  ready = 10,
  vms = 10,
  flaws = 0,
  idleCalls = 0,
  idlePolls = 1,
  idleWrites = 0,
  restartCalls = 30,
  deletionCalls = 60,
  vmsLeft = 0,
} = {}): Measurement {
  return {
    machines: 10,
    creation: {
      start: { seconds: 1, cpuSeconds: 2 },
      setupSeconds: 0.5,
      burst: {
        seconds,
        submitSeconds: 1,
        ready,
        cpuSeconds: { manager: 7, simulator: 1, apiServer: 9, etcd: 1, generator: 0.5 },
        webhooks: { count: 1000, slow: slowReplies },
      },
      calls: { CloneVM_Task: 10, WaitForUpdatesEx: calls - 10 },
      writes: { 'patch vspherevms': writes },
      cpuSeconds,
      peakMemoryMiB,
      vms,
      flaws,
    },
    idle: {
      calls: { WaitForUpdatesEx: idlePolls, CurrentTime: idleCalls },
      writes: { 'patch leases': 5, 'patch vspherevms/status': idleWrites },
    },
    restart: { calls: { WaitForUpdatesEx: restartCalls }, writes: {} },
    deletion: { seconds: 1, vmsLeft, calls: { Destroy_Task: deletionCalls }, writes: {} },
  };
}

export type Costs = Parameters<typeof runOf>[0];

export function seriesOf(provider: string, ...runs: Costs[]): Series {
  return { provider, load: 'ten', runs: runs.map((costs) => runOf(costs)) };
}
