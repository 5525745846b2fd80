import assert from 'node:assert/strict';
import { clusters } from '../../../api/external/cluster-api.ts';
import { annotations } from '../../../api/names.ts';
import { vsphereMachines } from '../../../api/v1beta2/vsphere-machine.ts';
import { vsphereVMs } from '../../../api/v1beta2/vsphere-vm.ts';
import { type ClusterFixture, createCluster, deleteMachine } from '../../../hack/sandbox/fixtures.ts';
import { store } from '../stored-version.ts';
import { type Dialect, DIALECTS, leaveMachine, type Stage } from './go-capv-state.ts';
import { conditionOf, metadataOf, useWorld } from './world.ts';

type Left = Awaited<ReturnType<typeof leaveMachine>>;

describe('taking over what Go CAPV left', function () {
  const world = useWorld(this);
  let cluster: ClusterFixture;
  const states: Record<string, State> = {};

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

  async function leaveState(dialect: Dialect) {
    const leave = (name: string, stage: Stage) =>
      leaveMachine(world, cluster, `${name}-${dialect.version}`, stage, dialect);
    const [running, cloned, configured, poweredOn, deleted] = await Promise.all([
      leave('running', 'running'),
      leave('cloned', 'cloned'),
      leave('configured', 'configured'),
      leave('powered-on', 'poweredOn'),
      leave('deleted', 'cloned'),
    ]);
    const volume = await world.simulator.attachVolume(running.name);
    await world.client.delete(vsphereMachines, deleted);
    await world.client.delete(vsphereVMs, deleted);
    const atHandover: any = {
      vm: await world.simulator.vm(running.name),
      object: await world.client.get(vsphereVMs, running),
    };
    return { left: { running, cloned, configured, poweredOn, deleted }, volume, atHandover };
  }
  type State = Awaited<ReturnType<typeof leaveState>>;

  before(async () => {
    cluster = await createCluster(world);
    await world.client.patch(clusters, cluster, { spec: { paused: true } });
    // A manager started after the pause cannot have missed it.
    await world.manager.restart();
    states['1.16'] = await leaveState(DIALECTS['1.16']);
    await store(world, 'v1beta1');
    states['1.15'] = await leaveState(DIALECTS['1.15']);
    await world.manager.stop();
    await store(world, 'v1beta2');
    await assert.rejects(world.client.get(vsphereVMs, states['1.15'].left.running), /conversion webhook/);
    await world.simulator.resetStats();
    await world.manager.start();
    await world.client.patch(clusters, cluster, { spec: { paused: false } });
  });

  for (const series of Object.keys(DIALECTS)) {
    describe(`in version ${series}`, () => {
      let left: State['left'];
      let volume: string;
      let atHandover: any;
      before(() => {
        ({ left, volume, atHandover } = states[series]!);
      });

      it('changes nothing on a running VM, or in the spec of its VSphereVM', async () => {
        const { spec, status } = await takenOver(left.running);
        await world.turnsPass(cluster);
        assert.deepEqual(await world.mutationsOf(left.running), []);
        assert.deepEqual(await world.simulator.vm(left.running.name), atHandover.vm);
        assert.deepEqual(spec, atHandover.object.spec);
        for (const field of ['addresses', 'cloneMode', 'snapshot', 'host', 'vmRef'] as const) {
          assert.deepEqual(status![field], atHandover.object.status[field], field);
        }
        assert.equal(conditionOf(await world.ready(left.running), 'VirtualMachineProvisioned').message, '');
        await world.reports(left.running, 'NoDrift', 'VirtualMachineUnchanged');
      });

      it('finishes a VM that was only cloned, and does not clone again', async () => {
        await takenOver(left.cloned);
        assert.deepEqual(await world.mutationsOf(left.cloned), ['ReconfigVM_Task', 'PowerOnVM_Task']);
        assert.equal(
          metadataOf((await world.simulator.vm(left.cloned.name))!)['local-hostname'],
          left.cloned.name,
        );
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
        assert.equal(await world.simulator.vm(left.deleted.name), undefined);
      });

      it('destroys a VM that it took over with its data disk, though renamed, and keeps its volume', async () => {
        const renamed = `renamed-${left.running.name}`;
        await world.simulator.rename(left.running.name, renamed);
        await deleteMachine(world, left.running);
        assert.equal(await world.simulator.vm(renamed), undefined);
        const files = await world.simulator.datastoreFiles();
        assert.ok(files.includes(volume));
        assert.deepEqual(
          left.running.vm.disks.map(({ file }) => files.includes(file)),
          [false, false],
        );
      });
    });
  }
});
