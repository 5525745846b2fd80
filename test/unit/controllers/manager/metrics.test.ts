import assert from 'node:assert/strict';
import { Registry } from 'prom-client';
import { labels } from '../../../../api/names.ts';
import { registerObjectMetrics } from '../../../../controllers/manager/metrics.ts';

const hour = 3_600_000;
const ago = (hours: number) => new Date(Date.now() - hours * hour).toISOString();
const condition = (type: string, status: string, reason: string, hours = 9) => ({
  type,
  status,
  reason,
  lastTransitionTime: ago(hours),
});
const waiting = (reason: string, hours?: number) => [
  condition('Ready', 'False', 'NotReady', hours),
  condition('VirtualMachineProvisioned', 'False', reason),
];
const ready = [
  condition('Ready', 'True', 'Ready'),
  condition('VirtualMachineProvisioned', 'True', 'Provisioned'),
];

function machine(conditions?: object[], metadata: object = {}, provisioned?: boolean): any {
  return {
    metadata: {
      namespace: 'ns',
      labels: { [labels.clusterName]: 'c' },
      creationTimestamp: ago(9),
      ...metadata,
    },
    spec: {},
    status: { conditions, initialization: { provisioned } },
  };
}

function setUp(machines: any[], zones: any[] = [], watchFilter?: string) {
  const registry = new Registry();
  const listeners: any[] = [];
  const vsphereMachines = { list: () => machines, onChange: (listener: any) => listeners.push(listener) };
  registerObjectMetrics({
    registry,
    caches: { vsphereMachines, zones: { list: () => zones } } as any,
    watchFilter,
  });
  return {
    change: (next: any, previous: any) => listeners.forEach((listener) => listener(next, previous)),
    /** Times are given in whole hours, so that they do not depend on how long the test takes. */
    series: async (name: string) => {
      const lines = (await registry.metrics()).split('\n').filter((line) => line.split(/[{ ]/)[0] === name);
      return lines.map((line) => {
        const value = Number(line.split(' ').at(-1));
        const values = [...line.matchAll(/"(.*?)"/g)].map((match) => match[1]);
        return [...values, /seconds(_sum)?$/.test(name) ? Math.round(value / 3600) : value].join(' ');
      });
    },
  };
}

describe('the metrics of machines and zones', () => {
  const paused = condition('Paused', 'True', 'Paused');
  const cases: [string, any, string, number?][] = [
    ['has no status', machine(), 'provisioning None', 9],
    ['waits for its clone', machine(waiting('WaitingForClone', 1)), 'provisioning WaitingForClone', 9],
    ["has another provider's reason", machine(waiting('Whatever')), 'provisioning Other', 9],
    ['is ready', machine(ready, {}, true), 'ready Provisioned'],
    ['has lost its VM', machine(waiting('NotFoundByBIOSUUID', 2), {}, true), 'unready NotFoundByBIOSUUID', 2],
    [
      'is held',
      machine(waiting('VMNotVisible'), { deletionTimestamp: ago(3) }, true),
      'deleting VMNotVisible',
      3,
    ],
    [
      'is paused',
      machine([...waiting('Deleting'), paused], { deletionTimestamp: ago(3) }),
      'paused Deleting',
    ],
    [
      'was paused',
      machine([...waiting('WaitingForClone'), condition('Paused', 'False', 'NotPaused', 1)]),
      'provisioning WaitingForClone',
      1,
    ],
  ];
  for (const [what, object, expected, hours] of cases)
    it(`count a machine that ${what} as ${expected}`, async () => {
      const { series } = setUp([object]);
      assert.deepEqual(await series('capv_machines'), [`ns c ${expected} 1`]);
      assert.deepEqual(
        await series('capv_machine_longest_wait_seconds'),
        hours ? [`ns c ${expected.split(' ')[0]} ${hours}`] : [],
      );
    });

  it('have one series for machines that are alike, which goes with the last of them', async () => {
    const machines = [2, 5, 1].map((hours) =>
      machine([condition('VirtualMachineUnchanged', 'False', 'Moved')], { creationTimestamp: ago(hours) }),
    );
    const { series } = setUp(machines);
    const all = async () =>
      (
        await Promise.all(
          ['capv_machines', 'capv_machine_longest_wait_seconds', 'capv_machine_drift'].map(series),
        )
      ).flat();
    assert.deepEqual(await all(), ['ns c provisioning None 3', 'ns c provisioning 5', 'ns c Moved 3']);
    machines.length = 0;
    assert.deepEqual(await all(), []);
  });

  it('time a new machine once, and none that arrives with its VM', async () => {
    const { series, change } = setUp([]);
    const before = machine([], { creationTimestamp: ago(2) });
    const after = { ...before, spec: { providerID: 'vsphere://u' } };
    for (const [next, previous] of [
      [before],
      [before, before],
      [after, before],
      [after, after],
      [undefined, after],
      [after],
    ])
      change(next, previous);
    assert.deepEqual(await series('capv_machine_provision_duration_seconds_count'), ['1']);
    assert.deepEqual(await series('capv_machine_provision_duration_seconds_sum'), ['2']);
  });

  it('call only a checked zone ready, and forget one that is gone', async () => {
    const zones = [ready, waiting('VCenterUnreachable'), undefined].map((conditions, index) => ({
      metadata: { name: `z${index}` },
      status: { conditions },
    }));
    const { series } = setUp([], zones);
    assert.deepEqual(await series('capv_zone_ready'), ['z0 1', 'z1 0', 'z2 0']);
    zones.pop();
    assert.deepEqual(await series('capv_zone_ready'), ['z0 1', 'z1 0']);
  });

  it("leave out another shard's objects", async () => {
    const mine = machine(ready, { labels: { [labels.clusterName]: 'mine', [labels.watchFilter]: 'a' } });
    const { series } = setUp([mine, machine(ready)], [{ metadata: { name: 'z' } }], 'a');
    assert.deepEqual(await series('capv_machines'), ['ns mine ready Provisioned 1']);
    assert.deepEqual(await series('capv_zone_ready'), []);
  });
});
