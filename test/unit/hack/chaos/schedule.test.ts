import assert from 'node:assert/strict';
import { describeStrike, FEWEST_CALLS, scheduleOf, TROUBLES } from '../../../../hack/chaos/mixed/schedule.ts';

describe('scheduleOf', () => {
  it('gives a seed the same schedule on every machine', () => {
    assert.deepEqual(scheduleOf(78).map(describeStrike), [
      'session expiry before vCenter call 3',
      'vCenter restart before Kubernetes call 14',
      'API server restart before vCenter call 10',
      'failed task before vCenter call 13',
      'paused leader before vCenter call 14',
      'dropped watches before vCenter call 16',
      'dropped watches before vCenter call 19',
    ]);
  });

  it('brings every trouble to every call to vCenter, and none after the last', () => {
    const strikes = Array.from({ length: 1000 }, (_, seed) => scheduleOf(seed)).flat();
    const everyCall = Array.from({ length: FEWEST_CALLS.vcenter }, (_, index) => index + 1);
    for (const trouble of TROUBLES) {
      const own = strikes.filter((strike) => strike.trouble === trouble && strike.to === 'vcenter');
      assert.deepEqual(new Set(own.map(({ call }) => call)), new Set(everyCall), trouble);
    }
  });
});
