import assert from 'node:assert/strict';
import { clusters } from '../../../api/cluster-api.ts';
import { annotations, labels } from '../../../api/names.ts';
import { vsphereMachines } from '../../../api/v1beta2/vsphere-machine.ts';
import { vsphereVMs } from '../../../api/v1beta2/vsphere-vm.ts';
import {
  type ClusterFixture,
  createCluster,
  createMachine,
  deleteMachine,
} from '../../../hack/sandbox/fixtures.ts';
import { useWorld } from './world.ts';

describe('ownership of a VM', function () {
  const world = useWorld(this);
  let cluster: ClusterFixture;
  before(async () => {
    cluster = await createCluster(world);
  });

  const reportsOnVm = (name: any, reason: string) =>
    world.reports(name, reason, 'VirtualMachineProvisioned', vsphereVMs);

  async function claim(name: string, spec: object, marks = {}) {
    const { inventory, server } = world.simulator;
    const metadata = {
      namespace: cluster.namespace,
      name,
      labels: { [labels.clusterName]: cluster.name },
      annotations: marks,
    };
    const network = { devices: [{ networkName: inventory.network, dhcp4: true }] };
    await world.client.create(vsphereVMs, {
      metadata,
      spec: { server, template: inventory.template, network, ...spec },
    });
    return metadata;
  }

  async function release(name: any) {
    await world.client.delete(vsphereVMs, name);
    await world.gone(vsphereVMs, name);
  }

  it("leaves someone else's VM of the same name alone, also on deletion", async () => {
    await world.simulator.createVm({
      name: 'taken',
      folder: world.simulator.inventory.folder,
      poweredOn: true,
    });
    const machine = await createMachine(world, cluster, { name: 'taken' });
    assert.match(await world.reports(machine, 'NameInUse'), /already has a VM "taken"/);
    await deleteMachine(world, machine);
    assert.deepEqual(await world.mutationsOf(machine), []);
    assert.equal((await world.simulator.vm('taken'))!.powerState, 'poweredOn');
  });

  it('does not let a copied VSphereVM have, or destroy, the VM of the original', async () => {
    const original = await world.provision(cluster);
    await world.simulator.resetStats();
    const copies = [
      await claim('copy-a', original.object.spec, original.object.metadata.annotations),
      await claim('copy-b', { biosUUID: original.vm.biosUuid }),
      await claim('copy-c', {}, original.object.metadata.annotations),
    ];
    for (const copy of copies) {
      assert.ok(
        (await reportsOnVm(copy, 'OwnershipConflict')).includes(
          `belongs to VSphereVM ${original.namespace}/${original.name}`,
        ),
      );
      await release(copy);
    }
    assert.deepEqual((await world.simulator.stats()).mutations, []);
    await world.ready(original);
  });

  it('does not take a replica, with the same BIOS UUID and marks, for its VM', async () => {
    const machine = await world.provision(cluster);
    const { biosUuid, extraConfig } = machine.vm;
    await world.simulator.createVm({ name: 'replica', biosUuid, extraConfig });
    await world.simulator.inject({ match: 'Destroy_Task', effect: 'loseReply', times: 1 });
    await deleteMachine(world, machine);
    assert.equal(await world.simulator.vm(machine.name), undefined);
    assert.deepEqual(await world.mutationsOf({ name: 'replica' }), []);
  });

  it('adopts a running VM by spec.biosUUID without changing it, for the first claim only', async () => {
    await world.simulator.createVm({ name: 'adopted', poweredOn: true });
    const vm = (await world.simulator.vm('adopted'))!;
    const first = await claim('adopted', { biosUUID: vm.biosUuid.toUpperCase() });
    const adopter = await world.until(
      vsphereVMs,
      first,
      ({ status }) => status?.vmRef === `VirtualMachine:${vm.moref}`,
    );
    assert.equal(adopter.metadata.annotations![annotations.instanceUuid], vm.instanceUuid);
    const second = await claim('a-latecomer', { biosUUID: vm.biosUuid });
    await reportsOnVm(second, 'OwnershipConflict');
    await release(second);
    assert.deepEqual(await world.mutationsOf(first), []);
    await release(first);
    assert.equal(await world.simulator.vm('adopted'), undefined);
  });

  it('touches neither of two VMs with the BIOS UUID that it names', async () => {
    const biosUuid = '42000000-0000-4000-8000-000000000001';
    for (const name of ['twin-a', 'twin-b']) await world.simulator.createVm({ name, biosUuid });
    await world.simulator.resetStats();
    const twin = await claim('twin', { biosUUID: biosUuid });
    assert.match(await reportsOnVm(twin, 'OwnershipConflict'), /"twin-a".*"twin-b"/);
    await world.client.delete(vsphereVMs, twin);
    await world.turnsPass(cluster);
    for (const name of ['twin-a', 'twin-b']) assert.deepEqual(await world.mutationsOf({ name }), []);
    assert.ok(await world.client.get(vsphereVMs, twin));
  });

  it('keeps the VM when its objects are recreated with new UIDs and no status, as in a move', async () => {
    const moved = await createCluster(world);
    const machine = await world.provision(moved);
    await world.client.patch(clusters, moved, { spec: { paused: true } });
    await world.simulator.resetStats();
    for (const resource of [vsphereVMs, vsphereMachines] as any[]) {
      await world.client.delete(resource, machine);
      await world.client.patch(resource, machine, { metadata: { finalizers: null } });
      await world.gone(resource, machine);
    }
    const copyOf = ({ metadata: { uid: _uid, resourceVersion: _version, ...metadata }, spec }: any) => ({
      metadata,
      spec,
    });
    const owner = await world.client.create(vsphereMachines, copyOf(machine.ready));
    const copy = copyOf(machine.object);
    copy.metadata.ownerReferences[0].uid = owner.metadata.uid;
    await world.client.create(vsphereVMs, copy);
    await world.client.patch(clusters, moved, { spec: { paused: false } });
    assert.deepEqual((await world.ready(machine)).status!.addresses, machine.ready.status!.addresses);
    assert.deepEqual(await world.mutationsOf(machine), []);
  });
});
