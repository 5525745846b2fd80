import assert from 'node:assert/strict';
import { controlPlaneAnnotation } from '../../../api/v1beta2/anti-affinity.ts';
import { vspherePlacements } from '../../../api/v1beta2/vsphere-placement.ts';
import { createZone } from '../../../hack/sandbox/zones.ts';
import { becomes, sceneIn, type World } from './scene.ts';

export function modeTests(world: World) {
  it('starts six machines on five hosts under Preferred, and reports the shortfall', async () => {
    const scene = await sceneIn(world, 'five', { hosts: 5 });
    const placement = await scene.place('six', {});
    const names = [1, 2, 3, 4, 5, 6].map((number) => `six-${number}`);
    await scene.start(names);
    await becomes(async () => (await scene.ruled()).map(({ length }) => length), [5]);
    assert.equal(await scene.hostCount(names), 5);
    assert.match(
      await scene.says('NotEnoughHosts', placement),
      /six has 6 machines in five, which has 5 usable/,
    );

    await world.client.delete(vspherePlacements, placement);
    await world.gone(vspherePlacements, placement);
    assert.deepEqual(await scene.rules(), []);
  });

  it('makes a machine wait under Required, says why, and goes on when a host is free', async () => {
    const scene = await sceneIn(world, 'two', { hosts: 2 });
    const placement = await scene.place('strict', { mode: 'Required' });
    await scene.start(['strict-a', 'strict-b']);
    const third = await scene.create('strict-c');
    assert.match(await world.reports(third, 'WaitingForHost'), /each of the 2 hosts .* has a peer/);
    assert.match(await scene.says('NotEnoughHosts', placement), /strict-c/);
    assert.deepEqual(await world.mutationsOf(third), []);

    const failing = await world.simulator.inject({
      match: 'ReconfigureComputeResource_Task',
      effect: 'failTask',
      fault: 'SystemError',
    });
    await scene.remove('strict-a');
    assert.match(await world.reports(third, 'WaitingForAntiAffinity'), /cannot be kept: .*SystemError/);
    assert.ok(!(await world.mutationsOf(third)).includes('PowerOnVM_Task'));
    await world.simulator.clear(failing);
    await world.ready(third);
    assert.deepEqual(
      (await scene.rules()).map(({ vms, mandatory }) => [vms, mandatory]),
      [[['strict-b', 'strict-c'], true]],
    );
  });

  it('powers on under Preferred while edits of the rule fail or hang', async () => {
    const match = 'ReconfigureComputeResource_Task';
    const [failing, hanging] = await Promise.all([sceneIn(world, 'failing'), sceneIn(world, 'hanging')]);
    await world.simulator.inject({ match, target: 'failing', effect: 'fault', fault: 'SystemError' });
    await world.simulator.inject({ match, target: 'hanging', effect: 'holdTask' });
    await Promise.all([
      failing.start(['fail-a', 'fail-b'], { controlPlane: true }),
      hanging.start(['hang-a', 'hang-b'], { controlPlane: true }),
    ]);
    assert.match(await failing.says('TaskFailed'), /SystemError/);
    assert.deepEqual([await failing.rules(), await hanging.rules()], [[], []]);
    await world.simulator.clear();
    await becomes(hanging.ruled, [['hang-a', 'hang-b']]);
  });

  it('groups by the compute cluster that a zone gives, and follows a VM that leaves it', async () => {
    const annotations = { [controlPlaneAnnotation]: 'None' };
    const scene = await sceneIn(world, 'east', { cluster: { annotations } });
    const west = await world.simulator.createCluster({ name: 'west' });
    for (const name of ['east', 'west']) await createZone(world, name, { computeCluster: name });
    const spec = { datacenter: undefined, resourcePool: undefined };
    await Promise.all([
      scene.start(['east-a', 'east-b'], { controlPlane: true, failureDomain: 'east', spec }),
      scene.start(['west-a'], { controlPlane: true, failureDomain: 'west', spec }),
    ]);
    assert.deepEqual(
      [await scene.rules(), await scene.groups()],
      [[], []],
      'the control plane has opted out',
    );

    const placement = await scene.place('zoned', {});
    await becomes(scene.ruled, [['east-a', 'east-b']]);
    await world.simulator.migrate('east-b', west.hosts[0]!);
    await becomes(
      async () => (await world.simulator.clusterConfig('west')).rules.map(({ vms }) => vms),
      [['east-b', 'west-a']],
    );
    await becomes(scene.rules, []);
    await becomes(
      async () => (await scene.groups(placement)).map((group) => [group.computeCluster, group.memberCount]),
      [
        ['east', 1],
        ['west', 2],
      ],
    );
  });
}
