import assert from 'node:assert/strict';
import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { parse } from 'yaml';
import { clusters, machines } from '../../../api/external/cluster-api.ts';
import { vsphereDeploymentZones } from '../../../api/v1beta2/vsphere-deployment-zone.ts';
import { vsphereFailureDomains } from '../../../api/v1beta2/vsphere-failure-domain.ts';
import { vsphereVMs } from '../../../api/v1beta2/vsphere-vm.ts';
import { isWrite } from '../../../hack/sandbox/audit.ts';
import {
  type ClusterFixture,
  createCluster,
  deleteMachine,
  type MachineOptions,
} from '../../../hack/sandbox/fixtures.ts';
import { MANAGER_USER } from '../../../hack/sandbox/manager.ts';
import { waitFor } from '../../../hack/sandbox/processes.ts';
import { crds } from '../../../hack/sandbox/resources.ts';
import { createDatastoreCluster } from '../../../hack/sandbox/simulator/datastore-clusters.ts';
import { createLibrary, createLibraryItem } from '../../../hack/sandbox/simulator/library.ts';
import { sampleInputs } from '../../../pkg/doctor/assumptions/vcenters.ts';
import { assumptionReport } from '../../../pkg/doctor/assumptions/verdicts.ts';
import { byteSwapped } from '../../../pkg/doctor/checks/nodes.ts';
import {
  type Feature,
  features,
  grantsOf,
  roleFor,
  type Scope,
} from '../../../pkg/doctor/checks/privilege-table.ts';
import { diagnose } from '../../../pkg/doctor/diagnose.ts';
import { secrets } from '../../../pkg/kube/core.ts';
import { isNotFound } from '../../../pkg/kube/errors.ts';
import { nodes } from '../../../pkg/resolve/workload-cluster.ts';
import { DIALECTS, leaveMachine } from '../controllers/go-capv-state.ts';
import { conditionOf, useWorld } from '../controllers/world.ts';
import { RawClient, ref, texts } from '../simulator/raw-client.ts';
import { flags, statuses, summary } from './support.ts';

