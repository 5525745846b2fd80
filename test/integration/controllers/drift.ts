import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { clusters } from '../../../api/external/cluster-api.ts';
import type { ObjectName } from '../../../api/objects.ts';
import { vsphereClusters } from '../../../api/v1beta2/vsphere-cluster.ts';
import { vsphereMachines } from '../../../api/v1beta2/vsphere-machine.ts';
import { vsphereVMs } from '../../../api/v1beta2/vsphere-vm.ts';
import { type ClusterFixture, createCluster, deleteMachine } from '../../../hack/sandbox/fixtures.ts';
import { waitFor } from '../../../hack/sandbox/processes.ts';
import { createZone } from '../../../hack/sandbox/zones.ts';
import { RawClient, ref } from '../simulator/raw-client.ts';
import { resizeDisk } from '../simulator/specs.ts';
import { conditionOf, type useWorld } from './world.ts';

const type = 'VirtualMachineUnchanged';

export function driftTests(world: ReturnType<typeof useWorld>) {
  let cluster: ClusterFixture;
  let administrator: RawClient;
  before(async () => {
    cluster = await createCluster(world);
    administrator = new RawClient(world.simulator);
    await administrator.login();
  });
  after(() => administrator.close());

  async function byHand({ vm }: { vm: { moref: string } }, method: string, spec: string) {
    const outcome = await administrator.run(method, ref('VirtualMachine', vm.moref), `<spec>${spec}</spec>`);
    assert.equal(outcome, 'success');
  }
  async function resize(machine: { vm: { moref: string } }) {
    const hotAdd = '<memoryHotAddEnabled>true</memoryHotAddEnabled><cpuHotAddEnabled>true</cpuHotAddEnabled>';
    await byHand(machine, 'ReconfigVM_Task', hotAdd);
    await byHand(machine, 'ReconfigVM_Task', '<numCPUs>8</numCPUs><memoryMB>4096</memoryMB>');
  }
  const says = (machine: ObjectName, message: string) =>
    world.until(vsphereMachines, machine, (each) => conditionOf(each, type).message === message);

  /** Gives the cells of the named columns. kubectl aligns each with its heading. */
  async function wide(kind: string, { namespace, name }: ObjectName, columns: string[]) {
    const table = await world.kubectl(['get', kind, name, `--namespace=${namespace}`, '--output=wide']);
    const [headings = '', row = ''] = table.split('\n');
    return columns.map((column) => {
      assert.match(headings, new RegExp(` ${column} `));
      return row.slice(headings.indexOf(` ${column} `) + 1).split(' ')[0];
    });
  }

  it('reports every change by hand with both values, stays ready, and repairs nothing', async () => {
    const { simulator } = world;
    const { folder, resourcePool } = simulator.inventory;
    const machine = await world.provision(cluster, { spec: { cloneMode: 'fullClone', diskGiB: 30 } });
    // The verdict comes in the very write that makes the machine ready.
    assert.equal(conditionOf(machine.ready, type).status, 'True');
    await simulator.createFolder('/DC0/vm', 'tidied');
    await simulator.resetStats();

    await simulator.takeSnapshot(machine.name, 'before patching');
    const snapshotted = 'snapshots: expected none, found "before patching"';
    assert.equal(await world.reports(machine, 'Snapshotted', type), snapshotted);
    await simulator.removeSnapshots(machine.name);
    await world.reports(machine, 'NoDrift', type);
    await simulator.rename(machine.name, 'pet');
    const renamed = `name: expected "${machine.name}", found "pet"`;
    assert.equal(await world.reports(machine, 'Renamed', type), renamed);
    await simulator.move('pet', '/DC0/vm/tidied');
    const moved = `folder: expected "${folder}", found "/DC0/vm/tidied"`;
    assert.equal(await world.reports(machine, 'Moved', type), `${moved}; ${renamed}`);
    assert.deepEqual((await simulator.stats()).mutations, []);

    const root = resourcePool.replace(/\/[^/]+$/, '');
    await byHand(machine, 'RelocateVM_Task', (await administrator.find(root))('pool'));
    await resize(machine);
    await byHand(machine, 'ReconfigVM_Task', resizeDisk(40, machine.vm.disks[0]!.file));
    const uuid = randomUUID();
    await byHand(machine, 'ReconfigVM_Task', `<uuid>${uuid}</uuid>`);
    const all = [
      `BIOS UUID: expected ${machine.vm.biosUuid}, found ${uuid}`,
      'CPUs: expected 2, found 8',
      'memory: expected 2048 MiB, found 4096 MiB',
      'boot disk: expected 30 GiB, found 40 GiB',
      moved,
      `resource pool: expected "${resourcePool}", found "${root}"`,
      renamed,
    ];
    const drifted = await says(machine, all.join('; '));
    const { status, reason } = conditionOf(drifted, type);
    assert.deepEqual([status, reason], ['False', 'BIOSUUIDChanged']);
    assert.deepEqual(conditionOf(drifted, 'Ready'), conditionOf(machine.ready, 'Ready'));
    assert.equal(drifted.spec.providerID, `vsphere://${machine.vm.biosUuid}`);
    assert.deepEqual(await wide('vspherevm', machine, ['BIOSUUID']), [uuid]);
    assert.deepEqual(await world.mutationsOf({ name: 'pet' }), [
      'RelocateVM_Task',
      ...Array(4).fill('ReconfigVM_Task'),
    ]);
    await deleteMachine(world, machine);
  });

  it('takes neither a vMotion nor a volume for drift, and does not write the VSphereMachine for them', async () => {
    const { simulator } = world;
    const machine = await world.provision(cluster, { spec: { folder: undefined } });
    const host = simulator.inventory.hosts.find((name) => name !== machine.vm.host)!;
    await simulator.attachVolume(machine.name);
    await simulator.migrate(machine.name, host);
    const object = await world.until(vsphereVMs, machine, ({ status }) => status?.host === host);
    assert.equal(conditionOf(object, type).reason, 'NoDrift');
    await world.turnsPass(cluster);
    assert.deepEqual(await world.client.get(vsphereMachines, machine), machine.ready);
  });

  it('is not green about a VM that is inaccessible, hidden, paused or out of reach', async () => {
    const { simulator } = world;
    const own = await createCluster(world);
    const machine = await world.provision(own);
    const wrong = simulator.thumbprint.replaceAll(/\w/g, '0');
    const blindings = [
      (isBlind: boolean) => simulator.setAccessible(machine.name, !isBlind),
      (isBlind: boolean) => simulator.setVisible(machine.name, !isBlind),
      (paused: boolean) => world.client.patch(clusters, own, { spec: { paused } }),
      (isBlind: boolean) =>
        world.client.patch(vsphereClusters, own, {
          spec: { thumbprint: isBlind ? wrong : simulator.thumbprint },
        }),
    ];
    for (const blind of blindings) {
      await blind(true);
      await world.until(vsphereMachines, machine, (each) => conditionOf(each, type).status === 'Unknown');
      await blind(false);
      await world.reports(machine, 'NoDrift', type);
    }
  });

  it("has kubectl and the metrics show the zone's template, a resize by hand, and a VM that is gone", async () => {
    const { template } = world.simulator.inventory;
    await createZone(world, 'supplier', { spec: { template } });
    const own = await createCluster(world);
    const machine = await world.provision(own, { failureDomain: 'supplier', spec: { template: undefined } });
    const address = machine.ready.status!.addresses![0]!.address;
    const columns = ['ADDRESS', 'TEMPLATE', 'CPUS', 'MEMORYMIB', 'DRIFT', 'REASON'];
    async function assertShown(cells: string[]) {
      for (const kind of ['vspheremachine', 'vspherevm'])
        assert.deepEqual(await wide(kind, machine, columns), cells);
    }
    const metricsAre = (expected: string[]) =>
      waitFor('the metrics', async () => {
        const text = await (await fetch(world.manager.metricsUrl)).text();
        const ofCluster = `namespace="${own.namespace}",cluster="${own.name}",`;
        const lines = text
          .split('\n')
          .filter((line) => /^capv_machine(s|_drift)\{/.test(line) && line.includes(ofCluster));
        assert.deepEqual(
          lines.map((line) => line.replace(ofCluster, '')),
          expected,
        );
        return text;
      });
    await assertShown([address, template, '2', '2048', 'NoDrift', 'Provisioned']);

    await resize(machine);
    await world.reports(machine, 'Resized', type);
    await assertShown([address, template, '8', '4096', 'Resized', 'Provisioned']);
    const text = await metricsAre([
      'capv_machines{state="ready",reason="Provisioned"} 1',
      'capv_machine_drift{reason="Resized"} 1',
    ]);
    assert.match(text, /^capv_zone_ready\{zone="supplier"\} 1$/m);

    await world.simulator.destroy(machine.name);
    await world.reports(machine, 'NotFoundByBIOSUUID');
    // This looks just like a VM that was unregistered and runs on, so the address stays.
    await assertShown([address, '', '', '', 'NotCompared', 'NotFoundByBIOSUUID']);
    assert.deepEqual(await wide('vspherevm', machine, ['HOST', 'BIOSUUID']), ['', '']);
    await metricsAre([
      'capv_machines{state="unready",reason="NotFoundByBIOSUUID"} 1',
      'capv_machine_drift{reason="NotCompared"} 1',
    ]);
    await deleteMachine(world, machine);
    await metricsAre([]);
  });
}
