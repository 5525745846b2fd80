import assert from 'node:assert/strict';
import { controlPlaneAnnotation } from '../../../api/v1beta2/anti-affinity.ts';
import { vspherePlacements } from '../../../api/v1beta2/vsphere-placement.ts';
import { waitFor } from '../../../hack/sandbox/processes.ts';
import { setNetwork } from '../../../hack/sandbox/simulator/finder.ts';
import { createZone } from '../../../hack/sandbox/zones.ts';
import { becomes, sceneIn, type World } from './scene.ts';

/** On a vCenter of its own, so that it can sit out the 10 seconds beside other tests. */
async function startDespiteTrouble(world: World) {
  const simulator = await world.addSimulator();
  const match = 'ReconfigureComputeResource_Task';
  const failing = await sceneIn(world, 'failing', { simulator });
  const hanging = await sceneIn(world, 'hanging', { simulator });
  await simulator.inject({ match, target: 'failing', effect: 'fault', fault: 'SystemError' });
  await simulator.inject({ match, target: 'hanging', effect: 'holdTask' });
  await Promise.all([
    failing.start(['fail-a', 'fail-b'], { controlPlane: true }),
    hanging.start(['hang-a', 'hang-b'], { controlPlane: true }),
  ]);
  assert.match(await failing.says('TaskFailed'), /SystemError/);
  assert.deepEqual([await failing.rules(), await hanging.rules()], [[], []]);
  await simulator.clear();
  await becomes(hanging.ruled, [['hang-a', 'hang-b']]);
}

export function modeTests(world: World) {
  let troubled: Promise<void>;
  before(() => {
    troubled = startDespiteTrouble(world);
    // Its test reports it.
    troubled.catch(() => {});
  });

  it('starts six machines on five hosts under Preferred, and is ready while they are spread evenly', async () => {
    const scene = await sceneIn(world, 'five', { hosts: 5 });
    const placement = await scene.place('six', {});
    const names = [1, 2, 3, 4, 5, 6].map((number) => `six-${number}`);
    await scene.start(names);
    await becomes(async () => (await scene.ruled()).map(({ length }) => length), [5]);
    assert.equal(await scene.hostCount(names), 5);
    assert.match(
      await scene.says('SpreadEvenly', placement),
      /six has 6 machines in five, which has 5 usable .* stops up to 2/,
    );
    await world.reports(placement, 'Ready', 'Ready', vspherePlacements);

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

  it('takes a VM that will not start out of the rule, and back in once it runs', async () => {
    const scene = await sceneIn(world, 'tight');
    const fault = {
      match: 'PowerOnVM_Task',
      target: 'tight-c',
      effect: 'failTask',
      fault: 'RuleViolation',
    } as const;
    const refusal = await world.simulator.inject(fault);
    await scene.start(['tight-a', 'tight-b'], { controlPlane: true });
    await scene.create('tight-c', { controlPlane: true });
    assert.match(await scene.event('AntiAffinityRelaxed'), /no longer holds tight-c/);
    assert.deepEqual(await scene.ruled(), [['tight-a', 'tight-b']]);
    await world.simulator.clear(refusal);
    await becomes(scene.ruled, [['tight-a', 'tight-b', 'tight-c']]);
  });

  it('holds no VM that fits on no host of its own, so that it starts and its host can be emptied', async () => {
    const { simulator } = world;
    const scene = await sceneIn(world, 'unfit', { hosts: 4 });
    await simulator.setHost('unfit_H2', { memoryMiB: 8192, usedMemoryMiB: 8000 });
    await setNetwork(simulator, simulator.inventory.network, { notOn: ['unfit_H3'] });
    const names = ['unfit-a', 'unfit-b', 'unfit-c'];
    await scene.start(names, { controlPlane: true });
    for (const name of names)
      assert.equal((await world.mutationsOf({ name })).filter((one) => one === 'PowerOnVM_Task').length, 1);
    await becomes(async () => (await scene.ruled()).flat().length, 2);

    await simulator.setHost('unfit_H2', { usedMemoryMiB: 0 });
    // Figures can be a minute old.
    await waitFor('the third VM to join', async () => (await scene.ruled()).flat().length === 3, 90_000);
    await becomes(() => scene.hostCount(names), 3);
    await simulator.enterMaintenance('unfit_H2');
    await becomes(() => simulator.hostState('unfit_H2'), 'inMaintenance');
  });

  it('keeps a VM in the rule when its power-on may have worked', async () => {
    const scene = await sceneIn(world, 'unsure', { hosts: 4 });
    const once = { match: 'PowerOnVM_Task', times: 1 };
    await world.simulator.inject({ ...once, target: 'unsure-b', effect: 'status', status: 503 });
    await world.simulator.inject({ ...once, target: 'unsure-c', effect: 'fault', fault: 'TaskInProgress' });
    await world.simulator.inject({
      ...once,
      target: 'unsure-d',
      effect: 'failTask',
      fault: 'InvalidPowerState',
    });
    const names = ['unsure-a', 'unsure-b', 'unsure-c', 'unsure-d'];
    await scene.start(names, { controlPlane: true });
    assert.deepEqual(await scene.ruled(), [names]);
    const events = await world.eventsOf(scene.cluster);
    assert.deepEqual(
      events.filter(({ reason }) => reason === 'AntiAffinityRelaxed'),
      [],
    );
  });

  it('groups by the compute cluster that a zone gives', async () => {
    const annotations = { [controlPlaneAnnotation]: 'None' };
    const scene = await sceneIn(world, 'east', { cluster: { annotations } });
    await world.simulator.createCluster({ name: 'west' });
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
    await becomes(
      async () => (await scene.groups(placement)).map((group) => [group.computeCluster, group.memberCount]),
      [
        ['east', 2],
        ['west', 1],
      ],
    );
    assert.deepEqual((await world.simulator.clusterConfig('west')).rules, []);
  });

  it('powers on under Preferred while edits of the rule fail or hang', () => troubled);
}
