import assert from 'node:assert/strict';
import type { Simulator } from '../../../hack/sandbox/simulator.ts';
import { eachTestGets, faultOf, type RawClient, ref, text, texts } from './raw-client.ts';
import { clone, described, tryClone } from './specs.ts';

const CLUSTER = 'DC0_C0';
const [H0, H1, H2] = ['DC0_C0_H0', 'DC0_C0_H1', 'DC0_C0_H2'] as const;
const SITES = { preferred: { name: 'east', hosts: [H0, H1] }, secondary: { name: 'west', hosts: [H2] } };

describe('simulator: capacity and sites', () => {
  let client: RawClient;
  let simulator: Simulator;
  eachTestGets((...fresh) => ([client, simulator] = fresh));

  it('runs out of disk space and of memory, and gets both back', async () => {
    await simulator.setDatastore('LocalDS_0', { freeGiB: 30 });
    const { resourcePool: pool, path } = await simulator.createCluster({
      name: 'small',
      hosts: 1,
      capacity: { memoryMiB: 4096, usedMemoryMiB: 100 },
    });
    const a = await clone(client, 'a', { pool });
    assert.equal(await tryClone(client, 'b', { pool }), 'NoDiskSpace');
    const b = await clone(client, 'b', { pool, linked: true });
    assert.equal(await client.run('PowerOnVM_Task', a), 'success');
    const host = await client.find(`${path}/small_H0`);
    assert.equal(text(await client.read(host, 'summary.quickStats'), 'overallMemoryUsage'), '2148');
    assert.equal(await client.run('PowerOnVM_Task', b), 'InsufficientMemoryResourcesFault');

    await simulator.destroy('a');
    assert.equal(await client.run('PowerOnVM_Task', b), 'success');
    assert.equal(await tryClone(client, 'c', { pool }), 'success');
  });

  it('tells the sites and the witness of a stretched cluster, to a caller with a session', async () => {
    const cluster = await client.find(`/DC0/host/${CLUSTER}`);
    const system = ref('VimClusterVsanVcStretchedClusterSystem', 'vsan-stretched-cluster-system');
    const witnesses = (body = cluster('cluster')): Promise<string> =>
      client.sendVsan('VSANVcGetWitnessHosts', system, body);
    assert.doesNotMatch(await witnesses(), /returnval|Fault/);
    await simulator.stretchCluster(CLUSTER, SITES);

    const witness = await client.find('/DC0/host/DC0_C0-witness/DC0_C0-witness');
    const reply = await witnesses();
    assert.deepEqual([text(reply, 'host'), text(reply, 'preferredFdName')], [witness.id, 'east']);
    const domains = (await client.read(cluster, 'configurationEx')).match(/(?<=<faultDomainInfo><name>)\w+/g);
    assert.deepEqual(domains, ['east', 'east', 'west']);
    assert.equal(faultOf(await witnesses('')), 'InvalidRequest');
    await simulator.expireSessions();
    assert.equal(faultOf(await witnesses()), 'NotAuthenticated');
  });

  it("reports a policy's vSAN capabilities, and restarts no VM whose only copy is on a failed site", async () => {
    await simulator.stretchCluster(CLUSTER, SITES);
    const locality = 'Preferred Fault Domain';
    await simulator.setPolicy('east', ['LocalDS_0'], { hostFailuresToTolerate: 0, locality });
    const manager = ref('PbmProfileProfileManager', 'ProfileManager');
    const storage = '<resourceType><resourceType>STORAGE</resourceType></resourceType>';
    const id = text(await client.sendPbm('PbmQueryProfile', manager, storage), 'uniqueId');
    const content = await client.sendPbm(
      'PbmRetrieveContent',
      manager,
      `<profileIds><uniqueId>${id}</uniqueId></profileIds>`,
    );
    assert.deepEqual(texts(content, 'value'), ['0', locality]);

    const config = `<vmProfile xsi:type="VirtualMachineDefinedProfileSpec"><profileId>${id}</profileId></vmProfile>`;
    const vm = await clone(client, 'a', { config });
    const entity = `<entities><objectType>virtualMachine</objectType><key>${vm.id}</key></entities>`;
    assert.equal(text(await client.sendPbm('PbmQueryAssociatedProfiles', manager, entity), 'uniqueId'), id);
    assert.equal(await client.run('PowerOnVM_Task', vm), 'success');
    await simulator.failHosts(['east']);
    assert.equal((await described(client, 'a')).connectionState, 'disconnected');
  });

  it('restarts the VMs of a failed site step by step, but for those that a "must" rule holds', async () => {
    await simulator.stretchCluster(CLUSTER, SITES);
    const pinned = await clone(client, 'pinned');
    assert.equal(await client.run('PowerOnVM_Task', pinned), 'success');
    for (const [vm, mandatory] of [
      ['foreign-vm', false],
      ['pinned', true],
    ] as const) {
      await simulator.setGroup(CLUSTER, 'east', { hosts: [H0, H1] });
      await simulator.setGroup(CLUSTER, vm, { vms: [vm] });
      await simulator.setRule(CLUSTER, vm, { vmGroup: vm, hostGroup: 'east', mandatory });
    }
    const state = async (name: string): Promise<string> => {
      const { host, connectionState, powerState } = await described(client, name);
      return `${host} ${connectionState} ${powerState}`;
    };
    await simulator.failHosts(['east'], { holdRestart: true });
    assert.equal(await state('foreign-vm'), `${H0} disconnected poweredOn`);
    await simulator.restartVms({ registerOnly: true });
    assert.equal(await state('foreign-vm'), `${H2} connected poweredOff`);
    await simulator.restartVms();
    assert.equal(await state('foreign-vm'), `${H2} connected poweredOn`);
    assert.equal(await state('pinned'), `${H0} disconnected poweredOn`);
    assert.equal(await client.run('PowerOffVM_Task', pinned), 'HostNotConnected');

    await simulator.restoreHosts(['east']);
    for (const name of ['foreign-vm', 'pinned']) assert.equal(await state(name), `${H0} connected poweredOn`);
  });
});
