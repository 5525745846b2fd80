import assert from 'node:assert/strict';
import { gunzipSync } from 'node:zlib';
import { clusters, machines } from '../../../api/external/cluster-api.ts';
import { annotations, labels } from '../../../api/names.ts';
import { vsphereMachines } from '../../../api/v1beta2/vsphere-machine.ts';
import { vsphereVMs } from '../../../api/v1beta2/vsphere-vm.ts';
import {
  BOOTSTRAP_DATA,
  type ClusterFixture,
  createCluster,
  createMachine,
  deleteMachine,
  provideBootstrapData,
} from '../../../hack/sandbox/fixtures.ts';
import { waitFor } from '../../../hack/sandbox/processes.ts';
import { driftTests } from './drift.ts';
import { conditionOf, decoded, metadataOf, useWorld } from './world.ts';

describe('provisioning a machine', function () {
  const world = useWorld(this, { simulator: { datacenters: 2 } });
  let cluster: ClusterFixture;
  before(async () => {
    cluster = await createCluster(world);
  });

  // This comes first, because machines that later tests leave waiting make calls of their own.
  it('reports drift without a call to vCenter', async () => {
    const { simulator } = world;
    const type = 'VirtualMachineUnchanged';
    await simulator.createFolder('/DC0/vm', 'elsewhere');
    const machine = await world.provision(cluster);
    await simulator.resetStats();
    await simulator.takeSnapshot(machine.name, 'by hand');
    await world.reports(machine, 'Snapshotted', type);
    await simulator.rename(machine.name, 'renamed');
    await world.reports(machine, 'Renamed', type);
    await simulator.move('renamed', '/DC0/vm/elsewhere');
    await world.reports(machine, 'Moved', type);
    assert.deepEqual(Object.keys((await simulator.stats()).calls), ['WaitForUpdatesEx']);
    await deleteMachine(world, machine);
  });

  it('makes a linked clone with three calls, and reports it as Cluster API expects', async () => {
    const machine = await world.provision(cluster, { controlPlane: true });
    const { vm, ready, object, name, namespace } = machine;
    const { inventory } = world.simulator;
    assert.deepEqual(await world.mutationsOf(machine), ['CloneVM_Task', 'ReconfigVM_Task', 'PowerOnVM_Task']);
    assert.deepEqual([vm.path, vm.pool], [`${inventory.folder}/${name}`, inventory.resourcePool]);
    assert.deepEqual(
      [vm.cpus, vm.memoryMiB, vm.flags.diskUuidEnabled, vm.flags.hasVAppConfig],
      [2, 2048, true, false],
    );
    assert.ok(vm.disks[0]!.parent);
    assert.equal(decoded(vm.extraConfig['guestinfo.userdata']!), BOOTSTRAP_DATA.value);
    assert.equal(vm.extraConfig['guestinfo.userdata.encoding'], 'base64');
    assert.equal(metadataOf(vm)['local-hostname'], name);
    assert.equal(vm.extraConfig['capv-ts.owner'], `${namespace}/${name}`);
    assert.equal(vm.extraConfig['capv-ts.disks'], `${vm.disks[0]!.controllerKey}:0=${vm.disks[0]!.uuid}`);

    assert.equal(object.metadata.annotations![annotations.instanceUuid], vm.instanceUuid);
    assert.deepEqual(object.metadata.labels, {
      [labels.clusterName]: cluster.name,
      [labels.controlPlane]: '',
    });
    assert.deepEqual([object.spec.biosUUID, object.status!.cloneMode], [vm.biosUuid, 'linkedClone']);
    assert.equal(ready.spec.providerID, `vsphere://${vm.biosUuid}`);
    assert.equal(ready.status!.initialization!.provisioned, true);
    assert.deepEqual(ready.status!.addresses, [
      { type: 'ExternalIP', address: vm.addresses.find((address) => !address.startsWith('fe80')) },
      { type: 'InternalDNS', address: name },
    ]);
    assert.equal((await world.client.get(machines, machine))!.metadata.labels![labels.esxiHost], vm.host);
  });

  it('makes a full clone with the hardware asked for', async () => {
    const { vm, object } = await world.provision(cluster, {
      spec: {
        cloneMode: 'fullClone',
        numCPUs: 8,
        numCoresPerSocket: 4,
        memoryMiB: 16384,
        diskGiB: 60,
        dataDisks: [
          { name: 'a', sizeGiB: 5, provisioningMode: 'Thin' },
          { name: 'b', sizeGiB: 7, provisioningMode: 'EagerlyZeroed' },
        ],
        resources: {
          requests: { cpu: '1500M', memory: '1Gi' },
          limits: { cpu: '4G' },
          shares: { memory: 77 },
        },
        nestedHV: true,
        hardwareVersion: 'vmx-21',
        migrateEncryption: 'required',
        ftEncryptionMode: 'ftEncryptionRequired',
        customVMXKeys: { 'my.key': '<a href="x">&amp;\r\n ü' },
      },
    });
    assert.deepEqual([vm.cpus, vm.coresPerSocket, vm.memoryMiB, vm.version], [8, 4, 16384, 'vmx-21']);
    assert.deepEqual(
      vm.disks.map((disk) => [disk.unitNumber, disk.sizeGiB, disk.parent]),
      [
        [0, 60, undefined],
        [1, 5, undefined],
        [2, 7, undefined],
      ],
    );
    assert.deepEqual([vm.disks[1]!.thin, vm.disks[2]!.thin, vm.disks[2]!.eagerlyScrub], [true, false, true]);
    assert.deepEqual([vm.cpuAllocation.reservation, vm.cpuAllocation.limit], [1500, 4000]);
    assert.deepEqual([vm.memoryAllocation.reservation, vm.memoryAllocation.shares], [1024, 77]);
    assert.deepEqual(
      [vm.flags.nestedHVEnabled, vm.flags.migrateEncryption, vm.flags.ftEncryptionMode],
      [true, 'required', 'ftEncryptionRequired'],
    );
    assert.equal(vm.extraConfig['my.key'], '<a href="x">&amp;\r\n ü');
    assert.equal(object.status!.cloneMode, 'fullClone');
    assert.equal((await world.simulator.vm(world.simulator.inventory.template))!.disks[0]!.sizeGiB, 20);
  });

  it('says when a clone is not what the spec seems to ask for', async () => {
    const [linked, full] = await Promise.all([
      world.provision(cluster, { spec: { diskGiB: 500 } }),
      world.provision(cluster, { spec: { snapshot: 'missing' } }),
    ]);
    assert.equal(linked.vm.disks[0]!.sizeGiB, 20);
    assert.match(
      conditionOf(linked.ready, 'VirtualMachineProvisioned').message,
      /spec.diskGiB \(500\) has no effect/,
    );
    assert.equal(full.vm.disks[0]!.parent, undefined);
    assert.match(conditionOf(full.ready, 'VirtualMachineProvisioned').message, /no snapshot "missing"/);
  });

  it('gives each NIC its network and its addresses, on every kind of network', async () => {
    const { inventory } = world.simulator;
    await world.simulator.createNetwork({ name: 'net-192.0.2.0/24' });
    await world.simulator.createNetwork({ name: 'segment', kind: 'opaque' });
    const devices = [
      {
        networkName: inventory.portGroup,
        ipAddrs: ['192.0.2.10/24', '2001:db8::10/64'],
        gateway4: '192.0.2.1',
      },
      { networkName: 'net-192.0.2.0/24', dhcp4: true, macAddr: '00:50:56:11:22:33', deviceName: 'storage' },
      { networkName: 'segment', skipIPAllocation: true },
    ];
    const { vm, ready } = await world.provision(cluster, { spec: { network: { devices } } });
    assert.deepEqual(
      vm.nics.map(({ type }) => type),
      ['VirtualVmxnet3', 'VirtualVmxnet3', 'VirtualVmxnet3'],
    );
    assert.deepEqual(
      vm.nics.map(({ network }) => decodeURIComponent(network)),
      devices.map(({ networkName }) => networkName),
    );
    assert.equal(vm.nics[1]!.mac, '00:50:56:11:22:33');
    const { ethernets } = metadataOf(vm).network;
    assert.deepEqual(
      Object.values(ethernets).map((each: any) => [each.match.macaddress, each['set-name']]),
      [
        [vm.nics[0]!.mac, 'eth0'],
        [vm.nics[1]!.mac, 'storage'],
        [vm.nics[2]!.mac, 'eth2'],
      ],
    );
    assert.deepEqual(
      ready.status!.network!.map(({ ipAddrs }) => ipAddrs),
      [['192.0.2.10', '2001:db8::10'], vm.nics[1]!.addresses.slice(1), undefined],
    );
  });

  it('hands Ignition its own key, and compresses what guestinfo could not hold', async () => {
    const value = JSON.stringify({ ignition: { version: '3.4.0' }, padding: 'x'.repeat(100_000) });
    const { vm } = await world.provision(cluster, {
      spec: { template: world.simulator.inventory.templateWithoutSnapshot },
      bootstrap: { value, format: 'ignition' },
    });
    assert.equal(vm.extraConfig['guestinfo.ignition.config.data.encoding'], 'gzip+base64');
    assert.equal(
      gunzipSync(Buffer.from(vm.extraConfig['guestinfo.ignition.config.data']!, 'base64')).toString(),
      value,
    );
    assert.equal(vm.extraConfig['guestinfo.userdata'], undefined);
  });

  it('resolves ids, relative paths and defaults, and a template in another datacenter', async () => {
    const { inventory } = world.simulator;
    const template = (await world.simulator.vm(inventory.template))!;
    const folder = await world.simulator.createFolder('/DC0/vm', 'by-id');
    const [byId, relative, elsewhere] = await Promise.all([
      world.provision(cluster, { spec: { template: template.instanceUuid, folder: `Folder:${folder}` } }),
      world.provision(cluster, {
        spec: { template: template.moref, folder: 'vm/by-id', resourcePool: '*/Resources' },
      }),
      world.provision(cluster, {
        spec: {
          cloneMode: 'fullClone',
          datacenter: '/DC1',
          template: template.path,
          folder: undefined,
          resourcePool: undefined,
          datastore: undefined,
          network: { devices: [{ networkName: 'DC1_DVPG0', dhcp4: true }] },
        },
      }),
    ]);
    assert.equal(byId.vm.path, `/DC0/vm/by-id/${byId.name}`);
    assert.deepEqual(
      [relative.vm.path, relative.vm.pool],
      [`/DC0/vm/by-id/${relative.name}`, '/DC0/host/DC0_C0/Resources'],
    );
    assert.deepEqual(
      [elsewhere.vm.path, elsewhere.vm.pool],
      [`/DC1/vm/${elsewhere.name}`, '/DC1/host/DC1_C0/Resources'],
    );
  });

  // This adds a cluster, after which no resource pool is the default.
  it('gives a clone a vTPM of its own, and keeps it off a failover host', async () => {
    const { simulator } = world;
    await simulator.createTemplate({ name: 'sealed', tpm: true });
    const settings = { hosts: ['spare', 'worker'], drs: 'manual', ha: { failoverHosts: ['spare'] } } as const;
    const { resourcePool } = await simulator.createCluster({ name: 'guarded', ...settings });
    const { vm } = await world.provision(cluster, { spec: { template: 'sealed', resourcePool } });
    assert.equal(vm.host, 'worker');
    assert.ok(vm.tpmSecret);
    assert.notEqual(vm.tpmSecret, (await simulator.vm('sealed'))!.tpmSecret);
  });

  it('names the VM by its naming template, and refuses to give two machines one name', async () => {
    const spec = { naming: { template: 'fixed-name' } };
    await world.ready(await createMachine(world, cluster, { spec }));
    const second = await createMachine(world, cluster, { spec });
    assert.match(await world.reports(second, 'NameInUse'), /VSphereVM fixed-name belongs to another machine/);
    await deleteMachine(world, second);
    assert.equal((await world.simulator.vm('fixed-name'))!.powerState, 'poweredOn');
  });

  it('waits in turn for the infrastructure, the control plane, bootstrap data and a static address', async () => {
    const initialization = { infrastructureProvisioned: false, controlPlaneInitialized: false };
    const early = await createCluster(world, { initialization });
    const networkName = world.simulator.inventory.network;
    const machine = await createMachine(world, early, {
      bootstrap: false,
      spec: { network: { devices: [{ networkName }] } },
    });
    const initialize = (done: object) =>
      world.client.patchStatus(clusters, early, { status: { initialization: done } });
    await world.reports(machine, 'WaitingForClusterInfrastructureReady');
    await initialize({ infrastructureProvisioned: true });
    await world.reports(machine, 'WaitingForControlPlaneInitialized');
    await initialize({ controlPlaneInitialized: true });
    await world.reports(machine, 'WaitingForBootstrapData');
    await provideBootstrapData(world, machine);
    await world.reports(machine, 'WaitingForStaticIPAllocation');
    assert.deepEqual(await world.mutationsOf(machine), []);
    await world.client.patch(vsphereMachines, machine, {
      spec: { network: { devices: [{ networkName, ipAddrs: ['192.0.2.7/24'] }] } },
    });
    assert.equal((await world.ready(machine)).status!.addresses![0]!.address, '192.0.2.7');
  });

  it('is not ready with only a link-local address', async () => {
    await world.simulator.setDhcp(false);
    const machine = await createMachine(world, cluster);
    await waitFor('the guest', async () => (await world.simulator.vm(machine.name))?.addresses.length);
    const devices = [{ networkName: world.simulator.inventory.network, ipAddrs: ['192.0.2.8/24'] }];
    await world.provision(cluster, { spec: { network: { devices } } });
    assert.match(await world.reports(machine, 'WaitingForIPAllocation'), /DHCP/);
    assert.equal((await world.client.get(vsphereMachines, machine))!.spec.providerID, undefined);
    await world.simulator.setDhcp(true);
    await world.ready(machine);
  });

  it('attaches tags, and becomes ready even when one is missing', async () => {
    const tag = await world.simulator.createTag('backup');
    const missing = 'urn:vmomi:InventoryServiceTag:00000000-0000-0000-0000-000000000000:GLOBAL';
    const [good, bad] = await Promise.all([
      world.provision(cluster, { spec: { tagIDs: [tag] } }),
      world.provision(cluster, { spec: { tagIDs: [missing] } }),
    ]);
    await world.reports(good, 'Attached', 'TagsAttached');
    assert.deepEqual((await world.simulator.vm(good.name))!.tags, [tag]);
    assert.ok((await world.reports(bad, 'TaskFailed', 'TagsAttached')).includes(missing));
    await deleteMachine(world, bad);
  });

  it('powers a stopped VM on again without reconfiguring it', async () => {
    const machine = await world.provision(cluster);
    await world.simulator.resetStats();
    await world.simulator.powerOff(machine.name);
    await world.called(machine, 'PowerOnVM_Task');
    await waitFor(
      'the VM to run',
      async () => (await world.simulator.vm(machine.name))!.powerState === 'poweredOn',
    );
    await world.ready(machine);
    assert.deepEqual(await world.mutationsOf(machine), ['PowerOnVM_Task']);
    const poweredOn = async () =>
      (await world.eventsOf(machine)).filter(({ reason }) => reason === 'PoweredOn');
    await waitFor('the event', async () => (await poweredOn()).length > 0);
    // The first power-on gave none.
    assert.equal((await poweredOn()).length, 1);
    assert.match((await poweredOn())[0]!.message, /^The VM was found stopped, and was powered on at 2/);
  });

  it('does nothing for a paused cluster, not even delete, and goes on afterwards', async () => {
    const paused = await createCluster(world);
    const [stopped, deleted] = await Promise.all([world.provision(paused), world.provision(paused)]);
    await world.client.patch(clusters, paused, { spec: { paused: true } });
    for (const each of [stopped, deleted]) await world.reports(each, 'Paused', 'Paused', vsphereVMs);
    await world.simulator.resetStats();
    const created = await createMachine(world, paused);
    await world.simulator.powerOff(stopped.name);
    await world.client.delete(vsphereVMs, deleted);
    await world.client.delete(vsphereMachines, deleted);
    await world.reports(created, 'Paused', 'Paused');
    await world.turnsPass(cluster);
    for (const each of [stopped, deleted, created]) assert.deepEqual(await world.mutationsOf(each), []);

    await world.client.patch(clusters, paused, { spec: { paused: false } });
    assert.equal(conditionOf(await world.ready(created), 'Paused').status, 'False');
    await world.called(stopped, 'PowerOnVM_Task');
    await world.gone(vsphereMachines, deleted);
    assert.equal(await world.simulator.vm(deleted.name), undefined);
  });

  it('builds no VM for an unknown failure domain, and refuses fields that it would ignore', async () => {
    const machine = await createMachine(world, cluster, { failureDomain: 'zone-b' });
    assert.match(await world.reports(machine, 'FailureDomainNotFound'), /"zone-b"/);
    assert.equal(await world.client.get(vsphereVMs, machine), undefined);
    await assert.rejects(
      createMachine(world, cluster, { spec: { pciDevices: [{ deviceId: 1 }] } }),
      /spec.pciDevices\[0\].*both deviceId and vendorId/,
    );
  });

  describe('drift', () => driftTests(world));
});
