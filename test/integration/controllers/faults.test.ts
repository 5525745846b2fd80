import assert from 'node:assert/strict';
import { vsphereClusters } from '../../../api/v1beta2/vsphere-cluster.ts';
import { vsphereMachines } from '../../../api/v1beta2/vsphere-machine.ts';
import { vsphereVMs } from '../../../api/v1beta2/vsphere-vm.ts';
import {
  type ClusterFixture,
  createCluster,
  createMachine,
  deleteMachine,
} from '../../../hack/sandbox/fixtures.ts';
import { waitFor } from '../../../hack/sandbox/processes.ts';
import { conditionOf, useWorld } from './world.ts';

describe('under faults', function () {
  const world = useWorld(this, { manager: { flags: ['--vcenter-clone-concurrency=2'] } });
  let cluster: ClusterFixture;
  before(async () => {
    cluster = await createCluster(world);
  });

  const clonesOf = async (machine: any) =>
    (await world.mutationsOf(machine)).filter((method) => method === 'CloneVM_Task').length;

  async function heldClone(name: string) {
    const hold = await world.simulator.inject({ match: 'CloneVM_Task', target: name, effect: 'holdTask' });
    const machine = await createMachine(world, cluster, { name });
    await world.called(machine, 'CloneVM_Task');
    return { ...machine, finish: () => world.simulator.clear(hold) };
  }

  it('renews an expired session, in the middle of a clone too', async () => {
    const machine = await heldClone('expiring');
    await world.simulator.expireSessions();
    await machine.finish();
    await world.ready(machine);
    assert.equal(await clonesOf(machine), 1);
    assert.equal((await world.simulator.stats()).soapSessions, 1);
  });

  for (const method of [
    'CloneVM_Task',
    'ReconfigVM_Task',
    'PowerOnVM_Task',
    'WaitForUpdatesEx',
    'ModifyListView',
  ]) {
    it(`makes one VM when the reply to ${method} is lost`, async () => {
      await world.simulator.inject({ match: method, effect: 'loseReply', times: 1 });
      assert.equal(await clonesOf(await world.provision(cluster)), 1);
    });
  }

  it('does not clone again while a clone whose reply was lost is still running', async () => {
    await world.simulator.inject({ match: 'CloneVM_Task', effect: 'loseReply', times: 1 });
    const machine = await heldClone('unanswered');
    await world.turnsPass(cluster);
    await machine.finish();
    await world.ready(machine);
    assert.equal(await clonesOf(machine), 1);
  });

  it('backs off from clone calls that get no answer', async () => {
    const refusing = await world.simulator.inject({
      match: 'CloneVM_Task',
      target: 'refused',
      effect: 'status',
      status: 503,
    });
    const machine = await createMachine(world, cluster, { name: 'refused' });
    assert.match(await world.reports(machine, 'VCenterUnreachable'), /CloneVM_Task: HTTP 503/);
    const failures = () =>
      world.manager
        .log()
        .split('\n')
        .filter((line) => /operation failed.*refused/.test(line));
    await waitFor('a second attempt', () => failures().length >= 2);
    const [first, second] = failures().map((line) => Date.parse(JSON.parse(line).time));
    assert.ok(second! - first! >= 1500, 'the second attempt did not wait');
    await world.simulator.clear(refusing);
    await world.ready(machine);
  });

  it('neither repeats nor orphans clones that were running when it crashed', async () => {
    const [kept, deleted] = [await heldClone('kept'), await heldClone('dropped')];
    await world.manager.kill();
    await world.client.delete(vsphereMachines, deleted);
    await world.manager.start();
    await world.turnsPass(cluster);
    assert.ok(await world.client.get(vsphereVMs, deleted));
    await world.simulator.clear();
    await world.ready(kept);
    await world.gone(vsphereMachines, deleted);
    assert.equal(await clonesOf(kept), 1);
    assert.deepEqual(await world.mutationsOf(deleted), ['CloneVM_Task', 'Destroy_Task']);
  });

  it('caps running clones, and drops a queued one whose machine is deleted', async () => {
    const held = [await heldClone('first'), await heldClone('second')];
    const [queued, deleted] = [await createMachine(world, cluster), await createMachine(world, cluster)];
    for (const machine of [queued, deleted]) await world.reports(machine, 'WaitingForClone');
    await deleteMachine(world, deleted);
    assert.equal(await clonesOf(queued), 0);
    await world.simulator.clear();
    await Promise.all([...held, queued].map(world.ready));
    assert.equal(await clonesOf(deleted), 0);
  });

  it('is not held up by another vCenter that hangs', async () => {
    const other = await world.addSimulator();
    try {
      await world.manager.restart({ flags: ['--vspherevm-concurrency=1', '--vcenter-timeout=1h'] });
      await other.inject({ match: 'CloneVM_Task', effect: 'hang' });
      const far = { client: world.client, simulator: other };
      const hung = await createCluster(far);
      for (let count = 0; count < 3; count++) await createMachine(far, hung);
      await waitFor('its clones to hang', async () => (await other.stats()).calls['CloneVM_Task'] === 2);
      await world.provision(cluster);
    } finally {
      await other.stop();
    }
  });

  it('goes on after the API server restarts', async () => {
    const machine = await heldClone('interrupted');
    assert.deepEqual(world.denials(), []);
    await world.controlPlane.restartApiServer();
    await machine.finish();
    await world.ready(machine);
    await deleteMachine(world, machine);
    // An API server that has just started refuses everyone until it has read its roles.
    world.excusedDenials = world.denials().length;
  });

  it('keeps running machines Ready through a certificate renewal, which one edit mends', async () => {
    const machine = await world.provision(cluster, { spec: { thumbprint: world.simulator.thumbprint } });
    const { thumbprintSha256 } = await world.simulator.swapCertificate();
    assert.ok(
      (await world.reports(machine, 'VCenterUnreachable', 'VCenterAvailable')).includes(thumbprintSha256),
    );
    assert.equal(conditionOf(await world.client.get(vsphereMachines, machine), 'Ready').status, 'True');
    await world.client.patch(vsphereClusters, cluster, { spec: { thumbprint: thumbprintSha256 } });
    await world.reports(machine, 'Available', 'VCenterAvailable');
    await deleteMachine(world, machine);
  });
});
