import assert from 'node:assert/strict';
import type { CreatedCluster } from '../../../hack/sandbox/simulator/inventory.ts';
import { Capacity } from '../../../pkg/placement/capacity.ts';
import { fitOn } from '../../../pkg/placement/fit.ts';
import { readQuotas } from '../../../pkg/resolve/placement/quotas.ts';
import { idIn } from '../../../pkg/resolve/placement/targets.ts';
import { host } from '../../unit/pkg/placement/support.ts';
import { RawClient } from '../simulator/raw-client.ts';
import { clone } from '../simulator/specs.ts';
import { useVCenter } from './support.ts';

describe("the quotas of pools and of HA's admission control", () => {
  const vCenter = useVCenter();
  const size = { cpus: 2, memoryMiB: 2048, reservedMemoryMiB: 2048, reservedCpuMHz: 500 };
  const refOf = ({ moref }: CreatedCluster) => ({ type: 'ClusterComputeResource', value: moref });
  const capacity = { memoryMiB: 16_384, cores: 8, coreMhz: 1000 };
  let client: RawClient;

  before(async () => {
    const { simulator } = vCenter;
    const hardware = { memoryLocked: true, cpu: { reservation: size.reservedCpuMHz } };
    await simulator.createTemplate({ name: 'reserving', cpus: 2, memoryMiB: 2048, diskGiB: 1, hardware });
    client = new RawClient(simulator);
    await client.login();
  });
  after(() => client.close());

  const cases: [
    string,
    (name: string, pool: string, parent: string) => Promise<void>,
    number,
    RegExp,
    string,
  ][] = [
    [
      'a fixed reservation, which must hold the overhead too',
      (_, pool) => vCenter.simulator.setPool(pool, { memory: { reservation: 3 * 2048, expandable: false } }),
      2,
      /^resource pool "inner" cannot reserve 2080 MiB/,
      'InsufficientMemoryResourcesFault',
    ],
    [
      "a parent's CPU limit",
      (_, __, parent) => vCenter.simulator.setPool(parent, { cpu: { limit: 1600 } }),
      3,
      /^resource pool "inner" cannot reserve 500 MHz/,
      'InsufficientCpuResourcesFault',
    ],
    [
      'a percentage',
      (name) => vCenter.simulator.setCluster(name, { ha: { reservedPercent: 75 } }),
      3,
      /^HA admission control of compute cluster "\w+" cannot spare 2080 MiB/,
      'InsufficientFailoverResourcesFault',
    ],
    [
      'slots that grow',
      (name) => vCenter.simulator.setCluster(name, { ha: { slots: { failoverLevel: 1 } } }),
      7,
      /cannot spare a slot/,
      'InsufficientFailoverResourcesFault',
    ],
    [
      'slots of a fixed size',
      (name) =>
        vCenter.simulator.setCluster(name, {
          ha: { slots: { failoverLevel: 1, memoryMiB: 2048, cpuMhz: 500 } },
        }),
      4,
      /cannot spare 2 slots/,
      'InsufficientFailoverResourcesFault',
    ],
  ];
  for (const [index, [what, arrange, count, why, fault]] of cases.entries()) {
    it(`foretell how many VMs start under ${what}`, async () => {
      const { simulator, connection } = vCenter;
      const cluster = await simulator.createCluster({ name: `bounded${index}`, hosts: 2, capacity });
      const parent = await simulator.createPool(cluster.resourcePool, 'outer');
      const pool = await simulator.createPool(parent, 'inner');
      await arrange(cluster.name, pool, parent);
      const start = async (n: number) => {
        const where = { pool: `${cluster.resourcePool}/outer/inner`, template: 'reserving' };
        return client.run('PowerOnVM_Task', await clone(client, `${cluster.name}-${n}`, where));
      };
      assert.equal(await start(0), 'success');

      const quotas = await connection.settle((view) => readQuotas(connection, view, refOf(cluster)));
      const room = new Capacity({ hosts: [host('h')], datastores: [], quotas, reservations: [] });
      const demand = { ...size, networks: [], pool: idIn(connection, { value: pool }) };
      const next = () => fitOn(room.usableHostsOf({ name: '', hosts: ['h'] }), demand, room);
      for (let n = 1; n < count; n++) {
        const found = next();
        assert.ok(!('filter' in found), JSON.stringify(found));
        room.reserve(found);
        assert.equal(await start(n), 'success');
      }
      const last = next();
      assert.match('filter' in last ? last.message : 'it fits', why);
      assert.equal(await start(count), fault);
    });
  }

  it('are read in the one call for all clusters', async () => {
    const { simulator } = vCenter;
    const clusters = await Promise.all(
      ['x', 'y', 'z'].map((name) => simulator.createCluster({ name, ha: { reservedPercent: 25 } })),
    );
    const connection = vCenter.another();
    await simulator.resetStats();
    const figures = await Promise.all(
      clusters.map((cluster) => connection.settle((view) => connection.capacity.of(view, refOf(cluster)))),
    );
    assert.deepEqual(
      figures.map(({ pools, failover }) => [pools.size, failover?.percentLeft.memory]),
      clusters.map(() => [1, 100]),
    );
    assert.equal((await simulator.stats()).calls['RetrievePropertiesEx'], 1);
  });
});
