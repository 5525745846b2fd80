import assert from 'node:assert/strict';
import type { Simulator } from '../../../hack/sandbox/simulator.ts';
import {
  COLLECTOR,
  eachTestGets,
  faultOf,
  objectSpec,
  type RawClient,
  type Ref,
  ref,
  text,
  texts,
  traversalSpec,
} from './raw-client.ts';
import { clone, startClone, vmRef } from './specs.ts';

const VIEWS = ref('ViewManager', 'ViewManager');
const TASKS = ref('TaskManager', 'TaskManager');

describe('simulator: property collector', () => {
  let client: RawClient;
  let simulator: Simulator;
  let collector: Ref;
  let version: string;
  eachTestGets((...fresh) => ([client, simulator] = fresh));
  beforeEach(async () => {
    collector = ref('PropertyCollector', await client.call('CreatePropertyCollector', COLLECTOR));
    version = '';
  });

  async function inside(path: string, type: string, paths: string[]): Promise<string> {
    const body = `${(await client.find(path))('container')}<type>${type}</type><recursive>true</recursive>`;
    const view = ref('ContainerView', await client.call('CreateContainerView', VIEWS, body));
    return traversalSpec(view, 'view', type, paths);
  }

  const watch = (spec: string): Promise<string> =>
    client.call('CreateFilter', collector, `<spec>${spec}</spec><partialUpdates>false</partialUpdates>`);

  async function next(seconds = 0, more = ''): Promise<string> {
    const options = `<options><maxWaitSeconds>${seconds}</maxWaitSeconds>${more}</options>`;
    const reply = await client.send('WaitForUpdatesEx', collector, `<version>${version}</version>${options}`);
    version = texts(reply, 'version')[0] ?? version;
    return reply;
  }

  /** A second wait cancels the first, so once one of two has ended the other is surely pending. */
  async function pendingWait(): Promise<{ reply: Promise<string> }> {
    const waits = [next(60), next(60)] as const;
    const canceled = await Promise.race([waits[0].then(() => 0 as const), waits[1].then(() => 1 as const)]);
    assert.equal(faultOf(await waits[canceled]), 'RequestCanceled');
    return { reply: waits[canceled === 0 ? 1 : 0] };
  }

  async function createFolders(count: number): Promise<void> {
    for (let i = 0; i < count; i++) await simulator.createFolder(simulator.inventory.folder, `f${i}`);
  }

  it('pages results unasked, and takes a token once', async () => {
    await createFolders(130);
    const first = await client.retrieve(await inside(simulator.inventory.folder, 'Folder', ['name']));
    const token = `<token>${text(first, 'token')}</token>`;
    const second = await client.send('ContinueRetrievePropertiesEx', COLLECTOR, token);
    assert.deepEqual([texts(first, 'obj').length, texts(second, 'obj').length], [100, 30]);
    assert.deepEqual(texts(second, 'token'), []);
    assert.equal(
      faultOf(await client.send('ContinueRetrievePropertiesEx', COLLECTOR, token)),
      'InvalidArgument',
    );
  });

  it('truncates update sets at 100 objects, or fewer on request', async () => {
    await createFolders(130);
    await watch(await inside(simulator.inventory.folder, 'Folder', ['name']));
    const sets = [await next(), await next(0, '<maxObjectUpdates>20</maxObjectUpdates>'), await next()];
    assert.deepEqual(
      sets.map((set) => [texts(set, 'obj').length, ...texts(set, 'truncated')]),
      [[100, 'true'], [20, 'true'], [10]],
    );
    assert.doesNotMatch(await next(), /returnval/);
  });

  it('refuses an old version, and starts over from the empty one', async () => {
    await watch(objectSpec(await vmRef(client, 'foreign-vm'), ['name']));
    await next();
    const old = version;
    await simulator.rename('foreign-vm', 'renamed');
    await next();
    version = old;
    assert.equal(faultOf(await next()), 'InvalidCollectorVersion');
    version = '';
    assert.deepEqual(texts(await next(), 'kind'), ['enter']);
  });

  it('reports enter, one modify for many changes, and leave', async () => {
    await watch(
      await inside(simulator.inventory.folder, 'VirtualMachine', [
        'name',
        'runtime.powerState',
        'config.uuid',
      ]),
    );
    await simulator.move('foreign-vm', simulator.inventory.folder);
    assert.deepEqual(texts(await next(), 'kind'), ['enter']);

    await simulator.rename('foreign-vm', 'a');
    await simulator.rename('a', 'b');
    await simulator.powerOff('b');
    const modified = await next();
    assert.deepEqual([texts(modified, 'kind'), texts(modified, 'val')], [['modify'], ['b', 'poweredOff']]);

    await simulator.move('b', '/DC0/vm');
    assert.deepEqual(texts(await next(), 'kind'), ['leave']);
  });

  it('says nothing of a VM that came and went between two waits', async () => {
    await watch(await inside('/DC0', 'VirtualMachine', ['name']));
    await next();
    await clone(client, 'brief');
    await simulator.destroy('brief');
    assert.doesNotMatch(await next(), /returnval/);
  });

  it('finds subtypes in a container view', async () => {
    await simulator.createNetwork({ name: 'a/b', kind: 'opaque' });
    const names = texts(await client.retrieve(await inside('/DC0', 'Network', ['name'])), 'val');
    for (const name of ['VM Network', 'DC0_DVPG0', 'a%2fb']) assert.ok(names.includes(name), name);
    assert.deepEqual(texts(await client.retrieve(await inside('/DC0', 'ComputeResource', ['name'])), 'val'), [
      'DC0_C0',
    ]);
  });

  it('follows a list view, which drops destroyed VMs', async () => {
    const view = ref('ListView', await client.call('CreateListView', VIEWS));
    await watch(traversalSpec(view, 'view', 'VirtualMachine', ['name']));
    const vm = await vmRef(client, 'foreign-vm');
    assert.equal(
      await client.call('ModifyListView', view, vm('add') + ref('VirtualMachine', 'vm-0')('add')),
      'vm-0',
    );
    assert.deepEqual(texts(await next(), 'val'), ['foreign-vm']);
    await simulator.destroy('foreign-vm');
    assert.deepEqual(texts(await next(), 'kind'), ['leave']);
    assert.deepEqual(texts(await client.read(view, 'view'), 'ManagedObjectReference'), []);
  });

  it('answers a pending wait when a filter is added', async () => {
    const { reply } = await pendingWait();
    const filter = await watch(objectSpec(await vmRef(client, 'foreign-vm'), ['name']));
    assert.equal(text(await reply, 'filter'), filter);
  });

  it('ends a pending wait when the session expires', async () => {
    const { reply } = await pendingWait();
    await simulator.expireSessions();
    assert.equal(faultOf(await reply), 'NotAuthenticated');
  });

  it('tells a login its own session', async () => {
    const reply = await client.read(ref('SessionManager', 'SessionManager'), 'currentSession');
    assert.equal(text(reply, 'userName'), simulator.username);
  });

  it('ends a pending wait on logout', async () => {
    const { reply } = await pendingWait();
    await client.call('Logout', ref('SessionManager', 'SessionManager'));
    assert.equal(faultOf(await reply), 'RequestCanceled');
  });

  it('unsets the configuration of an inaccessible VM, and brings it back', async () => {
    const vm = await vmRef(client, 'foreign-vm');
    await watch(objectSpec(vm, ['config.version', 'runtime.connectionState']));
    await next();
    await simulator.setAccessible('foreign-vm', false);
    const lost = await next();
    assert.deepEqual([texts(lost, 'name').length, texts(lost, 'val')], [2, ['inaccessible']]);
    assert.equal(await client.run('PowerOffVM_Task', vm), 'InvalidState');
    await simulator.setAccessible('foreign-vm', true);
    assert.deepEqual(texts(await next(), 'val'), ['vmx-15', 'connected']);
  });

  it('shows a task through recentTask as it runs and ends', async () => {
    await watch(
      traversalSpec(TASKS, 'recentTask', 'Task', ['info.descriptionId', 'info.result', 'info.state']),
    );
    await next();
    await simulator.inject({ match: 'CloneVM_Task', effect: 'holdTask' });
    await startClone(client, 'a');
    assert.deepEqual(texts(await next(), 'val'), ['VirtualMachine.clone', 'running']);
    await simulator.clear();
    assert.deepEqual(texts(await next(60), 'val'), [(await vmRef(client, 'a')).id, 'success']);
  });

  it('keeps running tasks and the last 200 finished ones', async () => {
    await simulator.inject({ match: 'CloneVM_Task', effect: 'holdTask' });
    const held = await startClone(client, 'a');
    const vm = await vmRef(client, 'foreign-vm');
    const finished: string[] = [];
    for (let i = 0; i < 205; i++) {
      const task = await client.start('ReconfigVM_Task', vm, '<spec/>');
      await client.outcome(task);
      finished.push(task.id);
    }
    const recent = texts(await client.read(TASKS, 'recentTask'), 'ManagedObjectReference');
    assert.deepEqual(new Set(recent), new Set([held.id, ...finished.slice(5)]));
  });
});
