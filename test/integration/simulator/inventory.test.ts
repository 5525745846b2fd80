import assert from 'node:assert/strict';
import type { Simulator } from '../../../hack/sandbox/simulator.ts';
import { eachTestGets, faultOf, type RawClient, ref, text, texts } from './raw-client.ts';
import { clone, described, tryClone, vmRef } from './specs.ts';

describe('simulator: inventory', () => {
  let client: RawClient;
  let simulator: Simulator;
  eachTestGets((...fresh) => ([client, simulator] = fresh));

  const members = async (path: string, property: string): Promise<string[]> =>
    texts(await client.read(await client.find(path), property), 'ManagedObjectReference');

  it('keeps the datastores and networks of hosts and clusters in step', async () => {
    const b = await simulator.createCluster({ name: 'b', hosts: 2, datastores: ['own'], networks: [] });
    const network = await simulator.createNetwork({ name: 'n', kind: 'distributed', clusters: ['b'] });
    assert.deepEqual(await members(`${b.path}/b_H1`, 'network'), [network]);
    assert.ok(!(await members('/DC0/host/DC0_C0', 'network')).includes(network));

    await simulator.setDatastore('own', { mountedBy: ['DC0_C0_H2'] });
    const own = await client.find('/DC0/datastore/own');
    assert.deepEqual(await members(b.path, 'datastore'), []);
    assert.ok((await members('/DC0/host/DC0_C0', 'datastore')).includes(own.id));
    assert.equal(texts(await client.read(own, 'host'), 'key').length, 1);
  });

  it('makes a template on a chosen datastore, and clones it only to where its datastore is mounted', async () => {
    const b = await simulator.createCluster({ name: 'b', datastores: ['own'] });
    await simulator.createTemplate({ name: 't', datastore: 'own', snapshot: 'base' });
    await clone(client, 'a', { template: 't', pool: b.resourcePool, linked: true });
    const { cluster, disks } = await described(client, 'a');
    assert.deepEqual([cluster, disks[0]?.file], ['b', '[own] a/a.vmdk']);
    assert.equal(await tryClone(client, 'c', { template: 't' }), 'InvalidDatastore');
  });

  it('makes a folder or a pool once, and only with the privilege', async () => {
    const allocation = `<reservation>0</reservation><expandableReservation>true</expandableReservation>
      <limit>-1</limit><shares><shares>0</shares><level>normal</level></shares>`;
    const spec = `<spec><cpuAllocation>${allocation}</cpuAllocation><memoryAllocation>${allocation}</memoryAllocation></spec>`;
    for (const [method, parent, rest, privilege] of [
      ['CreateFolder', simulator.inventory.folder, '', 'Folder.Create'],
      ['CreateResourcePool', simulator.inventory.resourcePool, spec, 'Resource.CreatePool'],
    ] as const) {
      const create = async (): Promise<string> =>
        client.send(method, await client.find(parent), `<name>x</name>${rest}`);
      await simulator.denyPrivileges([privilege], parent);
      assert.equal(faultOf(await create()), 'NoPermission');
      await simulator.denyPrivileges([]);
      assert.equal(text(await create(), 'returnval'), (await client.find(`${parent}/x`)).id);
      assert.equal(faultOf(await create()), 'DuplicateName');
    }
  });

  it('removes one snapshot or all, and merges their files', async () => {
    const [vm, files] = [await vmRef(client, 'foreign-vm'), await simulator.datastoreFiles()];
    const first = ref('VirtualMachineSnapshot', await simulator.takeSnapshot('foreign-vm', 'first'));
    await simulator.takeSnapshot('foreign-vm', 'second');
    assert.equal(
      await client.run('RemoveSnapshot_Task', first, '<removeChildren>false</removeChildren>'),
      'success',
    );
    assert.deepEqual((await described(client, 'foreign-vm')).snapshots, ['second']);
    assert.equal((await simulator.datastoreFiles()).length, files.length + 1);
    assert.equal(await client.run('RemoveAllSnapshots_Task', vm), 'success');
    assert.deepEqual(await simulator.datastoreFiles(), files);
  });

  it('reports a privilege as missing on and below an entity, and an unknown one everywhere', async () => {
    await simulator.denyPrivileges(['Folder.Create'], '/DC0/vm');
    const manager = ref('AuthorizationManager', 'AuthorizationManager');
    const [below, beside] = [await client.find(simulator.inventory.folder), await client.find('/DC0/host')];
    const who = `${below('entities')}${beside('entities')}<userName>${simulator.username}</userName>`;
    const asked = '<privId>Folder.Create</privId><privId>Folder.Make</privId>';
    const granted = texts(await client.send('HasUserPrivilegeOnEntities', manager, who + asked), 'isGranted');
    assert.deepEqual(granted, ['false', 'false', 'true', 'false']);
    const held = texts(await client.send('FetchUserPrivilegeOnEntities', manager, who), 'privileges');
    assert.equal(held.filter((privilege) => privilege === 'Folder.Create').length, 1);
  });

  it("checks a tag's cardinality and types, and takes it off a destroyed VM", async () => {
    const post = async (path: string, body: object): Promise<string> =>
      (await client.rest('POST', `/rest/com/vmware/cis/tagging/${path}`, body)).text;
    const spec = { name: 'c', description: '', cardinality: 'SINGLE', associable_types: ['VirtualMachine'] };
    assert.match(await post('category', { create_spec: spec }), /InventoryServiceCategory/);
    assert.match(await post('category', { create_spec: spec }), /already_exists/);
    const a = await simulator.createTag('a', { category: 'c', on: ['foreign-vm'] });
    const b = await simulator.createTag('b', { category: 'c' });
    await assert.rejects(simulator.attachTag(b, 'foreign-vm'), /cardinality/);
    await assert.rejects(simulator.attachTag(b, 'DC0_C0'), /cannot be attached/);

    const list = async (): Promise<unknown> =>
      JSON.parse(await post('tag-association?~action=list-attached-objects-on-tags', { tag_ids: [a, b] }));
    const object = { type: 'VirtualMachine', id: (await vmRef(client, 'foreign-vm')).id };
    assert.deepEqual(await list(), { value: [{ tag_id: a, object_ids: [object] }] });
    await simulator.destroy('foreign-vm');
    assert.deepEqual(await list(), { value: [] });
  });
});