describe('a live management cluster', function () {
  const world = useWorld(this);
  let kubeconfig: string;
  let everyPrivilege: string[];

  before(async () => {
    // The audit log follows the manager's account. With every permission, no write of doctor's would be refused.
    await world.kubectl([
      'create',
      'clusterrolebinding',
      'doctor',
      '--clusterrole=cluster-admin',
      `--user=${MANAGER_USER}`,
    ]);
    kubeconfig = await world.controlPlane.kubeconfigFor('capv-system', 'capv-manager');
    const client = new RawClient(world.simulator);
    await client.login();
    const roles = await client.read(ref('AuthorizationManager', 'AuthorizationManager'), 'roleList');
    everyPrivilege = [...new Set(texts(roles, 'privilege'))];
    await client.close();
  });

  describe('with the least role', () => {
    /** Denies all else, and on each object what the table asks for only elsewhere. */
    async function grantOnly(chosen: Feature[]) {
      const { simulator } = world;
      const allBut = (...scopes: Scope[]) => {
        const granted = chosen
          .flatMap(grantsOf)
          .filter(({ on }) => ['vcenter', 'datacenter', ...scopes].includes(on));
        return everyPrivilege.filter((id) => !granted.some(({ privilege }) => privilege === id));
      };
      await simulator.denyPrivileges(
        everyPrivilege.filter((id) => !roleFor(chosen).includes(id) && !id.startsWith('System.')),
      );
      const { folder, datastore, network, template, resourcePool } = simulator.inventory;
      await simulator.denyPrivileges(allBut('folder'), folder);
      await simulator.denyPrivileges(allBut('datastore'), datastore);
      await simulator.denyPrivileges(allBut('network'), network);
      await simulator.denyPrivileges(allBut('template'), template);
      // The simulator hands a pool's denials down to its VMs.
      await simulator.denyPrivileges(allBut('resourcePool', 'folder'), resourcePool);
    }

    async function live(cluster: ClusterFixture, spec: MachineOptions['spec'], failureDomain?: string) {
      const machine = await world.provision(cluster, { spec, failureDomain });
      if (spec?.tags)
        await world.until(vsphereVMs, machine, (vm) => conditionOf(vm, 'TagsAttached')?.status === 'True');
      if (spec?.customAttributes) await world.reports(machine, 'Set', 'CustomAttributesSet');
      const volume = await world.simulator.attachVolume(machine.name);
      if (spec?.snapshotPolicy) await world.simulator.takeSnapshot(machine.name, 'backup');
      await deleteMachine(world, machine);
      assert.equal(await world.simulator.vm(machine.name), undefined);
      assert.ok((await world.simulator.datastoreFiles()).includes(volume));
    }

    async function liveInZone(cluster: ClusterFixture) {
      const { server, inventory } = world.simulator;
      const metadata = { name: 'east' };
      await world.client.create(vsphereFailureDomains, {
        metadata,
        spec: {
          region: { name: 'north', tagCategory: 'region', type: 'ComputeCluster' },
          zone: { name: 'east', tagCategory: 'zone', type: 'HostGroup' },
          topology: {
            datacenter: inventory.datacenter,
            computeCluster: inventory.cluster,
            hosts: { vmGroupName: 'vms', hostGroupName: 'hosts' },
          },
        },
      });
      const createMissing = {
        tags: true,
        hostGroup: { hosts: [inventory.hosts[0]!] },
        vmHostRule: 'Should',
      } as const;
      await world.client.create(vsphereDeploymentZones, {
        metadata,
        spec: { server, failureDomain: 'east', createMissing },
      });
      await live(cluster, {}, 'east');
      await world.client.delete(vsphereDeploymentZones, metadata);
      await world.gone(vsphereDeploymentZones, metadata);
    }

    async function liveApart(cluster: ClusterFixture) {
      const machines = await Promise.all([1, 2].map(() => world.provision(cluster, { controlPlane: true })));
      await waitFor('a DRS rule', async () =>
        (await world.simulator.clusterConfig(world.simulator.inventory.cluster)).rules.some(({ vms }) =>
          vms?.includes(machines[0]!.name),
        ),
      );
      await Promise.all(machines.map((machine) => deleteMachine(world, machine)));
    }

    after(() => world.simulator.denyPrivileges([]));

    it("names only privileges that govmomi's roles have", () => {
      assert.deepEqual(
        roleFor(features).filter((id) => !everyPrivilege.includes(id)),
        [],
      );
    });

    it('makes, starts and deletes a plain machine', async () => {
      await grantOnly(['base']);
      await live(await createCluster(world), {});
    });

    it('does so with further features', async () => {
      const { simulator } = world;
      const { folder, resourcePool, datastore } = simulator.inventory;
      await simulator.createTag('prod', { category: 'stage' });
      await simulator.setPolicy('gold', [datastore]);
      await simulator.addKeyProvider('kms');
      await simulator.defineAttribute('Owner');
      await simulator.createVm({ name: 'golden', extraConfig: { 'encryption.bundle': 'keys' } });
      await simulator.setDatastore('member');
      await createDatastoreCluster(simulator, { name: 'pod', datastores: ['member'], storageDrs: true });
      const library = await createLibrary(simulator, 'images');
      for (const type of ['ovf', 'vm-template'] as const)
        await createLibraryItem(simulator, { library, name: type, type });
      const specs: [Feature[], MachineOptions['spec']][] = [
        [['content-library'], { contentLibrary: 'images', template: 'ovf' }],
        [['datastore-cluster'], { contentLibrary: 'images', template: 'vm-template', datastore: 'pod' }],
        [
          ['disk-growth', 'data-disks'],
          { cloneMode: 'fullClone', diskGiB: 99, dataDisks: [{ name: 'a', sizeGiB: 1 }] },
        ],
        [
          ['resources', 'hardware-version'],
          {
            resources: { shares: { cpu: 9 } },
            pciDevices: [{ vGPUProfile: 'a' }],
            hardwareVersion: 'vmx-21',
          },
        ],
        [
          ['storage-policy', 'tags'],
          { storagePolicyName: 'gold', tags: [{ category: 'stage', name: 'prod' }] },
        ],
        [
          ['encryption', 'key-provider', 'snapshot-removal'],
          { cloneMode: 'fullClone', cryptoKeyID: 'kms', snapshotPolicy: 'Remove' },
        ],
        [['key-change'], { template: 'golden', cryptoKeyID: 'kms' }],
        [
          ['custom-attributes'],
          {
            customAttributes: { Owner: 'shop' },
            memoryReservationLockedToMax: true,
            dataDisks: [{ name: 'a', sizeGiB: 1, datastore: 'pod' }],
          },
        ],
        [
          ['create-folder', 'create-resource-pool', 'clone-from-vm', 'encrypted-template'],
          {
            template: 'golden',
            folder: `${folder}/new`,
            resourcePool: `${resourcePool}/new`,
            createMissing: ['Folder', 'ResourcePool'],
          },
        ],
      ];
      await grantOnly([
        'base',
        'zones',
        'zone-tags',
        'zone-groups',
        'drs-rules',
        ...specs.flatMap(([used]) => used),
      ]);
      const cluster = await createCluster(world);
      await Promise.all([
        liveInZone(cluster),
        liveApart(cluster),
        ...specs.map(([, spec]) => live(cluster, spec)),
      ]);
    });
  });

  describe('examined by doctor', () => {
    let cluster: ClusterFixture;
    let uuid: string;

    before(async () => {
      cluster = await createCluster(world);
      const theirs = await createCluster(world);
      await world.client.patch(clusters, theirs, { spec: { paused: true } });
      const stages = { running: 'running', stopped: 'configured', missing: 'running' } as const;
      const [{ vm }] = await Promise.all([
        world.provision(cluster),
        ...Object.entries(stages).map(([name, stage]) =>
          leaveMachine(world, theirs, name, stage, DIALECTS['1.16']),
        ),
      ]);
      uuid = vm.biosUuid;
      await world.manager.stop();
    });

    async function examine(namespace: string | undefined, ...paths: string[]) {
      await world.simulator.resetStats();
      const sessions = (await world.simulator.stats()).soapSessions;
      const seen = world.managerRequests().length;
      const report = await diagnose(paths, { ...flags, kubeconfig, namespace });
      const requests = await waitFor('the audit log', async () => {
        const later = world.managerRequests().slice(seen);
        return later.some(({ resource }) => resource === 'vspherevms') && later;
      });
      assert.deepEqual(requests.filter(isWrite), []);
      const { mutations, soapSessions } = await world.simulator.stats();
      assert.deepEqual({ mutations, soapSessions }, { mutations: [], soapSessions: sessions });
      assert.ok(!JSON.stringify(report).includes(world.simulator.password));
      return report;
    }

    it('says that the workload cluster is out of reach, and then finds its byte-swapped Node', async () => {
      const unreached = await examine(cluster.namespace);
      assert.deepEqual(summary(unreached, 'nodes'), [`warning WorkloadClusterUnreachable ${cluster.name}`]);
      assert.deepEqual(
        summary(unreached).filter((line) => line.startsWith('failure')),
        ['failure ManagerNotRunning capv-controller-manager'],
      );
      assert.deepEqual(
        [statuses(unreached)['privileges'], statuses(unreached)['guestinfo']],
        ['passed', 'passed'],
      );

      // The management cluster plays the workload cluster too. A command in its kubeconfig must not be run.
      const config = parse(await readFile(kubeconfig, 'utf8'));
      const witness = join(world.directory, 'witness');
      config.users[0].user.exec = { command: 'touch', args: [witness] };
      const metadata = { namespace: cluster.namespace, name: `${cluster.name}-kubeconfig` };
      await world.client.create(secrets, { metadata, data: { value: btoa(JSON.stringify(config)) } });
      assert.equal(statuses(await examine(cluster.namespace))['nodes'], 'skipped');
      for (const [name, id] of Object.entries({ right: uuid, swapped: byteSwapped(uuid).toUpperCase() }))
        await world.client.create(nodes, { metadata: { name }, spec: { providerID: `vsphere://${id}` } });
      assert.deepEqual(summary(await examine(cluster.namespace), 'nodes'), [
        'failure ProviderIDByteSwapped swapped spec.providerID',
      ]);
      await assert.rejects(readFile(witness), /ENOENT/);
    });

    it("reports on the assumptions from the cluster's own VMs, without their names", async () => {
      const { samples } = await sampleInputs([], { ...flags, kubeconfig, namespace: cluster.namespace });
      const report = assumptionReport(samples, { providerVersion: '2.0.0', unreached: 0 });
      const held = report.vcenters[0]!.assumptions.filter(({ verdict }) => verdict === 'holds');
      for (const wanted of ['disk-ids-last', 'linked-clone-files'])
        assert.ok(
          held.some(({ id }) => id === wanted),
          wanted,
        );
      for (const secret of [cluster.namespace, uuid]) assert.ok(!JSON.stringify(report).includes(secret));
    });

    it("checks a file with the cluster's own credentials", async () => {
      const file = join(world.directory, 'template.json');
      const { resourcePool, datastore } = world.simulator.inventory;
      const spec = { template: 'absent', resourcePool, datastore, network: { devices: [] } };
      const type = { apiVersion: 'infrastructure.cluster.x-k8s.io/v1beta2', kind: 'VSphereMachineTemplate' };
      await writeFile(
        file,
        JSON.stringify({ ...type, metadata: { name: 'next' }, spec: { template: { spec } } }),
      );
      assert.deepEqual(summary(await examine(cluster.namespace, file), 'inventory'), [
        'failure TemplateNotFound next spec.template.spec.template',
      ]);
    });

    it('lists the VMs that were taken over, have joined, and still hold their bootstrap data', async () => {
      const { items } = await world.client.list(machines);
      for (const { metadata } of items.filter((machine) => machine.metadata.name !== 'stopped'))
        await world.client.patchStatus(machines, metadata, { status: { nodeRef: { name: metadata.name } } });
      assert.deepEqual(summary(await examine(undefined), 'bootstrap-data'), [
        'warning BootstrapDataKept missing',
        'warning BootstrapDataKept running',
      ]);
    });

    it('foretells a takeover, on CRDs that lack our kinds or v1beta2', async () => {
      const volume = await world.simulator.attachVolume('running');
      await world.simulator.destroy('missing');
      await world.kubectl(['delete', 'crd', 'vsphereplacements.infrastructure.cluster.x-k8s.io']);
      const crd = { name: 'vspheredeploymentzones.infrastructure.cluster.x-k8s.io' };
      const versions = (await world.client.get(crds, crd))!.spec.versions.map((version) => ({
        ...version,
        served: version.name === 'v1beta1',
        storage: version.name === 'v1beta1',
      }));
      await world.client.patch(crds, crd, { spec: { versions, conversion: null } });
      await world.kubectl([
        'delete',
        'validatingwebhookconfigurations,mutatingwebhookconfigurations',
        '--all',
      ]);
      await waitFor('v1beta2 to go', () =>
        world.client.list(vsphereDeploymentZones).then(() => false, isNotFound),
      );
      const zone = {
        metadata: { name: 'old' },
        spec: { server: world.simulator.server, failureDomain: 'absent', placementConstraint: {} },
      };
      await world.client.create({ ...vsphereDeploymentZones, version: 'v1beta1' }, zone);

      const report = await examine(undefined);
      assert.deepEqual(summary(report, 'zones'), ['failure FailureDomainNotFound old spec.failureDomain']);
      assert.deepEqual(summary(report, 'takeover'), [
        'failure NotFoundByBIOSUUID missing',
        'note DisksKept running',
        'note VMUntouched running',
        'warning VMWillStart stopped',
      ]);
      assert.ok(
        report.findings.find(({ reason }) => reason === 'DisksKept')!.message.endsWith(`: ${volume}`),
      );
    });
  });
});
