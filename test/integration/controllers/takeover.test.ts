import assert from 'node:assert/strict';
import { clusters } from '../../../api/cluster-api.ts';
import { annotations } from '../../../api/names.ts';
import { vsphereMachines } from '../../../api/v1beta2/vsphere-machine.ts';
import { vsphereVMs } from '../../../api/v1beta2/vsphere-vm.ts';
import { type ClusterFixture, createCluster, deleteMachine } from '../../../hack/sandbox/fixtures.ts';
import { leaveMachine, type Stage } from './go-capv-state.ts';
import { conditionOf, metadataOf, useWorld } from './world.ts';

type Left = Awaited<ReturnType<typeof leaveMachine>>;

describe('taking over what Go CAPV left', function () {
  const world = useWorld(this);
  let cluster: ClusterFixture;
  let left: Record<Stage | 'deleted', Left>;
  let volume: string;
  let atHandover: any;

  async function takenOver(machine: Left) {
    const { spec } = await world.until(
      vsphereMachines,
      machine,
      (each) =>
        conditionOf(each, 'Ready').status === 'True' && conditionOf(each, 'Paused').status === 'False',
    );
    assert.equal(spec.providerID, `vsphere://${machine.vm.biosUuid}`);
    const object = await world.until(
      vsphereVMs,
      machine,
      (each) => conditionOf(each, 'Paused').status === 'False',
    );
    assert.equal(object.spec.biosUUID, machine.vm.biosUuid);
    assert.equal(object.metadata.annotations![annotations.instanceUuid], machine.vm.instanceUuid);
    return object;
  }

  before(async () => {
    cluster = await createCluster(world);
    await world.client.patch(clusters, cluster, { spec: { paused: true } });
    // A manager started after the pause cannot have missed it.
    await world.manager.restart();
    left = {
      running: await leaveMachine(world, cluster, 'running', 'running'),
      cloned: await leaveMachine(world, cluster, 'cloned', 'cloned'),
      configured: await leaveMachine(world, cluster, 'configured', 'configured'),
      poweredOn: await leaveMachine(world, cluster, 'powered-on', 'poweredOn'),
      deleted: await leaveMachine(world, cluster, 'deleted', 'cloned'),
    };
    volume = await world.simulator.attachVolume('running');
    await world.client.delete(vsphereMachines, left.deleted);
    await world.client.delete(vsphereVMs, left.deleted);
    atHandover = {
      vm: await world.simulator.vm('running'),
      object: await world.client.get(vsphereVMs, left.running),
    };
    await world.simulator.resetStats();
    await world.manager.restart();
    await world.client.patch(clusters, cluster, { spec: { paused: false } });
  });

  it('changes nothing on a running VM, or in the spec of its VSphereVM', async () => {
    const { spec, status } = await takenOver(left.running);
    await world.turnsPass(cluster);
    assert.deepEqual(await world.mutationsOf(left.running), []);
    assert.deepEqual(await world.simulator.vm('running'), atHandover.vm);
    assert.deepEqual(spec, atHandover.object.spec);
    for (const field of ['addresses', 'cloneMode', 'snapshot', 'host', 'vmRef'] as const) {
      assert.deepEqual(status![field], atHandover.object.status[field], field);
    }
    assert.equal(conditionOf(await world.ready(left.running), 'VirtualMachineProvisioned').message, '');
  });

  it('finishes a VM that was only cloned, and does not clone again', async () => {
    await takenOver(left.cloned);
    assert.deepEqual(await world.mutationsOf(left.cloned), ['ReconfigVM_Task', 'PowerOnVM_Task']);
    assert.equal(metadataOf((await world.simulator.vm('cloned'))!)['local-hostname'], 'cloned');
  });

  it('only powers on a VM that has its metadata', async () => {
    await takenOver(left.configured);
    assert.deepEqual(await world.mutationsOf(left.configured), ['PowerOnVM_Task']);
  });

  it('only records a VM that was on before its BIOS UUID was saved', async () => {
    await takenOver(left.poweredOn);
    assert.deepEqual(await world.mutationsOf(left.poweredOn), []);
  });

  it('destroys an unrecorded clone whose machine was being deleted', async () => {
    await world.gone(vsphereMachines, left.deleted);
    assert.deepEqual(await world.mutationsOf(left.deleted), ['Destroy_Task']);
    assert.equal(await world.simulator.vm('deleted'), undefined);
  });

  it('destroys a VM that it took over with its data disk, and keeps its volume', async () => {
    await deleteMachine(world, left.running);
    assert.equal(await world.simulator.vm('running'), undefined);
    const files = await world.simulator.datastoreFiles();
    assert.ok(files.includes(volume));
    assert.deepEqual(
      left.running.vm.disks.map(({ file }) => files.includes(file)),
      [false, false],
    );
  });
});
