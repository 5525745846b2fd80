import assert from 'node:assert/strict';
import { machines as capiMachines, machineSets } from '../../../api/external/cluster-api.ts';
import { infrastructureGroup } from '../../../api/names.ts';
import { vsphereClusters } from '../../../api/v1beta2/vsphere-cluster.ts';
import { vsphereDeploymentZones } from '../../../api/v1beta2/vsphere-deployment-zone.ts';
import { vsphereMachines } from '../../../api/v1beta2/vsphere-machine.ts';
import { vsphereMachineTemplates } from '../../../api/v1beta2/vsphere-machine-template.ts';
import { vspherePlacements, type VSpherePlacementSpec } from '../../../api/v1beta2/vsphere-placement.ts';
import { vsphereVMs } from '../../../api/v1beta2/vsphere-vm.ts';
import { zoneSetLabel } from '../../../api/v1beta2/zone-selection.ts';
import {
  type ClusterFixture,
  createCluster,
  createMachine,
  deleteMachine,
} from '../../../hack/sandbox/fixtures.ts';
import { setNetwork } from '../../../hack/sandbox/simulator/finder.ts';
import type { NewCluster } from '../../../hack/sandbox/simulator/inventory.ts';
import { createZone, type ZoneOptions } from '../../../hack/sandbox/zones.ts';
import { decisionRecordOf } from '../../../pkg/resolve/placement/decision-record.ts';
import { conditionOf, useWorld } from './world.ts';

