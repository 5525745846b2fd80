import assert from 'node:assert/strict';
import { waitFor } from '../../../hack/sandbox/processes.ts';
import type { Simulator } from '../../../hack/sandbox/simulator.ts';
import { eachTestGets, faultOf, type RawClient, type Ref, text, texts } from './raw-client.ts';
import {
  addDisk,
  addNic,
  clone,
  described,
  detachDisk,
  extraConfig,
  standardBacking,
  vmRef,
} from './specs.ts';

describe('simulator: life cycle', () => {
  let client: RawClient;
  let simulator: Simulator;
  eachTestGets((...fresh) => ([client, simulator] = fresh));

  const reconfigure = (vm: Ref, spec: string): Promise<string> =>
    client.run('ReconfigVM_Task', vm, `<spec>${spec}</spec>`);

  async function boot(name: string, settings: readonly string[], nicCount = settings.length): Promise<Ref> {
    const extraNics = Array.from({ length: nicCount - 1 }, (_, i) =>
      addNic(-1 - i, standardBacking('VM Network')),
    );
    const vm = await clone(client, name, { config: extraNics.join('') });
    const { nics } = await described(client, name);
    const ethernets = settings.map(
      (line, i) => `    id${i}: { match: { macaddress: "${nics[i]?.mac}" }, ${line} }`,
    );
    const metadata = btoa(['network:', '  ethernets:', ...ethernets].join('\n'));
    await reconfigure(
      vm,
      extraConfig('guestinfo.metadata', metadata) + extraConfig('guestinfo.metadata.encoding', 'base64'),
    );
    assert.equal(await client.run('PowerOnVM_Task', vm), 'success');
    await waitFor('Tools', async () => (await described(client, name)).toolsRunning);
    return vm;
  }

  it('checks changeVersion, and removes a key that is set to nothing', async () => {
    const vm = await clone(client, 'a', { config: extraConfig('k', 'v') });
    const guard = `<changeVersion>${text(await client.read(vm, 'config.changeVersion'), 'val')}</changeVersion>`;
    assert.equal(await reconfigure(vm, guard + extraConfig('k', '')), 'success');
    assert.equal(await reconfigure(vm, guard + extraConfig('k', 'late')), 'ConcurrentAccess');
    assert.equal((await described(client, 'a')).extraConfig['k'], undefined);
  });

  it('refuses what needs the VM to be off', async () => {
    const vm = await vmRef(client, 'foreign-vm');
    assert.equal(await client.run('Destroy_Task', vm), 'InvalidPowerState');
    assert.equal(await client.run('PowerOnVM_Task', vm), 'InvalidPowerState');
    assert.equal(await client.run('UpgradeVM_Task', vm), 'InvalidPowerState');
    assert.equal(await reconfigure(vm, '<numCPUs>4</numCPUs>'), 'CpuHotPlugNotSupported');
    assert.equal(await reconfigure(vm, '<memoryMB>4096</memoryMB>'), 'MemoryHotPlugNotSupported');
  });

  it('does not power on a template', async () => {
    assert.equal(await client.run('PowerOnVM_Task', await vmRef(client, 'flatcar')), 'NotSupported');
  });

  it('upgrades hardware only upwards', async () => {
    const vm = await clone(client, 'a');
    assert.equal(await client.run('UpgradeVM_Task', vm, '<version>vmx-19</version>'), 'success');
    assert.equal(await client.run('UpgradeVM_Task', vm, '<version>vmx-17</version>'), 'AlreadyUpgraded');
    assert.equal((await described(client, 'a')).version, 'vmx-19');
  });

  it('destroys attached volumes, but neither a detached one nor a linked parent', async () => {
    const before = await simulator.datastoreFiles();
    const vm = await clone(client, 'a', { linked: true, config: addDisk(1, 1) });
    await simulator.attachVolume('a', { firstClass: true });
    const kept = await simulator.attachVolume('a');
    const { disks } = await described(client, 'a');
    assert.deepEqual(
      disks.map((disk) => disk.firstClassId !== undefined),
      [false, false, true, false],
    );
    assert.equal(await reconfigure(vm, detachDisk(Number(disks[3]?.key))), 'success');
    assert.equal(await client.run('Destroy_Task', vm), 'success');
    assert.deepEqual(new Set(await simulator.datastoreFiles()), new Set([...before, kept]));
    assert.equal(faultOf(await client.read(vm, 'name')), 'ManagedObjectNotFound');
  });

  for (const snapshotStays of [true, false]) {
    it(`${snapshotStays ? 'destroys' : 'spares'} a detached volume if a snapshot ${snapshotStays ? 'refers' : 'no longer refers'} to it`, async () => {
      const vm = await clone(client, 'a');
      const volume = await simulator.attachVolume('a');
      await simulator.takeSnapshot('a', 'backup');
      assert.equal((await described(client, 'a')).disks[1]?.parent, volume);
      if (!snapshotStays) await simulator.removeSnapshots('a');
      assert.equal(await reconfigure(vm, detachDisk(2001)), 'success');
      assert.equal(await client.run('Destroy_Task', vm), 'success');
      assert.equal((await simulator.datastoreFiles()).includes(volume), !snapshotStays);
    });
  }

  it('reports addresses by the metadata, link-local first', async () => {
    const vm = await boot('a', ['addresses: [192.0.2.5/24]', 'dhcp4: true, dhcp6: true'], 3);
    const { nics, addresses } = await described(client, 'a');
    assert.match(String(nics[0]?.addresses), /^fe80:[^,]+,192\.0\.2\.5$/);
    assert.match(String(nics[1]?.addresses), /^fe80:[^,]+,198\.18\.[^,]+,2001:db8:[^,]+$/);
    assert.match(String(nics[2]?.addresses), /^fe80:[^,]+$/);
    assert.deepEqual(new Set(texts(await client.read(vm, 'guest.net'), 'ipAddress')), new Set(addresses));
  });

  it('hands out a unique lease once DHCP is back', async () => {
    await boot('a', ['dhcp4: true']);
    await simulator.setDhcp(false);
    await boot('b', ['dhcp4: true']);
    const leases = (): Promise<(string | undefined)[]> =>
      Promise.all(['a', 'b'].map(async (name) => (await described(client, name)).addresses[1]));
    const [first, none] = await leases();
    assert.equal(none, undefined);
    await simulator.setDhcp(true);
    const [kept, second] = await leases();
    assert.equal(kept, first);
    assert.ok(first && second && first !== second);
  });

  it('shuts a guest down only through working Tools', async () => {
    const vm = await boot('a', ['dhcp4: true']);
    const supported = async () => text(await client.read(vm, 'guest.guestStateChangeSupported'), 'val');
    assert.equal(await supported(), 'true');
    await simulator.setGuest('a', 'noTools');
    assert.equal(await supported(), 'false');
    assert.equal(faultOf(await client.send('ShutdownGuest', vm)), 'ToolsUnavailable');
    await simulator.setGuest('a', 'hung');
    await client.call('ShutdownGuest', vm);

    // A guest that was asked later is off, so the hung one has had its time.
    await client.call('ShutdownGuest', await boot('b', ['dhcp4: true']));
    await waitFor('b to be off', async () => (await described(client, 'b')).powerState === 'poweredOff');
    assert.deepEqual((await described(client, 'b')).addresses, []);
    assert.equal((await described(client, 'a')).powerState, 'poweredOn');
  });

  describe('with a slow guest', () => {
    let slow: RawClient;
    eachTestGets((fresh) => (slow = fresh), { guestDelayMs: 3_600_000 });

    it('reports nothing while the guest boots', async () => {
      const { powerState, toolsRunning, addresses } = await described(slow, 'foreign-vm');
      assert.deepEqual([powerState, toolsRunning, addresses], ['poweredOn', false, []]);
    });
  });
});
