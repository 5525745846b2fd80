import assert from 'node:assert/strict';
import { readFile } from 'node:fs/promises';
import { clusters, machines } from '../../api/external/cluster-api.ts';
import { configMaps } from '../../api/external/config-map.ts';
import { inClusterIPPools, ipAddressClaims, ipAddresses } from '../../api/external/ipam.ts';
import { annotations } from '../../api/names.ts';
import type { KubeObject, ObjectName, Resource } from '../../api/objects.ts';
import { controlPlaneAnnotation } from '../../api/v1beta2/anti-affinity.ts';
import { vsphereClusters } from '../../api/v1beta2/vsphere-cluster.ts';
import { vsphereMachines } from '../../api/v1beta2/vsphere-machine.ts';
import { vsphereVMs } from '../../api/v1beta2/vsphere-vm.ts';
import {
  type ClusterFixture,
  createCluster,
  createMachine,
  deleteCluster,
  deleteMachine,
  type MachineOptions,
} from '../../hack/sandbox/fixtures.ts';
import { ADDRESS_POOL, startAddressPool } from '../../hack/sandbox/openshift/address-pool.ts';
import { waitFor } from '../../hack/sandbox/processes.ts';
import { diagnose } from '../../pkg/doctor/diagnose.ts';
import { namespaces, secrets } from '../../pkg/kube/core.ts';
import { mapiLabels, mapiMachines, mapiNamespace } from '../../pkg/openshift/machine-api.ts';
import { keptDisks } from '../../pkg/orphans/kept-disks.ts';
import { deletedClusters } from '../../pkg/orphans/records.ts';
import { removeOrphan } from '../../pkg/orphans/removal.ts';
import { diskItemsOf, itemsOf, type OrphanItem } from '../../pkg/orphans/report.ts';
import { classify, readKeptDisks } from '../../pkg/orphans/scan.ts';
import { withSearch } from '../../pkg/orphans/source.ts';
import { marks } from '../../pkg/vm/marks.ts';
import { define, useWorld } from './controllers/world.ts';
import { flags, runCommand, summary } from './doctor/support.ts';

/** Owners first. */
const backedUp: Resource<any>[] = [
  clusters,
  secrets,
  vsphereClusters,
  machines,
  vsphereMachines,
  vsphereVMs,
  ipAddressClaims,
  ipAddresses,
];
const poolRef = { apiGroup: inClusterIPPools.group, kind: inClusterIPPools.kind, name: ADDRESS_POOL.name };
const pooled = { network: { devices: [{ networkName: 'DC0_DVPG0', addressesFromPools: [poolRef] }] } };

