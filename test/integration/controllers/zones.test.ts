import assert from 'node:assert/strict';
import { clusters, machineDeployments, machines, machineSets } from '../../../api/external/cluster-api.ts';
import { annotations, finalizers, infrastructureGroup } from '../../../api/names.ts';
import { vsphereClusters } from '../../../api/v1beta2/vsphere-cluster.ts';
import { vsphereClusterIdentities } from '../../../api/v1beta2/vsphere-cluster-identity.ts';
import { vsphereDeploymentZones as zones } from '../../../api/v1beta2/vsphere-deployment-zone.ts';
import { vsphereFailureDomains } from '../../../api/v1beta2/vsphere-failure-domain.ts';
import { vsphereMachines } from '../../../api/v1beta2/vsphere-machine.ts';
import { vsphereMachineTemplates } from '../../../api/v1beta2/vsphere-machine-template.ts';
import { vsphereVMs } from '../../../api/v1beta2/vsphere-vm.ts';
import {
  type ClusterFixture,
  createCluster,
  createMachine,
  deleteMachine,
} from '../../../hack/sandbox/fixtures.ts';
import { waitFor } from '../../../hack/sandbox/processes.ts';
import { setNetwork } from '../../../hack/sandbox/simulator/finder.ts';
import { linkVCenters } from '../../../hack/sandbox/simulator/linked.ts';
import { createZone, type ZoneOptions } from '../../../hack/sandbox/zones.ts';
import { namespaces, secrets } from '../../../pkg/kube/core.ts';
import { madeAnnotation } from '../../../pkg/zones/record.ts';
import { DIALECTS, leaveMachine } from './go-capv-state.ts';
import { conditionOf, useWorld } from './world.ts';

const hardwareOnly = Object.fromEntries(
  ['template', 'datacenter', 'datastore', 'folder', 'resourcePool', 'network'].map((field) => [
    field,
    undefined,
  ]),
);
const byHand = { createMissing: undefined };
const editCluster = 'ReconfigureComputeResource_Task';

