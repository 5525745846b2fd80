import assert from 'node:assert/strict';
import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { vsphereClusters } from '../../../api/v1beta2/vsphere-cluster.ts';
import { vsphereDeploymentZones } from '../../../api/v1beta2/vsphere-deployment-zone.ts';
import { vsphereVMs } from '../../../api/v1beta2/vsphere-vm.ts';
import { type ClusterFixture, createCluster } from '../../../hack/sandbox/fixtures.ts';
import { diagnose } from '../../../pkg/doctor/diagnose.ts';
import { secrets } from '../../../pkg/kube/core.ts';
import { persistentVolumes, storageClasses } from '../../../pkg/resolve/stretched/workload-storage.ts';
import { saveEnvironment } from '../../fixtures/environment.ts';
import { flags, runCommand, summary } from '../doctor/support.ts';
import { conditionOf, useWorld } from './world.ts';
import { skipAfterFailure } from '../../e2e/support.ts';

const type = 'StretchedClusterHealthy';

describe('a vSAN stretched cluster', function () {
  beforeEach(skipAfterFailure);
  const world = useWorld(this);
  const sites = { east: ['e1', 'e2'], west: ['w1', 'w2'] };
  let cluster: ClusterFixture;
  let nodes: Awaited<ReturnType<typeof world.provision>>[];

  const reports = (reason: string) => world.reports(cluster, reason, type, vsphereClusters);

  async function printed(name: string, ...args: string[]) {
    const { server, thumbprint, username, password } = world.simulator;
    const restoreEnvironment = saveEnvironment();
    Object.assign(process.env, { VSPHERE_USERNAME: username, VSPHERE_PASSWORD: password });
    const running = runCommand([...args, '--server', server, '--thumbprint', thumbprint]);
    restoreEnvironment();
    const { code, stdout, stderr } = await running;
    assert.deepEqual([code, stderr], [0, '']);
    const path = join(world.directory, name);
    await writeFile(path, stdout);
    return { stdout, apply: () => world.kubectl(['apply', '-f', path]) };
  }

  before(async () => {
    const { simulator } = world;
    // The zones log in as this cluster does.
    cluster = await createCluster(world);
    await simulator.createCluster({
      name: 'Metro',
      hosts: [...sites.east, ...sites.west],
      ha: { reservedPercent: 50, isolationResponse: 'powerOff', heartbeatDatastores: [] },
    });
    await simulator.stretchCluster('Metro', {
      preferred: { name: 'West', hosts: sites.west },
      secondary: { name: 'East', hosts: sites.east },
    });
    await simulator.setPolicy('both: sites', ['vsanDatastore'], { hostFailuresToTolerate: 1 });
    await simulator.setPolicy('west only', ['vsanDatastore'], {
      hostFailuresToTolerate: 0,
      locality: 'Preferred Fault Domain',
    });
  });

  it('gets working zones and a StorageClass from the commands, which change nothing', async () => {
    await world.simulator.resetStats();
    const files = await Promise.all([
      printed('zones.yaml', 'zones', 'discover', '--no-secondary-control-plane'),
      printed('class.yaml', 'storage-class'),
    ]);
    assert.deepEqual((await world.simulator.stats()).mutations, []);
    assert.match(
      files[0].stdout,
      /^# Site West \(preferred\) of .*Metro, whose witness is Metro-witness\.$/m,
    );
    await Promise.all(files.map(({ apply }) => apply()));
    const zones = await Promise.all(
      ['dc0-c0', 'metro-east', 'metro-west'].map((name) =>
        world.until(vsphereDeploymentZones, { name }, ({ status }) => status?.ready),
      ),
    );
    assert.deepEqual(
      zones.map(({ spec }) => spec.controlPlane),
      [true, false, true],
    );
    const { rules, groups } = await world.simulator.clusterConfig('Metro');
    assert.deepEqual(
      rules.map(({ vmGroup, hostGroup, mandatory }) => `${vmGroup} ${hostGroup} ${mandatory}`).sort(),
      ['metro-east-vms metro-east-hosts false', 'metro-west-vms metro-west-hosts false'],
    );
    assert.deepEqual(groups.find(({ name }) => name === 'metro-east-hosts')?.members.toSorted(), sites.east);
    const storageClass = await world.client.get(storageClasses, { name: 'vsan-stretched' });
    assert.deepEqual(storageClass?.parameters, { storagepolicyname: 'both: sites' });
  });

  it("has doctor find a data disk's policy on one site", async () => {
    const { server, thumbprint, username, password, inventory } = world.simulator;
    const apiVersion = 'infrastructure.cluster.x-k8s.io/v1beta2';
    const metadata = { name: 'demo' };
    const spec = {
      template: inventory.template,
      resourcePool: 'Metro/Resources',
      network: { devices: [{ networkName: inventory.network, dhcp4: true }] },
      storagePolicyName: 'both: sites',
      dataDisks: [{ name: 'etcd', sizeGiB: 1, storagePolicyName: 'west only' }],
    };
    const identityRef = { kind: 'Secret', name: 'demo' };
    const items = [
      { apiVersion: 'v1', kind: 'Secret', metadata, stringData: { username, password } },
      { apiVersion, kind: 'VSphereCluster', metadata, spec: { server, thumbprint, identityRef } },
      { apiVersion, kind: 'VSphereMachineTemplate', metadata, spec: { template: { spec } } },
    ];
    const path = join(world.directory, 'disks.json');
    await writeFile(path, JSON.stringify({ apiVersion: 'v1', kind: 'List', items }));
    const { findings } = await diagnose([path], flags);
    assert.match(
      findings.find(({ reason }) => reason === 'StoragePolicyNotMirrored')?.message ?? '',
      /"west only" of VSphereMachineTemplate demo/,
    );
  });

  it('is healthy with nodes on both sites, and says nothing of a cluster elsewhere', async () => {
    const plain = await createCluster(world);
    // The management cluster stands in for the workload cluster.
    const value = (await readFile(world.controlPlane.kubeconfigPath)).toString('base64');
    await world.client.create(secrets, {
      metadata: { namespace: cluster.namespace, name: `${cluster.name}-kubeconfig` },
      data: { value },
    });
    const spec = { resourcePool: undefined, datastore: undefined, storagePolicyName: 'both: sites' };
    [, ...nodes] = await Promise.all([
      world.provision(plain),
      world.provision(cluster, { spec, failureDomain: 'metro-west', controlPlane: true }),
      world.provision(cluster, { spec, failureDomain: 'metro-west' }),
      world.provision(cluster, { spec, failureDomain: 'metro-east' }),
    ]);
    assert.deepEqual(
      nodes.map(({ vm }) => vm.host[0]),
      ['w', 'w', 'e'],
    );
    await reports('Healthy');
    assert.equal(conditionOf(await world.client.get(vsphereClusters, plain), type), undefined);
  });

  it("reports somebody's must rule at once, and has doctor find it and a StorageClass on one site", async () => {
    const { simulator, client } = world;
    await simulator.setRule('Metro', 'licence', {
      vmGroup: 'metro-west-vms',
      hostGroup: 'metro-west-hosts',
      mandatory: true,
    });
    assert.match(
      await reports('MustRuleBlocksFailover'),
      /"licence" .* on site East: make it a "should" rule/,
    );
    const driver = 'csi.vsphere.vmware.com';
    await client.create(storageClasses, {
      metadata: { name: 'local' },
      provisioner: driver,
      parameters: { StoragePolicyName: 'west only' },
    });
    await client.create(storageClasses, { metadata: { name: 'nfs' }, provisioner: 'nfs.example.com' });
    const volume = {
      accessModes: ['ReadWriteMany'],
      capacity: { storage: '1Gi' },
      csi: { driver, volumeHandle: 'file:1' },
    };
    await client.create(persistentVolumes, { metadata: { name: 'shared' }, spec: volume });
    const report = await diagnose([], { ...flags, kubeconfig: world.controlPlane.kubeconfigPath });
    assert.deepEqual(
      summary(report, 'stretched-cluster'),
      [
        'failure MustRuleBlocksFailover',
        'failure StoragePolicyNotMirrored',
        'note FewIsolationAddresses',
        'note FileVolumes',
      ].map((finding) => `${finding} ${cluster.name}`),
    );
    await client.delete(storageClasses, { name: 'local' });
    await simulator.removeRule('Metro', 'licence');
    await reports('Healthy');
  });

  it('leaves the VMs of a failed site to HA, also across a restart of the manager, and reports until it is back', async () => {
    const { simulator } = world;
    const lost = nodes.slice(0, 2);
    const allReport = (reason: string) =>
      Promise.all(lost.map((node) => world.reports(node, reason, undefined, vsphereVMs)));
    const vmsBefore = (await simulator.vms()).map(({ moref }) => moref);
    await simulator.resetStats();

    await simulator.failHosts(['West'], { holdRestart: true });
    assert.match(await reports('SiteDown'), /site West of Metro is down/);
    await allReport('VMInaccessible');
    await world.manager.kill();
    await simulator.restartVms({ registerOnly: true });
    await world.manager.start();
    await allReport('WaitingForHARestart');
    await simulator.restartVms();
    await Promise.all(
      lost.map((node) =>
        world.until(
          vsphereVMs,
          node,
          (vm) => conditionOf(vm, 'Ready').status === 'True' && vm.status?.host?.startsWith('e'),
        ),
      ),
    );
    const during = await world.client.get(vsphereClusters, cluster);
    assert.deepEqual(
      [conditionOf(during, type).reason, conditionOf(during, 'Ready').status],
      ['SiteDown', 'True'],
    );

    await simulator.setCluster('Metro', { drs: 'partiallyAutomated' });
    await simulator.restoreHosts(['West']);
    assert.match(await reports('ControlPlaneOnSecondarySite'), /1 of 1 /);
    await simulator.setCluster('Metro', { drs: 'fullyAutomated' });
    await simulator.runDrs();
    await reports('Healthy');
    assert.deepEqual(
      (await simulator.vms()).map(({ moref }) => moref),
      vmsBefore,
    );
    assert.deepEqual(await Promise.all(nodes.map((node) => world.mutationsOf(node))), [[], [], []]);
  });
});
