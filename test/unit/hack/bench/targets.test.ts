import assert from 'node:assert/strict';
import type { Measurement } from '../../../../hack/bench/measure.ts';
import { formatReport } from '../../../../hack/bench/report.ts';
import { targetsOf } from '../../../../hack/bench/targets.ts';

const atTheLimits: Measurement = {
  machines: 10,
  creation: {
    seconds: 1,
    vms: 10,
    calls: { CloneVM_Task: 10, WaitForUpdatesEx: 40 },
    writes: { 'patch vspherevms': 119, 'patch leases': 1 },
  },
  restart: { calls: { Login: 1, WaitForUpdatesEx: 29 }, writes: {} },
  idle: { resyncs: 3, calls: { WaitForUpdatesEx: 1 }, writes: { 'patch leases': 5 } },
  deletion: { seconds: 1, vmsLeft: 0, calls: { Destroy_Task: 10, RetrievePropertiesEx: 50 }, writes: {} },
};

const missedBy = (measurement: Measurement) => targetsOf(measurement).filter(({ met }) => !met);

describe('benchmark targets', () => {
  it('are met at their limits', () => {
    assert.deepEqual(missedBy(atTheLimits), []);
  });

  for (const [phase, kind, name, missed] of [
    ['creation', 'calls', 'WaitForUpdatesEx', 'vCenter calls per new VM'],
    ['creation', 'writes', 'create events (409)', 'Kubernetes writes per new VM'],
    ['idle', 'calls', 'CurrentTime', 'vCenter calls while idle, besides the long poll'],
    ['idle', 'calls', 'WaitForUpdatesEx', 'Long-poll renewals while idle'],
    ['idle', 'writes', 'patch vspherevms/status', 'Writes while idle, besides the Lease'],
    ['restart', 'calls', 'Login', 'vCenter calls after a restart'],
    ['deletion', 'calls', 'RetrievePropertiesEx', 'vCenter calls per deleted VM'],
  ] as const) {
    it(`miss "${missed}" with one more ${name}`, () => {
      const measurement = structuredClone(atTheLimits);
      const counts: Record<string, number> = measurement[phase][kind];
      counts[name] = (counts[name] ?? 0) + 1;
      assert.deepEqual(
        missedBy(measurement).map((target) => target.name),
        [missed],
      );
      assert.match(formatReport(measurement, targetsOf(measurement)), new RegExp(`${missed} .* MISSED`));
    });
  }
});
