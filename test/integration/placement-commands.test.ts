import assert from 'node:assert/strict';
import { clusters } from '../../api/external/cluster-api.ts';
import { vsphereClusters } from '../../api/v1beta2/vsphere-cluster.ts';
import { vsphereMachines } from '../../api/v1beta2/vsphere-machine.ts';
import { vspherePlacements } from '../../api/v1beta2/vsphere-placement.ts';
import { type ClusterFixture, createCluster, createMachine } from '../../hack/sandbox/fixtures.ts';
import { createZone } from '../../hack/sandbox/zones.ts';
import { secrets } from '../../pkg/kube/core.ts';
import type { Maintenance } from '../../pkg/placement/topology/maintenance.ts';
import type { ClusterTopology } from '../../pkg/placement/topology/model.ts';
import type { WhatIf } from '../../pkg/placement/topology/what-if.ts';
import { decisionRecordOf } from '../../pkg/resolve/placement/decision-record.ts';
import { conditionOf, useWorld } from './controllers/world.ts';
import { runCommand } from './doctor/support.ts';

describe('explain, topology and what-if on a stretched cluster', function () {
  const world = useWorld(this);
  const sites = { north: ['n1', 'n2'], south: ['s1', 's2'] };
  let cluster: ClusterFixture;
  const run = (...args: string[]) =>
    runCommand([...args, '--kubeconfig', world.controlPlane.kubeconfigPath, '-n', cluster.namespace]);
  const hostOf = async (name: string) => (await world.simulator.vm(name))!.host;

  before(async () => {
    const { simulator, client } = world;
    await simulator.createCluster({
      name: 'metro',
      hosts: Object.values(sites).flat(),
      drs: 'manual',
      ha: { enabled: true },
    });
    await simulator.stretchCluster('metro', {
      preferred: { name: 'north', hosts: sites.north },
      secondary: { name: 'south', hosts: sites.south },
    });
    cluster = await createCluster(world, { name: 'prod' });
    const { namespace } = cluster;
    await Promise.all(
      Object.entries(sites).map(([name, hosts]) =>
        createZone(world, name, { computeCluster: 'metro', hosts, topology: { datastore: 'vsanDatastore' } }),
      ),
    );
    await client.create(vspherePlacements, {
      metadata: { namespace, name: 'workers' },
      spec: { clusterName: 'prod', machineSelector: {}, spread: { maxSkew: 1 } },
    });
    await Promise.all([
      ...['north', 'north', 'south'].map((failureDomain, index) =>
        world.provision(cluster, { name: `cp${index}`, controlPlane: true, failureDomain }),
      ),
      ...['w0', 'w1'].map((name) => world.provision(cluster, { name })),
      createMachine(world, cluster, { name: 'huge', spec: { memoryMiB: 2 ** 30 } }).then((machine) =>
        world.until(vsphereMachines, machine, decisionRecordOf),
      ),
    ]);
    await world.until(
      vsphereClusters,
      cluster,
      ({ status }) => status?.antiAffinity?.groups[0]?.memberCount === 3,
    );
  });

  it('explains a placed machine, a waiting one and a mistyped name', async () => {
    const [placed, waiting, mistyped] = await Promise.all([
      run('explain', 'w0', '-o', 'json'),
      run('explain', 'huge'),
      run('explain', 'hugo'),
    ]);
    const { zone, source, decision } = JSON.parse(placed.stdout);
    assert.ok(sites[zone as 'north'].includes(await hostOf('w0')));
    assert.deepEqual([source, decision.zone, decision.verdicts.length], ['Placement', zone, 2]);
    assert.equal(waiting.code, 0);
    assert.match(waiting.stdout, /waits for a zone[^]*\nnorth +fails \w+ +\S.*\nsouth +fails /);
    assert.deepEqual([mistyped.code, mistyped.stdout], [1, '']);
    assert.match(mistyped.stderr, /no Machine "hugo" .* Closest: "huge"/);
  });

  it('shows where vCenter has each VM, and passes while every host may fail', async () => {
    const [shown, judged] = await Promise.all([
      run('topology', 'prod', '-o', 'json'),
      run('what-if', 'prod', '-o', 'json'),
    ]);
    const topology: ClusterTopology & { violations: unknown[] } = JSON.parse(shown.stdout);
    const named = (id?: string) => topology.hosts.find((host) => host.id === id)?.name;
    for (const { name, state, host } of topology.machines) {
      assert.deepEqual(
        [state, named(host)],
        name === 'huge' ? ['Pending', undefined] : ['Running', await hostOf(name)],
      );
    }
    assert.deepEqual(
      topology.sites.map(({ name, preferred, hosts }) => [name, preferred, hosts.map(named)]),
      [
        ['north', true, sites.north],
        ['south', false, sites.south],
      ],
    );
    assert.deepEqual(
      topology.rules.map(({ kind, required, machines }) => `${kind} ${required} ${machines.length}`).sort(),
      ['RunOn false 2', 'RunOn false 3', 'Separate false 3'],
    );
    assert.deepEqual(topology.violations, []);

    const { losses }: WhatIf = JSON.parse(judged.stdout);
    const fatal = losses.filter(({ keepsQuorum }) => !keepsQuorum);
    assert.deepEqual([shown.code, judged.code], [0, 0]);
    assert.deepEqual(
      fatal.map(({ kind, name, workersLeft, restarted }) => [kind, name, workersLeft, restarted.length]),
      [
        ['Datastore', 'vsanDatastore', 0, 0],
        ['Zone', 'north', 1, 3],
        ['Site', 'north', 1, 3],
      ],
    );
  });

  it("counts the control plane's Preferred rule against maintenance only while the cluster is paused", async () => {
    const host = await hostOf('cp2');
    const spare = sites.south.find((name) => name !== host)!;
    for (const vm of await world.simulator.vms())
      if (vm.host === spare) await world.simulator.migrate(vm.name, host);
    assert.equal(await world.simulator.enterMaintenance(spare), true);
    const judge = async () => {
      const { code, stdout } = await run('what-if', '--host', host, '-o', 'json');
      const { vms }: Maintenance = JSON.parse(stdout);
      return [code, vms.find(({ name }) => name === 'cp2')!.holds.map(({ reason }) => reason)];
    };
    // DRS is manual here. A paused cluster's rule stays as it is.
    assert.deepEqual(await judge(), [1, ['DRS']]);
    await world.client.patch(clusters, cluster, { spec: { paused: true } });
    assert.deepEqual(await judge(), [1, ['Rule', 'DRS']]);
    await world.client.patch(clusters, cluster, { spec: { paused: false } });
    await world.simulator.exitMaintenance(spare);
  });

  it('fails once two control plane VMs share a host, and marks them', async () => {
    const shared = await hostOf('cp0');
    await world.simulator.migrate('cp1', shared);
    const [page, judged] = await Promise.all([run('topology', 'prod', '-o', 'html'), run('what-if', 'prod')]);
    assert.equal(page.code, 0);
    assert.match(page.stdout, /^<!doctype html>[^]*these share a host[^]*cp0, cp1/);
    assert.equal(judged.code, 1);
    assert.match(judged.stdout, new RegExp(`host ${shared} +LOST, 1 of 3`));
  });

  it('shows a VM that someone destroyed as gone, once the manager has noticed too', async () => {
    await world.simulator.destroy('w1');
    const name = { namespace: cluster.namespace, name: 'w1' };
    await world.until(vsphereMachines, name, (each) => conditionOf(each, 'Ready')?.status === 'False');
    assert.match(
      (await run('topology', 'prod')).stdout,
      /On no host\n.*huge .*pending.*\n.*w1 {2}worker {2}gone/,
    );
  });

  it('gives no verdict when vCenter cannot be read, and still lists the machines', async () => {
    await world.client.patch(secrets, cluster, { stringData: { password: 'wrong' } });
    const [shown, judged] = await Promise.all([run('topology', 'prod'), run('what-if', 'prod')]);
    assert.deepEqual([shown.code, judged.code, judged.stdout], [1, 1, '']);
    assert.match(shown.stdout, /On no host\n.*cp0 .*unknown/);
    assert.match(judged.stderr, /cannot be judged[^]*some VMs cannot be read/);
  });
});
