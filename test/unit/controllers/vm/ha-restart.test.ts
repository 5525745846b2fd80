import assert from 'node:assert/strict';
import { HaRestart } from '../../../../controllers/vm/ha-restart.ts';

const minute = 60_000;
const off: any = { readable: true, powerState: 'poweredOff', host: { value: 'here' } };

function viewOf({ ha = true, other = 'connected', inMaintenance = false, sites = 0, readable = true }): any {
  const hosts = ['here', 'there'].map((value) => ({ type: 'HostSystem', value }));
  const configurationEx = {
    _type: 'ClusterConfigInfoEx',
    dasConfig: { enabled: ha },
    vsanHostConfig: hosts
      .slice(0, sites)
      .map((hostSystem) => ({ hostSystem, faultDomainInfo: { name: hostSystem.value } })),
  };
  return {
    computeResource: () => ({
      properties: { configurationEx: readable ? configurationEx : undefined, host: hosts },
    }),
    subjectsOfRunning: () => new Set(),
    get: (id: string) => ({
      properties: {
        parent: { type: 'ClusterComputeResource', value: 'cluster' },
        'runtime.connectionState': id === 'there' ? other : 'connected',
        'runtime.inMaintenanceMode': id === 'there' && inMaintenance,
      },
    }),
  };
}

describe('a stopped node', () => {
  for (const [cluster, minutes] of [
    [{}, undefined],
    [{ other: 'notResponding' }, 15],
    [{ other: 'notResponding', ha: false }, undefined],
    [{ other: 'notResponding', inMaintenance: true }, undefined],
    [{ other: 'disconnected' }, undefined],
    [{ other: 'notResponding', readable: false }, undefined],
    [{ sites: 2 }, 2],
    [{ sites: 2, other: 'notResponding' }, 15],
  ] as const) {
    it(`is left to HA for ${minutes ?? 0} minutes in ${JSON.stringify(cluster)}`, () => {
      assert.equal(
        new HaRestart().hold(viewOf(cluster), off, true, 0)?.remainingMs,
        minutes && minutes * minute,
      );
    });
  }

  it('is powered on in the end, and left to HA again the next time', () => {
    const [restart, view] = [new HaRestart(), viewOf({ other: 'notResponding' })];
    const left = (vm: any, at: number) => restart.hold(view, vm, true, at * minute)?.remainingMs;
    assert.deepEqual(
      [
        left(off, 1),
        left(off, 15),
        left(off, 16),
        left({ ...off, powerState: 'poweredOn' }, 17),
        left(off, 18),
      ],
      [15 * minute, minute, undefined, undefined, 15 * minute],
    );
  });

  it('is not waited for if it never ran, since HA knows nothing of it', () => {
    assert.equal(new HaRestart().hold(viewOf({ other: 'notResponding' }), off, false), undefined);
  });
});