describe('failure domains', function () {
  const world = useWorld(this);
  /** It has no selector, and lends the zones its credentials. */
  let cluster: ClusterFixture;
  before(async () => {
    cluster = await createCluster(world);
    await world.simulator.createTag('region', { category: 'k8s-region', on: ['/DC0'] });
  });

  const ready = (name: string) => world.until(zones, { name }, ({ status }) => status?.ready);
  const says = (name: string, reason: string, type = 'FailureDomainValidated') =>
    world.reports({ name }, reason, type, zones);
  const selecting = (test: string) => ({ failureDomainSelector: { matchLabels: { test } } });
  const publishes = (fixture: ClusterFixture, names: string) =>
    world.until(
      vsphereClusters,
      fixture,
      ({ status }) => status?.failureDomains?.map(({ name }) => name).join() === names,
    );
  const remove = async (name: string) => {
    await world.client.delete(zones, { name });
    await world.gone(zones, { name });
  };
  const tagNames = async () =>
    (await world.simulator.tagCategories()).flatMap(({ tags }) => tags.map(({ name }) => name));
  const settingsOf = async (name: string) => {
    const { groups, rules } = await world.simulator.clusterConfig(name);
    return [
      ...groups.map((group) => `${group.name}: ${group.members.join()}`),
      ...rules.map((rule) => `${rule.name}: ${rule.enabled ? (rule.mandatory ? 'must' : 'should') : 'off'}`),
    ].sort();
  };
  const settles = (name: string, wanted: string[]) =>
    waitFor(
      `${name} to have ${wanted.join('; ')}`,
      async () => (await settingsOf(name)).join() === wanted.join(),
      40_000,
    );

  function setNaming({ namespace, name: clusterName }: ClusterFixture, name: string, failureDomain: string) {
    const infrastructureRef = { apiGroup: infrastructureGroup, kind: vsphereMachineTemplates.kind, name };
    const spec = { clusterName, failureDomain, infrastructureRef, bootstrap: { dataSecretName: 'data' } };
    return {
      metadata: { namespace, name },
      spec: { clusterName, replicas: 1, selector: { matchLabels: { name } }, template: { spec } },
    };
  }

  /** What kubectl shows of admission. */
  const admissionOf = (object: object) =>
    world
      .kubectl(
        ['create', '--dry-run=server', '--warnings-as-errors', '--validate=false', '--filename=-'],
        JSON.stringify({ apiVersion: 'cluster.x-k8s.io/v1beta2', kind: 'MachineDeployment', ...object }),
      )
      .then(() => 'silence', String);
  /** The webhook fails open, so a manager that is slow to answer lets an object pass in silence. */
  const admissionSays = (object: object, words: RegExp) =>
    waitFor('admission to answer', async () => (assert.match(await admissionOf(object), words), true));

  it('says what is wrong with each zone, and offers a cluster the ready ones that it selects', async () => {
    const { simulator } = world;
    const [hostA, hostB] = (await simulator.createCluster({ name: 'hand', hosts: 2 })).hosts as [
      string,
      string,
    ];
    await simulator.setDatastore('far');
    await simulator.createNetwork({ name: 'stranded', clusters: [] });
    const labels = { test: 'hand' };
    const inHand = (options: ZoneOptions = {}) => ({
      ...options,
      computeCluster: 'hand',
      labels,
      spec: { ...byHand, ...options.spec },
    });
    const constraint = 'PlacementConstraintReady';
    const cases: [string, ZoneOptions, string, RegExp, string?][] = [
      ['untagged', {}, 'ZoneMisconfigured', /"untagged" of category "k8s-zone" is not on hand/],
      [
        'stranded',
        { topology: { networks: ['stranded'] } },
        'NetworkNotFound',
        /no host of the zone has network/,
      ],
      [
        'no-cluster',
        { topology: { computeCluster: 'hnd' } },
        'ComputeClusterNotFound',
        /Closest: "\/DC0\/host\/hand"/,
      ],
      ['no-network', { topology: { networks: ['nope'] } }, 'NetworkNotFound', /topology\.networks\[0\]/],
      ['far-store', { topology: { datastore: 'far' } }, 'DatastoreNotFound', /no host of the zone mounts/],
      ['no-groups', { hosts: [hostA] }, 'HostsMisconfigured', /no host group "no-groups-hosts"/],
      ['rule-off', { hosts: [hostB] }, 'HostsMisconfigured', /rule "by-hand" .* is disabled/],
      [
        'no-domain',
        { spec: { failureDomain: 'absent' } },
        'ValidationFailed',
        /no VSphereFailureDomain absent/,
      ],
      [
        'no-folder',
        { spec: { placementConstraint: { folder: 'nope' } } },
        'FolderNotFound',
        /folder/,
        constraint,
      ],
      ['no-image', { spec: { template: 'nope' } }, 'TemplateNotFound', /spec\.template/, constraint],
      [
        'other-pool',
        { spec: { placementConstraint: { resourcePool: simulator.inventory.resourcePool } } },
        'ResourcePoolNotFound',
        /not in compute cluster/,
        constraint,
      ],
    ];
    const tags: Record<string, string> = {};
    for (const [name, { hosts }] of cases) {
      const on = name === 'untagged' ? [] : (hosts ?? ['/DC0/host/hand']);
      tags[name] = await simulator.createTag(name, { category: 'k8s-zone', on });
    }
    await simulator.setGroup('hand', 'rule-off-hosts', { hosts: [hostB] });
    await simulator.setGroup('hand', 'rule-off-vms', { vms: [] });
    await simulator.setRule('hand', 'by-hand', {
      vmGroup: 'rule-off-vms',
      hostGroup: 'rule-off-hosts',
      enabled: false,
    });
    await Promise.all(cases.map(([name, options]) => createZone(world, name, inHand(options))));
    const selective = await createCluster(world, { spec: selecting('hand') });
    for (const [name, , reason, message, type] of cases)
      assert.match(await says(name, reason, type), message);
    await says('no-domain', 'NotChecked', constraint);
    await says('other-pool', 'NotChecked');
    const waiting = await createMachine(world, selective, { failureDomain: 'untagged' });
    assert.match(await world.reports(waiting, 'FailureDomainNotReady'), /untagged is not ready: tag/);

    await simulator.attachTag(tags['untagged']!, '/DC0/host/hand');
    await simulator.setRule('hand', 'by-hand', { enabled: true });
    const published = await publishes(selective, 'rule-off,untagged');
    assert.match(conditionOf(published, 'FailureDomainsReady').message, /not ready.*far-store/);
    await world.ready(waiting);
    assert.equal((await simulator.vm(waiting.name))?.cluster, 'hand');
    assert.equal((await world.client.get(vsphereClusters, cluster))?.status?.failureDomains, undefined);
    await Promise.all(cases.slice(1).map(([name]) => remove(name)));
    assert.equal(await world.client.get(vsphereFailureDomains, { name: 'rule-off' }), undefined);
    assert.deepEqual(await settingsOf('hand'), [
      'by-hand: should',
      `rule-off-hosts: ${hostB}`,
      'rule-off-vms: ',
    ]);
  });

  it("names an unknown zone everywhere, builds nothing, and clones the zone's own copy once it is there", async () => {
    const { simulator, client } = world;
    for (const name of ['east', 'west']) {
      await simulator.createCluster({ name, hosts: 1, datastores: [`${name}-store`] });
      await simulator.createPool(`/DC0/host/${name}/Resources`, 'in-both');
      await simulator.createFolder('/DC0/vm', `${name}-images`);
      const where = { folder: `/DC0/vm/${name}-images`, datastore: `${name}-store` };
      await simulator.createTemplate({ name: 'node', extraConfig: { copy: name }, ...where });
    }
    const addZone = (name: string) =>
      createZone(world, name, {
        computeCluster: name,
        spec: {
          template: 'node',
          placementConstraint: name === 'east' ? { resourcePool: 'in-both' } : undefined,
        },
        topology: { datastore: `${name}-store`, networks: [simulator.inventory.network] },
      });
    await addZone('east');
    const set = setNaming(cluster, 'workers', 'west');
    const core = {
      type: 'Available',
      status: 'True',
      reason: 'A',
      message: '',
      lastTransitionTime: '2026-01-01T00:00:00Z',
    };
    const kinds = [machineSets, machineDeployments];
    const lone = { kind: 'Machine', metadata: set.metadata, spec: set.spec.template.spec };
    await admissionSays(lone, /Warning: spec.failureDomain: .*"west"/);
    await admissionSays(set, /Warning: .*no VSphereDeploymentZone "west".* east/);
    const machine = await createMachine(world, cluster, { failureDomain: 'west', spec: hardwareOnly });
    assert.match(await world.reports(machine, 'FailureDomainNotFound'), /"west".* east/);
    for (const kind of kinds) {
      await client.create(kind, set);
      await world.reports(set.metadata, 'FailureDomainNotFound', 'FailureDomainReady', kind);
      await client.patchStatus(kind, set.metadata, { status: { conditions: [core] } });
      assert.match(
        await world.reports(set.metadata, 'FailureDomainNotFound', 'FailureDomainReady', kind),
        /"west".* east/,
      );
    }
    assert.equal(await client.get(vsphereVMs, machine), undefined);

    await addZone('west');
    const other = await world.provision(cluster, { failureDomain: 'east', spec: hardwareOnly });
    assert.equal((await world.ready(machine)).status?.failureDomain, 'west');
    assert.deepEqual(
      [other.vm, (await simulator.vm(machine.name))!].map((vm) => [vm.cluster, vm.extraConfig['copy']]),
      [
        ['east', 'east'],
        ['west', 'west'],
      ],
    );
    assert.equal(other.vm.pool, '/DC0/host/east/Resources/in-both');
    for (const kind of kinds) {
      const healed = await world.until(
        kind,
        set.metadata,
        (each) => !conditionOf(each, 'FailureDomainReady'),
      );
      assert.deepEqual(healed.status?.conditions, [core]);
    }
    await client.create(vsphereMachineTemplates, {
      ...set,
      spec: { template: { spec: { datastore: 'mine', numCPUs: 4 } } },
    });
    const edited = { ...setNaming(cluster, 'workers', 'west'), metadata: { ...set.metadata, name: 'more' } };
    await admissionSays(edited, /zone west overrides datastore of VSphereMachineTemplate workers/);

    // Removed by force, as when it is renamed.
    await client.delete(zones, { name: 'west' });
    assert.ok((await says('west', 'Deleting', 'Ready')).includes(machine.name));
    await client.patch(zones, { name: 'west' }, { metadata: { finalizers: null } });
    await world.reports(set.metadata, 'FailureDomainNotFound', 'FailureDomainReady', machineSets);
    assert.equal(conditionOf(await client.get(vsphereMachines, machine), 'Ready').status, 'True');
    await deleteMachine(world, machine);
    assert.equal(await simulator.vm(machine.name), undefined);
  });

  it('builds machines only on the hosts that have their port group, where DRS is off', async () => {
    const { simulator } = world;
    await simulator.createCluster({ name: 'uneven', hosts: ['u1', 'u2', 'u3'], drs: 'off' });
    const network = await simulator.createNetwork({
      name: 'on-u3',
      kind: 'distributed',
      clusters: ['uneven'],
    });
    await setNetwork(simulator, network, { notOn: ['u1', 'u2'] });
    await createZone(world, 'uneven', { computeCluster: 'uneven', topology: { networks: ['on-u3'] } });
    const built = await Promise.all(
      [1, 2, 3].map(() => world.provision(cluster, { failureDomain: 'uneven' })),
    );
    assert.deepEqual(
      built.map(({ vm }) => vm.host),
      ['u3', 'u3', 'u3'],
    );
  });

  it('makes groups and a rule, joins a VM before power-on, restores them, and removes only its own', async () => {
    const { simulator, client } = world;
    await simulator.createCluster({ name: 'metro', hosts: ['m1', 'm2', 'm3'] });
    await simulator.setGroup('metro', 'foreign', { hosts: ['m1'] });
    const createMissing = { tags: true, hostGroup: { hosts: ['M2', 'm3'] }, vmHostRule: 'Must' as const };
    // The reply is lost and the manager dies: only the record can say whose the groups are.
    await simulator.inject({ match: editCluster, effect: 'holdTask' });
    await createZone(world, 'metro', { computeCluster: 'metro', hosts: ['m2'], spec: { createMissing } });
    await world.called({ name: 'metro' }, editCluster);
    await world.manager.kill();
    await simulator.clear();
    await world.manager.start();
    await ready('metro');

    const refusal = await simulator.inject({ match: editCluster, effect: 'failTask', fault: 'SystemError' });
    const machine = await createMachine(world, cluster, { name: 'joiner', failureDomain: 'metro' });
    await world.until(vsphereVMs, machine, ({ status }) => /SystemError/.test(JSON.stringify(status)));
    assert.equal((await simulator.vm('joiner'))?.powerState, 'poweredOff');
    await simulator.clear(refusal);
    await world.ready(machine);
    assert.match((await simulator.vm('joiner'))!.host, /m2|m3/);
    const all = ['foreign: m1', 'metro-hosts: m2,m3', 'metro-vms-on-metro-hosts: must', 'metro-vms: joiner'];
    assert.deepEqual(await settingsOf('metro'), all);

    await simulator.setRule('metro', 'metro-vms-on-metro-hosts', { enabled: false });
    await simulator.setGroup('metro', 'metro-hosts', { hosts: ['m1', 'm2', 'm3'] });
    await settles('metro', all);
    const pause = (value: string | null) =>
      client.patch(zones, { name: 'metro' }, { metadata: { annotations: { [annotations.paused]: value } } });
    await pause('');
    await says('metro', 'Paused', 'Paused');
    await simulator.removeRule('metro', 'metro-vms-on-metro-hosts');
    await simulator.removeGroup('metro', 'metro-vms');
    await pause(null);
    await settles('metro', all);

    // A rename: the new zone inherits the domain and what was made.
    const { spec } = (await client.get(zones, { name: 'metro' }))!;
    await client.create(zones, { metadata: { name: 'renamed' }, spec });
    await deleteMachine(world, machine);
    await remove('metro');
    await ready('renamed');
    assert.deepEqual(await settingsOf('metro'), [...all.slice(0, 3), 'metro-vms: ']);
    await client.delete(vsphereFailureDomains, { name: 'metro' });
    await remove('renamed');
    assert.deepEqual(await settingsOf('metro'), ['foreign: m1']);
    assert.deepEqual(
      (await tagNames()).filter((name) => ['metro', 'region'].includes(name)),
      ['region'],
    );
  });

  it('leaves what it was refused and someone then made, and what VMs of a moved cluster still need', async () => {
    const { simulator, client } = world;
    await simulator.createCluster({ name: 'locked', hosts: ['l1'] });
    await simulator.denyPrivileges(['Host.Inventory.EditCluster'], '/DC0/host/locked');
    await createZone(world, 'locked', { computeCluster: 'locked', hosts: ['l1'] });
    assert.match(await says('locked', 'HostsMisconfigured'), /cannot be made: .*EditCluster/);
    await simulator.setGroup('locked', 'locked-hosts', { hosts: ['l1'] });
    await simulator.setGroup('locked', 'locked-vms', { vms: [] });
    await simulator.setRule('locked', 'theirs', { vmGroup: 'locked-vms', hostGroup: 'locked-hosts' });
    await simulator.denyPrivileges([]);
    await ready('locked');
    await remove('locked');
    assert.deepEqual(await settingsOf('locked'), ['locked-hosts: l1', 'locked-vms: ', 'theirs: should']);

    // `clusterctl move` copies a zone, with its annotations and without status, and leaves the original.
    await simulator.createCluster({ name: 'moved', hosts: 1 });
    await createZone(world, 'moved', { computeCluster: 'moved' });
    const { metadata, spec } = await ready('moved');
    await simulator.createVm({
      name: 'theirs',
      host: 'moved',
      extraConfig: { 'capv-ts.owner': 'other/theirs' },
    });
    await remove('moved');
    assert.ok((await tagNames()).includes('moved'));
    await simulator.destroy('theirs');
    const record = { [madeAnnotation]: metadata.annotations![madeAnnotation]! };
    await client.create(zones, {
      metadata: { name: 'moved', annotations: record, finalizers: [finalizers.zone] },
      spec,
    });
    await remove('moved');
    assert.ok(!(await tagNames()).includes('moved'));
  });

  it('makes and removes the tag that autoConfigure asks for, and only that one', async () => {
    const { simulator, client } = world;
    await simulator.createCluster({ name: 'auto', hosts: 1 });
    await client.create(vsphereFailureDomains, {
      metadata: { name: 'auto' },
      spec: {
        region: { name: 'auto-region', tagCategory: 'auto-regions', type: 'Datacenter' },
        zone: { name: 'auto-zone', tagCategory: 'auto-zones', type: 'ComputeCluster', autoConfigure: true },
        topology: { datacenter: simulator.inventory.datacenter, computeCluster: 'auto' },
      },
    });
    const spec = { server: simulator.server, failureDomain: 'auto' };
    await client.create(zones, { metadata: { name: 'auto' }, spec });
    const autoTags = async () => (await tagNames()).filter((name) => name.startsWith('auto-')).sort();
    await says('auto', 'RegionMisconfigured');
    assert.deepEqual(await autoTags(), ['auto-zone']);

    await client.patch(
      vsphereFailureDomains,
      { name: 'auto' },
      { spec: { region: { autoConfigure: true } } },
    );
    await ready('auto');
    assert.deepEqual(await autoTags(), ['auto-region', 'auto-zone']);
    await remove('auto');
    assert.deepEqual(await autoTags(), []);
  });

  it('spans two vCenters, each with its own password and trust, and keeps the identity while it is used', async () => {
    const { client } = world;
    const second = await world.addSimulator();
    const [name, password] = ['second', 'another password'];
    await second.setPassword(password);
    const stringData = { username: second.username, password };
    await client.create(secrets, { metadata: { namespace: 'capv-system', name }, stringData } as any);
    const allowedNamespaces = { selector: { matchLabels: { wide: 'yes' } } };
    await client.create(vsphereClusterIdentities, {
      metadata: { name },
      spec: { secretName: name, caBundle: second.caBundle, servers: [second.server], allowedNamespaces },
    });
    const labels = { test: 'wide' };
    await world.simulator.createCluster({ name: 'near', hosts: 1 });
    await createZone(world, 'near', { labels, computeCluster: 'near' });
    await createZone({ client, simulator: second }, 'far', { labels, spec: { identityName: name } });
    const wide = await createCluster(world, { spec: selecting('wide') });
    await ready('far');
    await publishes(wide, 'near');
    const far = await createMachine(world, wide, { failureDomain: 'far' });
    assert.match(await world.reports(far, 'FailureDomainNotReady'), /may not be used in namespace/);

    await client.patch(namespaces, { name: wide.namespace }, { metadata: { labels: { wide: 'yes' } } });
    await publishes(wide, 'far,near');
    const [near] = await Promise.all([world.provision(wide, { failureDomain: 'near' }), world.ready(far)]);
    const homesOf = async (vm: string) => [
      Boolean(await world.simulator.vm(vm)),
      Boolean(await second.vm(vm)),
    ];
    assert.deepEqual(
      [await homesOf(near.name), await homesOf(far.name)],
      [
        [true, false],
        [false, true],
      ],
    );
    const { spec } = (await client.get(vsphereVMs, far))!;
    assert.deepEqual([spec.identityName, spec.thumbprint], [name, undefined]);

    await client.delete(vsphereClusterIdentities, { name });
    await client.delete(zones, { name: 'far' });
    const held = await world.reports({ name }, 'Deleting', 'Available', vsphereClusterIdentities);
    assert.match(held, /VSphereDeploymentZone far, VSphereVM /);
    await deleteMachine(world, far);
    await world.gone(vsphereClusterIdentities, { name });
    assert.deepEqual([await second.vm(far.name), await second.tagCategories()], [undefined, []]);
    for (const each of [world.simulator, second]) assert.equal((await each.stats()).failedLogins, 0);
  });

  it('waits for the tags of a linked vCenter, and leaves its own for the other to use', async () => {
    const there = { client: world.client, simulator: await world.addSimulator() };
    const link = await linkVCenters(world.simulator, there.simulator);
    await createCluster(there);
    await createZone(there, 'linked');
    await world.until(zones, { name: 'linked' }, ({ status }) =>
      /has yet to reach/.test(JSON.stringify(status)),
    );
    assert.deepEqual(await there.simulator.tagCategories(), []);
    await link.replicate();
    await ready('linked');
    await remove('linked');
    await link.replicate();
    await link.end();
    assert.deepEqual(
      (await tagNames()).filter((name) => ['region', 'linked'].includes(name)),
      ['region', 'linked'],
    );
  });

  it("takes over Go CAPV's machine in a zone and changes nothing", async () => {
    const { simulator, client } = world;
    const old = await createCluster(world);
    await client.patch(clusters, old, { spec: { paused: true } });
    const { hosts } = simulator.inventory;
    await createZone(world, 'old', { hosts, spec: { placementConstraint: { folder: '/DC0/vm' } } });
    await ready('old');
    const machine = await leaveMachine(world, old, 'inherited', 'running', DIALECTS['1.16']);
    await client.patch(machines, machine, { spec: { failureDomain: 'old' } });
    const before = await client.get(vsphereVMs, machine);
    await simulator.resetStats();
    await client.patch(clusters, old, { spec: { paused: false } });

    const taken = await world.until(
      vsphereMachines,
      machine,
      ({ status }) => status?.failureDomain === 'old',
    );
    await world.turnsPass(old);
    assert.equal(conditionOf(taken, 'VirtualMachineProvisioned').message, '');
    assert.deepEqual((await client.get(vsphereVMs, machine))?.spec, before?.spec);
    assert.deepEqual(await world.mutationsOf(machine), []);
    assert.ok((await settingsOf(simulator.inventory.cluster)).includes('old-vms: '));
  });

  it("never blocks Cluster API while it is down, refuses on request, and leaves others' zones alone", async () => {
    const { client } = world;
    await world.simulator.createCluster({ name: 'shared', hosts: 1 });
    await createZone(world, 'shared', { computeCluster: 'shared' });
    const before = await ready('shared');
    await world.manager.stop();
    const set = setNaming(cluster, 'orphans', 'nowhere');
    await client.create(machineDeployments, set);

    // The manager of a namespace with no cluster on that vCenter cannot check the zone.
    await world.manager.start({ flags: ['--unknown-failure-domain=refuse', '--namespace=default'] });
    await admissionSays(
      { ...set, kind: machineSets.kind },
      /is invalid: .*failureDomain: there is no VSphereDeploymentZone "nowhere"/s,
    );
    await client.patch(machineDeployments, set.metadata, { spec: { replicas: 0 } });
    const owner = {
      apiVersion: 'cluster.x-k8s.io/v1beta2',
      kind: 'MachineDeployment',
      name: 'orphans',
      uid: 'u',
      controller: true,
    };
    await client.create(machineSets, { ...set, metadata: { ...set.metadata, ownerReferences: [owner] } });
    await waitFor('the login to fail', () =>
      /vCenter is not available/.test(world.manager.log().split('"starting"').at(-1)!),
    );
    await client.create(zones, { metadata: { name: 'later' }, spec: { failureDomain: 'shared' } });
    await says('later', 'VCenterUnreachable', 'VCenterAvailable');
    assert.deepEqual((await client.get(zones, { name: 'shared' }))?.status, before.status);
  });
});