describe('placement in zones', function () {
  const world = useWorld(this);

  /** A compute cluster with a datastore of its own, and a zone for it, all of one name. */
  async function addZone(
    set: string,
    name: string,
    settings: Partial<NewCluster> = {},
    options: ZoneOptions = {},
  ) {
    await world.simulator.createCluster({ name, hosts: 1, datastores: [name, 'LocalDS_0'], ...settings });
    const labels = { [zoneSetLabel]: set };
    await createZone(world, name, {
      computeCluster: name,
      labels,
      topology: { datastore: name },
      ...options,
    });
  }

  /** Its placement has the cluster's name. */
  async function placedCluster(spec: Partial<VSpherePlacementSpec>, chosen: string[]) {
    const cluster = await createCluster(world);
    const { namespace, name } = cluster;
    await world.client.create(vspherePlacements, {
      metadata: { namespace, name },
      spec: { clusterName: name, machineSelector: {}, antiAffinity: { mode: 'None' }, ...spec },
    });
    await chooses(cluster, chosen);
    return cluster;
  }

  const chooses = (cluster: ClusterFixture, zones: string[]) =>
    world.until(vspherePlacements, cluster, ({ status }) => status?.chosenZones?.join() === zones.join());

  const provisionAll = (cluster: ClusterFixture, count: number, options = {}) =>
    Promise.all(Array.from({ length: count }, () => world.provision(cluster, options)));

  it('is not ready while it selects no machine', async () => {
    await addZone('lone', 'lone-a');
    const label = { 'cluster.x-k8s.io/deployment-name': 'md-0' };
    const spec = { zoneSets: ['lone'], machineSelector: { matchLabels: label }, antiAffinity: {} };
    const cluster = await placedCluster(spec, ['lone-a']);
    const says = (reason: string, type: string) => world.reports(cluster, reason, type, vspherePlacements);
    const machine = await createMachine(world, cluster);
    for (const type of ['Ready', 'AntiAffinitySatisfied', 'MachinesInPlace'])
      assert.match(await says('NoMachinesSelected', type), /topology\.cluster\.x-k8s\.io\/deployment-name/);
    await world.client.patch(vspherePlacements, cluster, { spec: { zoneSets: null, antiAffinity: null } });
    await world.until(vspherePlacements, cluster, ({ status }) => !status?.chosenZones);
    await world.client.patch(capiMachines, machine, { metadata: { labels: label } });
    await says('NothingRequested', 'Ready');
    await world.client.patch(vspherePlacements, cluster, { spec: { antiAffinity: {} } });
    await says('Ready', 'Ready');
    await world.client.patch(capiMachines, machine, {
      metadata: { labels: { 'cluster.x-k8s.io/deployment-name': null } },
    });
    await says('NoMachinesSelected', 'Ready');
  });

  it('spreads 30 machines made at once evenly over 3 zones, and keeps its decisions across a crash', async () => {
    const zones = ['even-a', 'even-b', 'even-c'];
    for (const name of zones) await addZone('even', name);
    const cluster = await placedCluster({ zoneSets: ['even'], spread: { maxSkew: 1 } }, zones);
    const hold = await world.simulator.inject({ match: 'CloneVM_Task', effect: 'hang' });
    const machines = await Promise.all(Array.from({ length: 30 }, () => createMachine(world, cluster)));
    await world.until(vsphereVMs, machines[0]!, Boolean);
    await world.manager.kill();
    const decided = (await world.client.list(vsphereVMs, cluster)).items;
    await world.simulator.clear(hold);
    await world.manager.start();
    for (const machine of machines) await world.ready(machine);

    const vms = await world.simulator.vms();
    const zoneOf = (name: string) => vms.find((vm) => vm.name === name)?.cluster;
    assert.deepEqual(
      zones.map((zone) => vms.filter((vm) => vm.cluster === zone).length),
      [10, 10, 10],
    );
    for (const vm of decided) assert.equal(decisionRecordOf(vm)?.zone, zoneOf(vm.metadata.name));
    for (const { metadata, status } of (await world.client.list(vsphereMachines, cluster)).items)
      assert.equal(status?.failureDomain, zoneOf(metadata.name));
  });

  it("reserves room for machines in flight, says each zone's reason, and goes on when room appears", async () => {
    await addZone('tight', 'tight-a', { capacity: { memoryMiB: 5000 } });
    await addZone('tight', 'tight-b', { networks: ['DC0_DVPG0'] });
    const cluster = await placedCluster({ zoneSets: ['tight'] }, ['tight-a', 'tight-b']);
    const hold = await world.simulator.inject({ match: 'CloneVM_Task', effect: 'holdTask' });
    const first = await createMachine(world, cluster, { spec: { memoryMiB: 4096 } });
    await world.reports(first, 'WaitingForClone');

    const second = await createMachine(world, cluster, { spec: { memoryMiB: 4096 } });
    assert.match(
      await world.reports(second, 'NoZoneFits'),
      /tight-a: no suitable host has 4096 MiB of memory free; tight-b: no usable host has network "VM Network"/,
    );
    assert.ok(
      (await world.reports(cluster, 'MachinesWaiting', 'ZonesChosen', vspherePlacements)).includes(
        second.name,
      ),
    );
    const { verdicts } = decisionRecordOf((await world.client.get(vsphereMachines, second))!)!;
    assert.equal(verdicts.find(({ zone }) => zone === 'tight-a')?.objection?.filter, 'Memory');
    assert.equal(await world.client.get(vsphereVMs, second), undefined);

    await world.simulator.clear(hold);
    await world.simulator.setHost('tight-a_H0', { memoryMiB: 50_000 });
    const placed = await world.ready(second);
    assert.deepEqual([placed.status?.failureDomain, decisionRecordOf(placed)], ['tight-a', undefined]);
  });

  it("counts a pool's limit and HA's reserve, with the machines in flight", async () => {
    const { simulator } = world;
    const pool = `${(await simulator.createCluster({ name: 'quota-a', hosts: 1 })).resourcePool}/tenant`;
    await simulator.createPool('/DC0/host/quota-a/Resources', 'tenant');
    await simulator.setPool(pool, { memory: { limit: 5000 } });
    const spec = { placementConstraint: { resourcePool: 'tenant' } };
    await createZone(world, 'quota-a', {
      computeCluster: 'quota-a',
      labels: { [zoneSetLabel]: 'quota' },
      spec,
    });
    await addZone('quota', 'quota-b', {
      hosts: 2,
      capacity: { memoryMiB: 6000 },
      ha: { reservedPercent: 50 },
    });
    const cluster = await placedCluster({ zoneSets: ['quota'] }, ['quota-a', 'quota-b']);
    const options = { spec: { memoryMiB: 4096, memoryReservationLockedToMax: true } };
    const hold = await simulator.inject({ match: 'CloneVM_Task', effect: 'holdTask' });
    const first = await Promise.all([1, 2].map(() => createMachine(world, cluster, options)));
    for (const machine of first) await world.reports(machine, 'WaitingForClone');

    const third = await createMachine(world, cluster, options);
    assert.match(
      await world.reports(third, 'NoZoneFits'),
      /quota-b: HA admission control of compute cluster "quota-b" cannot spare 41\d\d MiB.*; quota-a: resource pool "tenant" cannot reserve/,
    );
    await simulator.clear(hold);
    await simulator.setPool(pool, { memory: { limit: -1 } });
    const ready = await Promise.all([...first, third].map(world.ready));
    assert.deepEqual(ready.map(({ status }) => String(status?.failureDomain)).sort(), [
      'quota-a',
      'quota-a',
      'quota-b',
    ]);
  });

  it('gives a zone no more machines than hosts under Required, whichever placement asks for it', async () => {
    await addZone('apart', 'apart-a', { hosts: 2 });
    await addZone('apart', 'apart-b');
    const spec = { zoneSets: ['apart'], numberOfZones: 1, antiAffinity: undefined };
    const cluster = await placedCluster(spec, ['apart-a']);
    const strict = { namespace: cluster.namespace, name: 'strict' };
    await world.client.create(vspherePlacements, {
      metadata: strict,
      spec: { clusterName: cluster.name, machineSelector: {}, antiAffinity: { mode: 'Required' } },
    });
    await world.until(vspherePlacements, strict, ({ status }) => status?.conditions);
    const made = await provisionAll(cluster, 3);
    assert.deepEqual(made.map(({ vm }) => vm.host).sort(), ['apart-a_H0', 'apart-a_H1', 'apart-b_H0']);
    assert.match(
      await world.reports(await createMachine(world, cluster), 'NoZoneFits'),
      /apart-a: anti-affinity "strict" needs a host of its own/,
    );
  });

  it('places a machine again when its peers have taken the hosts of its zone', async () => {
    for (const name of ['taken-a', 'taken-b']) await addZone('taken', name);
    const spec = { zoneSets: ['taken'], numberOfZones: 1, antiAffinity: { mode: 'Required' as const } };
    const cluster = await placedCluster(spec, ['taken-a']);
    const network = { devices: [{ networkName: world.simulator.inventory.network }] };
    const slow = await createMachine(world, cluster, { spec: { network } });
    await world.until(vsphereVMs, slow, (vm) => vm.spec.failureDomain === 'taken-a');
    await world.provision(cluster, { failureDomain: 'taken-a' });
    const moved = await world.until(vsphereVMs, slow, (vm) => vm.spec.failureDomain === 'taken-b');
    const verdict = decisionRecordOf(moved)?.verdicts.find(({ zone }) => zone === 'taken-a');
    assert.equal(verdict?.objection?.filter, 'Rule');
  });

  it('places a machine again when its zone stops fitting, but not while its clone runs', async () => {
    const { simulator, client } = world;
    for (const name of ['again-a', 'again-b']) await addZone('again', name);
    const cluster = await placedCluster({ zoneSets: ['again'], numberOfZones: 1 }, ['again-a']);
    const hold = await simulator.inject({ match: 'CloneVM_Task', target: 'cloning', effect: 'holdTask' });
    const cloning = await createMachine(world, cluster, { name: 'cloning' });
    await world.called(cloning, 'CloneVM_Task');
    const network = { devices: [{ networkName: simulator.inventory.network }] };
    const unbuilt = await createMachine(world, cluster, { name: 'unbuilt', spec: { network } });
    await world.reports(unbuilt, 'WaitingForStaticIPAllocation');
    const isIn = (zone: string) =>
      world.until(vsphereVMs, unbuilt, ({ spec }) => spec.failureDomain === zone);
    const label = (set: string) =>
      client.patch(
        vsphereDeploymentZones,
        { name: 'again-a' },
        { metadata: { labels: { [zoneSetLabel]: set } } },
      );
    await isIn('again-a');

    await label('none');
    await isIn('again-b');
    await label('again');
    await setNetwork(simulator, simulator.inventory.network, { notOn: ['again-b_H0'] });
    await isIn('again-a');
    const reasons = (await world.eventsOf(unbuilt)).filter(({ reason }) => reason === 'ZoneNoLongerFits');
    assert.match(
      reasons[0]?.message ?? '',
      /zone again-[ab]: (its zone set none|no usable host has network)/,
    );

    await simulator.clear(hold);
    assert.equal((await world.ready(cloning)).status?.failureDomain, 'again-a');
    assert.equal((await world.mutationsOf(cloning)).filter((method) => method === 'CloneVM_Task').length, 1);
    assert.deepEqual(await world.mutationsOf(unbuilt), []);
  });

  it('tries the next zone when a clone finds no room, but not for another fault', async () => {
    for (const name of ['full-a', 'full-b']) await addZone('full', name);
    const cluster = await placedCluster({ zoneSets: ['full'], numberOfZones: 1 }, ['full-a']);
    const fail = { match: 'CloneVM_Task', effect: 'failTask', times: 1 } as const;
    await world.simulator.inject({ ...fail, target: 'no-room', fault: 'NoDiskSpace' });
    await world.simulator.inject({ ...fail, target: 'hiccup', fault: 'SystemError' });
    const [moved, stayed] = await Promise.all(
      ['no-room', 'hiccup'].map((name) => world.provision(cluster, { name })),
    );

    assert.deepEqual([moved!.vm.cluster, stayed!.vm.cluster], ['full-b', 'full-a']);
    assert.equal((await world.simulator.vms()).filter(({ name }) => name === 'no-room').length, 1);
    const refusal = decisionRecordOf(moved!.object)?.verdicts.find(
      ({ zone }) => zone === 'full-a',
    )?.objection;
    assert.match(refusal?.message ?? '', /a clone failed there: .*NoDiskSpace/);
  });

  it("follows claims from tags and from the zone, only reports by default, and obeys a Machine's own zone", async () => {
    await addZone('claim', 'claim-a');
    const tagged = await world.simulator.createCluster({ name: 'claim-b', hosts: 1 });
    await world.simulator.createTag('gold', { category: 'tier', on: [tagged.moref] });
    await createZone(world, 'claim-b', { computeCluster: 'claim-b', labels: { [zoneSetLabel]: 'claim' } });
    await addZone('claim', 'claim-c', {}, { spec: { claims: { tier: 'gold' }, controlPlane: false } });
    const predicates = [{ requiredZoneSelector: { claimSelector: { matchLabels: { tier: 'gold' } } } }];
    const cluster = await placedCluster({ zoneSets: ['claim'], predicates }, ['claim-b', 'claim-c']);
    const [pinned, ...planes] = await Promise.all([
      world.provision(cluster, { failureDomain: 'claim-a', name: 'pinned' }),
      ...['plane-1', 'plane-2'].map((name) => world.provision(cluster, { name, controlPlane: true })),
    ]);
    assert.deepEqual(
      [pinned, ...planes].map(({ vm }) => vm.cluster),
      ['claim-a', 'claim-b', 'claim-b'],
    );

    await world.client.patch(
      vsphereDeploymentZones,
      { name: 'claim-b' },
      { spec: { claims: { tier: 'tin' } } },
    );
    const reported = await world.until(
      vspherePlacements,
      cluster,
      ({ status }) => status?.misplacedCount === 3,
    );
    assert.deepEqual(reported.status?.chosenZones, ['claim-c']);
    assert.equal(conditionOf(reported, 'MachinesInPlace').reason, 'Misplaced');
    assert.ok(
      !world.managerRequests().some(({ verb, resource }) => verb === 'delete' && resource === 'machines'),
    );
  });

  describe('a cordon', () => {
    const cordon = (name: string, cordoned: true | null) =>
      world.client.patch(vsphereDeploymentZones, { name }, { spec: { cordoned } });
    const remain = (name: string, count: number | undefined) =>
      world.until(vsphereDeploymentZones, { name }, ({ status }) => status?.remainingMachines === count);
    const inPool = (name: string) => ({ resourcePool: `/DC0/host/${name}/Resources` });

    /** Plays the MachineSet controller. The function that it returns makes a worker that is available. */
    async function workerSet(cluster: ClusterFixture) {
      const { client, simulator } = world;
      const { template, network } = simulator.inventory;
      const metadata = { namespace: cluster.namespace, name: 'workers' };
      const spec = { template, network: { devices: [{ networkName: network, dhcp4: true }] } };
      await client.create(vsphereMachineTemplates, { metadata, spec: { template: { spec } } });
      const infrastructureRef = {
        apiGroup: infrastructureGroup,
        kind: vsphereMachineTemplates.kind,
        name: 'workers',
      };
      const clusterName = cluster.name;
      const set = await client.create(machineSets, {
        metadata,
        spec: {
          clusterName,
          replicas: 1,
          selector: {},
          template: { spec: { clusterName, bootstrap: { dataSecretName: 'unused' }, infrastructureRef } },
        },
      });
      const owner = {
        apiVersion: set.apiVersion,
        kind: set.kind,
        name: 'workers',
        uid: set.metadata.uid,
        controller: true,
      };
      const available = {
        type: 'Available',
        status: 'True',
        reason: 'A',
        message: '',
        lastTransitionTime: '2026-01-01T00:00:00Z',
      };
      return async (options = {}) => {
        const worker = await world.provision(cluster, options);
        await client.patch(capiMachines, worker, { metadata: { ownerReferences: [owner] } });
        await client.patchStatus(capiMachines, worker, { status: { conditions: [available] } });
        return worker;
      };
    }

    it('keeps new machines of any cluster out, leaves the VMs alone, and is undone by the reverse edit', async () => {
      const { client, simulator } = world;
      for (const name of ['shut-a', 'shut-b']) await addZone('shut', name);
      const failureDomainSelector = { matchLabels: { [zoneSetLabel]: 'shut' } };
      const [one, other] = await Promise.all([
        createCluster(world, { spec: { failureDomainSelector } }),
        createCluster(world),
      ]);
      const publishes = (names: string) =>
        world.until(
          vsphereClusters,
          one,
          ({ status }) => status?.failureDomains?.map(({ name }) => name).join() === names,
        );
      await publishes('shut-a,shut-b');
      const [named, zoneless] = await Promise.all([
        world.provision(one, { failureDomain: 'shut-a' }),
        world.provision(other, { spec: inPool('shut-a') }),
        world.provision(other, { spec: inPool('shut-b') }),
      ]);
      const before = [await world.mutationsOf(named), await world.mutationsOf(zoneless)];

      await cordon('shut-a', true);
      await publishes('shut-b');
      const { message } = conditionOf(await remain('shut-a', 2), 'Drained');
      assert.ok(message.includes(named.name) && message.includes(zoneless.name), message);
      assert.match(
        await world.kubectl(['get', 'vspheredeploymentzone', 'shut-a']),
        /CORDONED +REMAINING.*\nshut-a +True +Ready +true +2 /,
      );
      const waiting = await Promise.all([
        createMachine(world, one, { failureDomain: 'shut-a' }),
        createMachine(world, other, { spec: inPool('shut-a') }),
      ]);
      for (const machine of waiting) {
        assert.match(await world.reports(machine, 'ZoneCordoned'), /shut-a/);
        assert.equal(await simulator.vm(machine.name), undefined);
      }
      const older = ['vspheredeploymentzones.v1beta1.infrastructure.cluster.x-k8s.io', 'shut-a'];
      await world.kubectl(['patch', ...older, '--type=merge', '--patch={"spec":{"controlPlane":false}}']);
      const { spec } = (await client.get(vsphereDeploymentZones, { name: 'shut-a' }))!;
      assert.deepEqual([spec.controlPlane, spec.cordoned], [false, true]);
      assert.deepEqual([await world.mutationsOf(named), await world.mutationsOf(zoneless)], before);

      for (const machine of [named, zoneless]) {
        await world.ready(machine);
        await deleteMachine(world, machine);
        assert.equal(await simulator.vm(machine.name), undefined);
      }
      assert.equal(conditionOf(await remain('shut-a', 0), 'Drained').status, 'True');

      await cordon('shut-a', null);
      await publishes('shut-a,shut-b');
      assert.equal(conditionOf(await remain('shut-a', undefined), 'Drained'), undefined);
      for (const machine of waiting) {
        await world.ready(machine);
        assert.equal((await simulator.vm(machine.name))?.cluster, 'shut-a');
      }
    });

    it('replaces a worker without a zone, which nothing else does, and places an unbuilt machine again', async () => {
      const { client } = world;
      await addZone('old', 'drain-old');
      for (const name of ['drain-a', 'drain-b']) await addZone('drain', name);
      const cluster = await createCluster(world);
      const addWorker = await workerSet(cluster);
      const taken = await addWorker({ spec: inPool('drain-old') });
      await client.create(vspherePlacements, {
        metadata: { namespace: cluster.namespace, name: cluster.name },
        spec: {
          clusterName: cluster.name,
          machineSelector: {},
          zoneSets: ['drain'],
          rebalance: { mode: 'Replace', delaySeconds: 0 },
        },
      });
      await world.until(vspherePlacements, cluster, ({ status }) =>
        /drain-old is excluded.*only a cordon replaces it/.test(
          status?.misplacedMachines?.[0]?.message ?? '',
        ),
      );
      assert.ok(await client.get(capiMachines, taken));

      await cordon('drain-old', true);
      await world.gone(capiMachines, taken);
      await deleteMachine(world, taken);
      await remain('drain-old', 0);

      // A device without an address holds the VSphereVM before its clone.
      const device = { networkName: world.simulator.inventory.network };
      const late = await createMachine(world, cluster, { spec: { network: { devices: [device] } } });
      await world.reports(late, 'WaitingForStaticIPAllocation');
      assert.equal((await client.get(vsphereVMs, late))?.spec.failureDomain, 'drain-a');
      await cordon('drain-a', true);
      await world.until(vsphereVMs, late, ({ spec }) => spec.failureDomain === 'drain-b');
      await client.patch(vsphereMachines, late, {
        spec: { network: { devices: [{ ...device, dhcp4: true }] } },
      });
      await world.ready(late);
      assert.equal((await world.simulator.vm(late.name))?.cluster, 'drain-b');
    });
  });

  it('gives each site of a stretched cluster its own storage, and builds on the living site when one fails', async () => {
    const { simulator } = world;
    const sites = { 'site-a': ['a1', 'a2'], 'site-b': ['b1', 'b2'] };
    await simulator.createCluster({ name: 'stretched', hosts: Object.values(sites).flat() });
    await simulator.stretchCluster('stretched', {
      preferred: { name: 'site-a', hosts: sites['site-a'] },
      secondary: { name: 'site-b', hosts: sites['site-b'] },
    });
    for (const [name, hosts] of Object.entries(sites)) {
      // Site B's has more room, and would get every VM if free space alone decided.
      await simulator.setDatastore(`${name}-store`, {
        mountedBy: hosts,
        freeGiB: name === 'site-a' ? 100 : 900,
      });
      const createMissing = {
        tags: true,
        hostGroup: { vsanFaultDomain: name },
        vmHostRule: 'Should',
      } as const;
      await createZone(world, name, {
        computeCluster: 'stretched',
        hosts,
        labels: { [zoneSetLabel]: 'sites' },
        spec: { createMissing, storagePolicyName: 'both-sites' },
      });
    }
    await simulator.setPolicy('both-sites', ['site-a-store', 'site-b-store']);
    const cluster = await placedCluster({ zoneSets: ['sites'], spread: { maxSkew: 1 } }, Object.keys(sites));
    const options = { spec: { datastore: undefined, cloneMode: 'fullClone' } };
    const placeOf = ({ vm, ready }: Awaited<ReturnType<typeof world.provision>>) =>
      `${ready.status?.failureDomain} ${vm.host[0]} ${vm.disks[0]?.file.split(' ')[0]}`;
    const [onA, onB] = ['site-a a [site-a-store]', 'site-b b [site-b-store]'];
    assert.deepEqual((await provisionAll(cluster, 2, options)).map(placeOf).sort(), [onA, onB]);

    await simulator.failHosts(['site-a']);
    await world.reports(
      { name: 'site-a' },
      'NoUsableHost',
      'PlacementConstraintReady',
      vsphereDeploymentZones,
    );
    assert.deepEqual((await provisionAll(cluster, 2, options)).map(placeOf), [onB, onB]);
    await simulator.restoreHosts(['site-a']);
    await world.reports({ name: 'site-a' }, 'Ready', 'Ready', vsphereDeploymentZones);
    assert.deepEqual((await provisionAll(cluster, 1, options)).map(placeOf), [onA]);
  });
});