describe('orphans', function () {
  const world = useWorld(this, { manager: { flags: ['--orphan-scan-period=2s'] } });

  const scope = (namespace?: string) => ({
    ...flags,
    kubeconfig: world.controlPlane.kubeconfigPath,
    namespace,
  });
  const orphans = (...args: string[]) =>
    runCommand(['orphans', ...args, '--kubeconfig', world.controlPlane.kubeconfigPath]);
  const succeeds = async (...args: string[]) => {
    const { code, stdout, stderr } = await orphans(...args);
    assert.equal(code, 0, stderr);
    return stdout + stderr;
  };
  const fails = async (...args: string[]) => {
    const { code, stderr } = await orphans(...args);
    assert.equal(code, 1, stderr);
    return stderr;
  };
  const linesOf = (items: OrphanItem[]) =>
    items.map(({ kind, name, reason }) => (kind === 'VM' ? `${name} ${reason}` : `${kind} ${reason}`)).sort();
  /** What `list` would print, without the cost of a process. */
  const listed = (namespace?: string) =>
    withSearch(scope(namespace), { mayAct: false }, async ({ source, result }) => {
      assert.deepEqual(result.failures, []);
      return linesOf([
        ...itemsOf(await classify(source, result)),
        ...diskItemsOf(await readKeptDisks(source, result)),
      ]);
    });
  const metrics = async () =>
    (await (await fetch(world.manager.metricsUrl)).text()).match(/^capv_orphan.*/gm) ?? [];
  const shows = (metric: string, value: number, kind?: string) =>
    waitFor(`${metric} to be ${value}`, async () =>
      (await metrics()).some(
        (line) => line.startsWith(`${metric}{`) && line.endsWith(`${kind ? `kind="${kind}"` : ''}} ${value}`),
      ),
    );
  const recorded = async ({ name }: { name: string }) =>
    Object.values(
      (await world.client.get(configMaps, { namespace: flags.managerNamespace, name }))?.data ?? {},
    ).join();

  async function setPaused(cluster: ClusterFixture, paused: boolean) {
    await world.client.patch(clusters, cluster, { spec: { paused } });
    for (const { metadata } of (await world.client.list(vsphereVMs, { namespace: cluster.namespace })).items)
      await world.reports(metadata, paused ? 'Paused' : 'NotPaused', 'Paused', vsphereVMs);
  }

  /** The object goes, and nothing is cleaned up. */
  async function lose(resource: Resource<unknown>, name: ObjectName) {
    await world.client.delete(resource, name);
    await world.client.patch(resource, name, { metadata: { finalizers: null } }).catch(() => {});
    await world.gone(resource, name);
  }

  async function backUp({ namespace }: ClusterFixture) {
    const lists = backedUp.map(async (resource) => ({
      resource,
      ...(await world.client.list(resource, { namespace })),
    }));
    return (await Promise.all(lists)).flatMap(({ resource, items }) =>
      items.map((object) => ({ resource, object })),
    );
  }

  async function loseAll(cluster: ClusterFixture) {
    await setPaused(cluster, true);
    for (const { resource, object } of (await backUp(cluster)).toReversed())
      await lose(resource, object.metadata);
  }

  /** As a backup tool does it: new UIDs, no status, and the Cluster paused. */
  async function restore(backup: Awaited<ReturnType<typeof backUp>>) {
    const uids = new Map<string, string>();
    for (const { resource, object } of backup) {
      const {
        metadata: { uid, resourceVersion: _, ownerReferences, ...metadata },
        status,
        ...rest
      } = object;
      const owners = ownerReferences?.map((owner: any) => ({
        ...owner,
        uid: uids.get(owner.uid) ?? owner.uid,
      }));
      const paused = resource === clusters && { spec: { ...rest.spec, paused: true } };
      const made: KubeObject = await world.client.create(resource, {
        ...rest,
        ...paused,
        metadata: { ...metadata, ownerReferences: owners },
      });
      uids.set(uid, made.metadata.uid!);
      // Core Cluster API would.
      if (resource === clusters) await world.client.patchStatus(clusters, metadata, { status });
    }
  }

  async function orphanIn(cluster: ClusterFixture, name: string, options?: MachineOptions) {
    const machine = await world.provision(cluster, { name, ...options });
    await setPaused(cluster, true);
    for (const resource of [vsphereVMs, vsphereMachines, machines]) await lose(resource, machine);
    await setPaused(cluster, false);
    return machine;
  }

  it('are found, adopted and destroyed after a restore that is older than a scale-up and a replacement', async function () {
    this.timeout(300_000);
    const { client, simulator } = world;
    const cluster = await createCluster(world, { name: 'prod' });
    const { namespace } = cluster;
    await define(world, inClusterIPPools);
    await client.create(inClusterIPPools, {
      metadata: { namespace, name: poolRef.name },
      spec: { addresses: ['192.0.2.10-192.0.2.99'] },
    });
    const [stays, replaced] = await Promise.all([
      world.provision(cluster, { name: 'stays', controlPlane: true }),
      world.provision(cluster, { name: 'replaced' }),
    ]);
    const backup = await backUp(cluster);

    const pool = startAddressPool(client);
    const [added, successor] = await Promise.all([
      world.provision(cluster, { name: 'added', controlPlane: true }),
      world.provision(cluster, { name: 'successor', spec: pooled }),
      deleteMachine(world, replaced),
    ]).finally(() => pool.stop());
    const rules = async () => (await simulator.clusterConfig(simulator.inventory.cluster)).rules;
    await waitFor('the rule', async () => (await rules()).length === 1);
    const [volume] = [
      await simulator.attachVolume('added'),
      await simulator.attachVolume('added', { firstClass: true }),
    ];
    const claim = { namespace, name: 'successor-0-0' };
    const { spec: address } = (await client.get(ipAddresses, claim))!;
    assert.deepEqual(await listed(), []);
    await shows('capv_orphans', 0, 'VM');

    await loseAll(cluster);
    await restore(backup);
    await simulator.resetStats();
    assert.deepEqual(await listed(), [
      'DRSRule MembersInDoubt',
      'added ClusterPaused',
      'successor ClusterPaused',
    ]);
    assert.match(await fails('destroy', added.vm.moref, '--yes'), /Nothing was removed.*prod is paused/);

    // Before the pause ends, and with it the pool could give the address to a new machine.
    assert.match(
      await succeeds('adopt', successor.vm.moref),
      /IPAddressClaim successor-0-0 keeps its address 192\.0\.2\.10\/24/,
    );
    assert.deepEqual((await client.get(ipAddresses, claim))!.spec, address);
    await setPaused(cluster, false);
    await client.patchStatus(ipAddressClaims, claim, { status: { addressRef: { name: claim.name } } });
    await world.until(vsphereVMs, successor, ({ status }) => status?.ready);
    await world.reports(successor, 'Fulfilled', 'IPAddressClaimsFulfilled', vsphereVMs);
    await world.ready(stays);

    const { items } = JSON.parse(await succeeds('list', '-o', 'json'));
    assert.deepEqual(linesOf(items), ['DRSRule Unclaimed', 'added Unclaimed']);
    assert.deepEqual(
      [items[0].verdict, items[0].id, items[0].powerState],
      ['Orphan', added.vm.moref, 'poweredOn'],
    );
    assert.deepEqual(summary(await diagnose([], scope()), 'orphans'), ['warning OrphansFound']);
    await shows('capv_orphans', 1, 'VM');
    await shows('capv_orphans', 1, 'DRSRule');
    const unasked = await orphans('destroy');
    assert.match(unasked.stdout, /Drain it first: added/);
    assert.match(unasked.stderr, /Nothing was removed.*--yes/);
    assert.deepEqual((await simulator.stats()).mutations, []);

    assert.match(await succeeds('destroy', '--yes'), /removed DRSRule capv-ts-prod.*\nremoved VM added/);
    assert.deepEqual([await simulator.vm('added'), await rules()], [undefined, []]);
    const files = await simulator.datastoreFiles();
    assert.deepEqual(
      (await simulator.history()).volumes.filter((file) => !files.includes(file)),
      [],
    );
    assert.ok((await succeeds('list')).includes(`Disk  ${volume}  detached from ${namespace}/added`));
    assert.deepEqual(await listed(), ['Disk DiskKept']);
    await simulator.call('deleteFile', { file: volume });
    await shows('capv_orphans', 0, 'VM');

    // The machine that the backup brought back goes, and the adopted VM becomes a machine again.
    await world.reports(replaced, 'NotFoundByBIOSUUID');
    await deleteMachine(world, replaced);
    const again = await createMachine(world, cluster, {
      name: 'successor',
      spec: { ...pooled, providerID: `vsphere://${successor.vm.biosUuid}` },
    });
    await world.ready(again);
    assert.deepEqual([await world.mutationsOf(stays), await world.mutationsOf(successor)], [[], []]);
    await deleteMachine(world, again);
    assert.deepEqual(
      [await simulator.vm('successor'), await client.get(ipAddressClaims, claim)],
      [undefined, undefined],
    );
    assert.deepEqual(await listed(), []);
  });

  it('are told from the VMs of a Cluster that was moved away, by the record of those that were deleted', async () => {
    const [moved, deleted] = [await createCluster(world), await createCluster(world)];
    const [{ vm }] = await Promise.all([
      world.provision(moved, { name: 'moved' }),
      orphanIn(deleted, 'left'),
    ]);
    for (const cluster of [moved, deleted])
      await world.client.patch(clusters, cluster, { metadata: { finalizers: ['cluster.cluster.x-k8s.io'] } });
    await loseAll(moved);
    await world.client.delete(vsphereClusters, deleted);
    await world.gone(vsphereClusters, deleted);
    await lose(clusters, deleted);
    await waitFor('the record', async () => (await recorded(deletedClusters)).includes(deleted.name));

    assert.deepEqual(await listed(), ['left Unclaimed', 'moved ClusterUnknown']);
    await succeeds('destroy', '--yes');
    assert.deepEqual(await listed(), ['moved ClusterUnknown']);
    assert.deepEqual(await world.simulator.vm('moved'), vm);

    // Were the deleted Cluster restored, it could now be moved away with its old VMs.
    await world.client.create(clusters, {
      metadata: { namespace: deleted.namespace, name: deleted.name },
      spec: { paused: true },
    });
    await waitFor('the record to go', async () => !(await recorded(deletedClusters)).includes(deleted.name));

    await world.simulator.setAccessible('moved', false);
    assert.match(await succeeds('list'), /cannot read the files of 1 of its VMs/);
    await shows('capv_orphan_scan_unreadable_vms', 1);
    await world.simulator.setAccessible('moved', true);
    await world.simulator.destroy('moved');
  });

  it('stay if they get a VSphereVM between the list and their turn, and stay off if they were stopped', async () => {
    const cluster = await createCluster(world);
    const machine = await orphanIn(cluster, 'late');
    await world.simulator.powerOff('late');
    await world.simulator.resetStats();
    await withSearch(scope(cluster.namespace), { mayAct: true }, async ({ source, result }) => {
      const [item] = itemsOf(await classify(source, result));
      assert.equal(item!.verdict, 'Orphan');
      assert.match(await succeeds('adopt', machine.vm.moref), /The VM is stopped/);
      assert.equal((await removeOrphan(source, result, item!)).stays, 'An object has it now');
    });
    await world.reports(machine, 'Paused', 'Paused', vsphereVMs);
    assert.deepEqual(await world.mutationsOf(machine), []);

    await world.client.patch(vsphereVMs, machine, {
      metadata: { annotations: { [annotations.paused]: null } },
    });
    await world.until(vsphereVMs, machine, ({ status }) => status?.ready);
    assert.deepEqual(await world.mutationsOf(machine), ['PowerOnVM_Task']);
  });

  it('include an abandoned VM, which gets its claim back when it is adopted', async () => {
    const cluster = await createCluster(world);
    const pool = startAddressPool(world.client);
    const machine = await world
      .provision(cluster, { name: 'given-up', spec: pooled })
      .finally(() => pool.stop());
    await world.client.patch(vsphereVMs, machine, {
      metadata: { annotations: { [annotations.abandon]: 'true' } },
    });
    await deleteMachine(world, machine);
    assert.deepEqual(await listed(cluster.namespace), ['given-up Unclaimed']);
    assert.match(await succeeds('adopt', machine.vm.moref), /IPAddressClaim given-up-0-0 keeps its address/);
    await world.reports(machine, 'Fulfilled', 'IPAddressClaimsFulfilled', vsphereVMs);
  });

  it('include an RHCOS VM only once Machine API is seen to have no Machine for it', async () => {
    const { client } = world;
    const cluster = await createCluster(world);
    const bootstrap = { value: '{"ignition":{"version":"3.2.0"}}', format: 'ignition' } as const;
    await orphanIn(cluster, 'master', { spec: { guestProfile: 'RHCOS' }, bootstrap });
    assert.deepEqual(await listed(cluster.namespace), ['master MachineAPIUnread']);

    // The management cluster plays the OpenShift cluster too.
    const value = btoa(await readFile(world.controlPlane.kubeconfigPath, 'utf8'));
    await client.create(secrets, {
      metadata: { namespace: cluster.namespace, name: `${cluster.name}-kubeconfig` },
      data: { value },
    });
    await client.create(namespaces, { metadata: { name: mapiNamespace } });
    await define(world, mapiMachines);
    const [master, worker] = ['master', 'worker'].map((name) => ({
      namespace: mapiNamespace,
      name,
      labels: { [mapiLabels.cluster]: cluster.name },
    }));
    for (const metadata of [master!, worker!])
      await client.create(mapiMachines, { metadata, spec: { providerSpec: {} } });
    assert.deepEqual(await listed(cluster.namespace), []);
    await client.delete(mapiMachines, master!);
    assert.deepEqual(await listed(cluster.namespace), ['master Unclaimed']);
    await world.simulator.destroy('master');
  });

  it('do not include a VM of release 2.0.0, which can be adopted into a Cluster that is named', async () => {
    const { namespace, name } = await createCluster(world);
    const id = await world.simulator.createVm({
      name: 'old',
      poweredOn: true,
      extraConfig: { [marks.owner]: `${namespace}/old` },
    });
    assert.deepEqual(await listed(namespace), ['old TooFewMarks']);
    assert.match(await fails('adopt', id), new RegExp(`pass --cluster .* which has ${name}`));
    await succeeds('adopt', id, '--cluster', name);
    await world.until(vsphereVMs, { namespace, name: 'old' }, ({ status }) => status?.vmRef);
    await world.client.delete(vsphereVMs, { namespace, name: 'old' });
    await waitFor('the VM to go', async () => !(await world.simulator.vm('old')));
  });

  it("are not adopted from another namespace's server, which would get this one's password", async () => {
    const other = await world.addSimulator();
    try {
      const victim = await createCluster(world);
      const stranger = await createCluster({ client: world.client, simulator: other });
      const id = await other.createVm({
        name: 'bait',
        extraConfig: { [marks.owner]: `${victim.namespace}/bait` },
      });
      const vm = `${id}@${new URL(`https://${other.server.replace('https://', '')}`).host}`;
      assert.match(
        await fails('adopt', vm, '--cluster', victim.name),
        /which no object of namespace .* uses/,
      );
      await deleteCluster(world, stranger);
    } finally {
      await other.stop();
    }
  });

  it('do not include a replica, and a restored VM can be linked to its VSphereVM', async () => {
    const cluster = await createCluster(world);
    const machine = await world.provision(cluster, { name: 'twin' });
    const copy = await world.simulator.restoreVm('twin', { keepOriginal: true });
    assert.deepEqual(await listed(cluster.namespace), ['twin-restored CopyOfVM']);
    assert.match(await fails('adopt', copy.moref), /It has the marks of VM "twin"/);

    await world.simulator.destroy('twin');
    assert.deepEqual(await listed(cluster.namespace), ['twin-restored Linkable']);
    await succeeds('adopt', copy.moref);
    await world.until(
      vsphereVMs,
      machine,
      ({ metadata }) => metadata.annotations?.[annotations.instanceUuid] === copy.instanceUuid,
    );
    assert.deepEqual(await listed(cluster.namespace), []);
  });

  it("do not include a stranger's VM, which only an administrator can give to a VSphereVM", async () => {
    const cluster = await createCluster(world);
    const stranger = (await world.simulator.vm(world.simulator.inventory.foreignVm))!;
    const other = await world.provision(cluster);
    const machine = await createMachine(world, cluster, {
      spec: { providerID: `vsphere://${stranger.biosUuid}` },
    });
    const key = `${machine.namespace}/${machine.name}`;
    const [, command] = /capv-ts orphans (adopt [^`]+)/.exec(
      await world.reports(machine, 'OwnershipUnproven'),
    )!;
    assert.match(await fails('adopt', other.vm.moref, '--for', key), /does not name VM/);

    await succeeds(...command!.split(' '));
    await world.until(
      vsphereVMs,
      machine,
      ({ metadata }) => metadata.annotations?.[annotations.vmId] === stranger.moref,
    );
    assert.equal((await world.simulator.vm(stranger.name))!.extraConfig[marks.adopted], key);
  });

  it('include modules and compute policies that have lost their record', async () => {
    const { client, simulator } = world;
    await simulator.setVmwareCloud(true);
    const cluster = await createCluster(world);
    const names = ['one', 'two'];
    await Promise.all(names.map((name) => world.provision(cluster, { name, controlPlane: true })));
    await waitFor('the policy', async () => (await simulator.computePolicies())[0]?.vms.length === 2);
    await simulator.createClusterModule(simulator.inventory.cluster, names);
    const shared = await simulator.createClusterModule(simulator.inventory.cluster, [
      'stays',
      simulator.inventory.foreignVm,
    ]);
    assert.deepEqual(await listed(), ['ClusterModule Unclaimed']);

    await setPaused(cluster, true);
    const kept = Object.keys((await client.get(vsphereClusters, cluster))!.metadata.annotations!);
    const forgotten = {
      ...Object.fromEntries(kept.map((key) => [key, null])),
      [controlPlaneAnnotation]: 'None',
    };
    await client.patch(vsphereClusters, cluster, { metadata: { annotations: forgotten } });
    await setPaused(cluster, false);
    assert.deepEqual(await listed(), ['ClusterModule Unclaimed', 'ComputePolicy Unclaimed']);
    await succeeds('destroy', '--yes');
    assert.deepEqual([await simulator.computePolicies(), await simulator.tagCategories()], [[], []]);
    assert.deepEqual(
      (await simulator.clusterModules()).map(({ id }) => id),
      [shared],
    );
    await simulator.setVmwareCloud(false);
  });

  it('are listed with the disks that a deletion kept, until those are gone or attached again', async () => {
    const { simulator } = world;
    const cluster = await createCluster(world);
    const machine = await world.provision(cluster);
    const [gone, attached, left] = [
      await simulator.attachVolume(machine.name),
      await simulator.attachVolume(machine.name),
      await simulator.attachVolume(machine.name),
    ];
    await deleteMachine(world, machine);
    assert.deepEqual(await listed(cluster.namespace), Array(3).fill('Disk DiskKept'));

    await simulator.call('deleteFile', { file: gone });
    await simulator.call('attachFile', { vm: simulator.inventory.foreignVm, file: attached });
    await simulator.denyPrivileges(['Datastore.Browse']);
    assert.deepEqual(await listed(cluster.namespace), Array(2).fill('Disk DiskNotChecked'));
    await simulator.denyPrivileges([]);
    assert.deepEqual(await listed(cluster.namespace), ['Disk DiskKept']);
    await world.manager.restart();
    await waitFor(
      'the record to shrink',
      async () => (await recorded(keptDisks)).match(/"file":"[^"]*"/g)?.join() === `"file":"${left}"`,
    );
  });

  it('are not counted where the search fails', async () => {
    await shows('capv_orphan_scan_success', 1);
    await world.simulator.inject({ match: 'CreateContainerView', effect: 'fault', fault: 'SystemError' });
    await shows('capv_orphan_scan_success', 0);
    assert.deepEqual(
      (await metrics()).filter((line) => line.startsWith('capv_orphans')),
      [],
    );
    const { code, stdout, stderr } = await orphans('list');
    assert.deepEqual([code, /No orphan/.test(stdout)], [1, false]);
    assert.match(stderr, /The list is incomplete/);
  });
});
