// A stock OpenShift cluster from the documented installation, through a migration and its second day, to the way out.
// The test itself plays the operators that rotate Secrets and update boot images.
import assert from 'node:assert/strict';
import { gunzipSync } from 'node:zlib';
import { clusters, machines, machineSets } from '../../../api/external/cluster-api.ts';
import { configMaps } from '../../../api/external/config-map.ts';
import { ipAddressClaims } from '../../../api/external/ipam.ts';
import { vsphereClusters } from '../../../api/v1beta2/vsphere-cluster.ts';
import { vsphereMachines } from '../../../api/v1beta2/vsphere-machine.ts';
import { vsphereMachineTemplates } from '../../../api/v1beta2/vsphere-machine-template.ts';
import { vspherePlacements } from '../../../api/v1beta2/vsphere-placement.ts';
import { vsphereVMs } from '../../../api/v1beta2/vsphere-vm.ts';
import { clusterApiRelease } from '../../../hack/sandbox/cluster-api-release.ts';
import { createWorkerSet, runningMachines } from '../../../hack/sandbox/openshift/fixtures.ts';
import { failureDomain, INFRA_ID } from '../../../hack/sandbox/openshift/openshift.ts';
import { infrastructures } from '../../../hack/sandbox/openshift/resources.ts';
import { startStockOpenShift, type StockOpenShift } from '../../../hack/sandbox/openshift/stock.ts';
import { waitFor } from '../../../hack/sandbox/processes.ts';
import { secrets } from '../../../pkg/kube/core.ts';
import { mapiMachineSets, mapiNamespace as namespace } from '../../../pkg/openshift/machine-api.ts';
import { policyKinds } from '../../../pkg/openshift/migrate/policy.ts';
import { conditionOf } from '../../integration/controllers/world.ts';
import { runCommand } from '../../integration/doctor/support.ts';
import { skipAfterFailure } from '../support.ts';
import { listed, nodes, workloadOf } from './support.ts';

const [dynamic, pooled, single, windows] = ['dhcp', 'pool', 'single', 'windows'].map(
  (name) => `${INFRA_ID}-${name}`,
) as [string, string, string, string];
const maxSize = 'cluster-api-autoscaler-node-group-max-size';

describe('a stock OpenShift cluster', function () {
  this.timeout(600_000);
  let cluster: StockOpenShift;

  before(async () => {
    cluster = await startStockOpenShift();
    const address = { networkName: cluster.simulator.inventory.network, ipAddrs: ['192.0.2.200/24'] };
    await createWorkerSet(cluster, 'dhcp', { annotations: { [`machine.openshift.io/${maxSize}`]: '5' } });
    await createWorkerSet(cluster, 'pool', { staticAddresses: true });
    await createWorkerSet(cluster, 'single', { providerSpec: { network: { devices: [address] } } });
    await runningMachines(cluster, 3);
  });
  after(() => cluster?.stop());
  beforeEach(skipAfterFailure);

  const migrate = (...args: string[]) =>
    runCommand(['migrate', ...args, '--kubeconfig', cluster.controlPlane.kubeconfigPath]);
  const oc = (...args: string[]) => cluster.kubectl([...args, `--namespace=${namespace}`]);
  const scale = (name: string, replicas: number, group = machineSets.group) =>
    oc('scale', `machinesets.${group}/${name}`, `--replicas=${replicas}`);
  const namesOf = async (resource: any, part = '') =>
    (await listed(cluster, resource, part)).map(({ metadata }) => metadata.name as string);
  const until = <T>(what: string, probe: () => Promise<T>) => waitFor(what, probe, 120_000, 250);
  const joined = (set: string, count: number) =>
    until(`${count} Nodes of ${set}`, async () => {
      const all = await listed(cluster, machines, set);
      return all.length === count && all.every(({ status }) => status?.nodeRef);
    });

  async function untouched(work: () => Promise<unknown>) {
    const before = await workloadOf(cluster);
    await cluster.simulator.resetStats();
    await work();
    assert.deepEqual((await cluster.simulator.stats()).mutations, []);
    assert.deepEqual(await workloadOf(cluster), before);
  }

  async function succeeds(...args: string[]) {
    const { code, stdout, stderr } = await migrate(...args);
    assert.equal(code, 0, stdout + stderr);
    return stdout;
  }

  it('is told first what it would lose, and once what the steps are', async () => {
    const { client } = cluster;
    const set: any = await createWorkerSet(cluster, 'windows', { replicas: 0 });
    const os = { metadata: { labels: { 'machine.openshift.io/os-id': 'Windows' } } };
    await client.patch(mapiMachineSets, set.metadata, { spec: { template: os } });
    await oc('label', `machinesets.machine.openshift.io/${pooled}`, 'kustomize.toolkit.fluxcd.io/name=nodes');
    await client.create(nodes, { metadata: { name: 'by-hand' } });

    const { code, stdout } = await migrate('plan');
    assert.equal(code, 1);
    const [first, second, third, blank] = stdout.split('\n');
    assert.match(first!, new RegExp(`^blocker .*${dynamic}: NotAutoscaled: .* --without-autoscaler`));
    assert.match(second!, new RegExp(`^blocker .*${pooled}: ManagedByGitOps: Flux .*prune=disabled`));
    assert.match(third!, new RegExp(`^blocker .*${windows}: Windows: `));
    assert.equal(blank, '');
    assert.equal(stdout.split('Hand the IP address claims').length, 2);
    assert.match(stdout, /These Nodes have no Machine, and stay as they are: by-hand\n/);

    await client.delete(mapiMachineSets, set.metadata);
    await oc('label', `machinesets.machine.openshift.io/${pooled}`, 'kustomize.toolkit.fluxcd.io/name-');
  });

  it("is not migrated while the manager lacks this release's rights", async () => {
    const role = 'role/capv-openshift-role';
    const { rules } = JSON.parse(await oc('get', role, '--output=json'));
    const grant = (some: object[]) => oc('patch', role, `--patch=${JSON.stringify({ rules: some })}`);
    await grant(
      rules.map((rule: any) => ({
        ...rule,
        verbs: rule.verbs.map((verb: string) => verb.replace('create', 'get')),
      })),
    );
    await until('the blocker', async () =>
      /capv-manager: NotInstalled/.test((await migrate('plan', single)).stdout),
    );
    await grant(rules);
  });

  it("migrates every worker set, trusting vCenter by the cluster's own CA bundle", async () => {
    await untouched(() => succeeds('apply', '--all', '--without-autoscaler'));
    const { units, warnings } = JSON.parse(await succeeds('status', '-o', 'json'));
    assert.deepEqual(
      [units.map(({ name, phase, clusterAPI }: any) => [name, phase, clusterAPI]), warnings],
      [[dynamic, pooled, single].map((name) => [name, 'Migrated', 1]), []],
    );
    const [set] = await listed(cluster, machineSets, dynamic);
    assert.equal(set.metadata.annotations[`cluster.x-k8s.io/${maxSize}`], '5');
  });

  it('leaves sets for the machine config operator to find, and lets none of them build a VM', async () => {
    const sets = await listed(cluster, mapiMachineSets);
    assert.deepEqual(
      sets.map(({ metadata, spec }) => [metadata.name, metadata.ownerReferences, spec.replicas]),
      [dynamic, pooled, single].map((name) => [`${name}-boot-image`, undefined, 0]),
    );
    // The operator finds a set's failure domain by comparing these as text.
    const { datacenter, datastore } = (failureDomain(cluster.simulator, 'zone-a') as any).topology;
    const { workspace, userDataSecret } = sets[0].spec.template.spec.providerSpec.value;
    assert.deepEqual(
      [workspace.server, workspace.datacenter, workspace.datastore, userDataSecret.name],
      ['127.0.0.1', datacenter, datastore, 'worker-user-data'],
    );
    await assert.rejects(
      scale(`${dynamic}-boot-image`, 1, mapiMachineSets.group),
      /only follows boot images/,
    );
    await assert.rejects(createWorkerSet(cluster, 'dhcp'), /has moved to Cluster API/);
  });

  it('guards a set that release 2.0.0 migrated, once told to', async () => {
    for (const kind of policyKinds) await cluster.client.delete(kind, { name: `capv-ts-migrated-${pooled}` });
    const set = await until('the set to come back', () =>
      createWorkerSet(cluster, 'pool', { replicas: 0 }).catch(() => undefined),
    );
    assert.match(await succeeds('status'), /pool: SetCameBack: .*\n.*pool: NotGuarded: /);
    await cluster.client.delete(mapiMachineSets, set.metadata);
    assert.doesNotMatch(await succeeds('apply', '--all'), /warning/);
  });

  it('gives a new VM the new password, certificate, user data and boot image, in a renamed domain', async () => {
    const { client, simulator } = cluster;
    // As release 2.0.0 left it.
    await client.patch(
      vsphereClusters,
      { namespace, name: INFRA_ID },
      { spec: { thumbprint: simulator.thumbprint } },
    );
    const before = await workloadOf(cluster);

    const failureDomains = [failureDomain(simulator, 'renamed')];
    await client.patch(
      infrastructures,
      { name: 'cluster' },
      { spec: { platformSpec: { vsphere: { failureDomains } } } },
    );

    await simulator.setPassword('rotated password');
    const data = { '127.0.0.1.password': btoa('rotated password') };
    await client.patch(secrets, { namespace: 'kube-system', name: 'vsphere-creds' }, { data });
    await client.patch(secrets, { namespace, name: 'vsphere-cloud-credentials' }, { data });

    const { caBundle } = await simulator.swapCertificate();
    const bundle = { namespace: 'openshift-config', name: 'user-ca-bundle' };
    await client.patch(configMaps, bundle, { data: { 'ca-bundle.crt': caBundle } });
    await simulator.restart();

    const userData = JSON.stringify({ ignition: { version: '3.2.0', security: { tls: 'rotated' } } });
    await client.patch(
      secrets,
      { namespace, name: 'worker-user-data' },
      { data: { userData: btoa(userData) } },
    );
    await until('the user data to follow', async () => {
      const copy = await client.get(secrets, { namespace, name: 'worker-user-data-capi' });
      return copy?.data?.['value'] === btoa(userData);
    });

    // The operator either puts a new template in the place of the old one, or names another in the set.
    const image = (name: string, release: string) =>
      simulator.createTemplate({ name, diskGiB: 16, extraConfig: { 'rhcos.release': release } });
    await image('importing', 'swapped');
    await simulator.rename(`${INFRA_ID}-rhcos`, 'outdated');
    await simulator.rename('importing', `${INFRA_ID}-rhcos`);
    await simulator.destroy('outdated');
    await image('rhcos-next', 'renamed');
    const [{ spec: earlier }] = await listed(cluster, machineSets, pooled);
    const template = { spec: { providerSpec: { value: { template: 'rhcos-next' } } } };
    await client.patch(mapiMachineSets, { namespace, name: `${pooled}-boot-image` }, { spec: { template } });
    await until('the set to follow', async () => {
      const [{ spec }] = await listed(cluster, machineSets, pooled);
      return spec.template.spec.infrastructureRef.name !== earlier.template.spec.infrastructureRef.name;
    });

    await Promise.all([dynamic, pooled].map((name) => scale(name, 2)));
    await Promise.all([dynamic, pooled].map((name) => joined(name, 2)));
    const ours = (await simulator.vms()).filter(({ extraConfig }) => extraConfig['capv-ts.owner']);
    const made = await Promise.all(
      ours.map(async (vm) => ({ ...vm, extraConfig: await simulator.firstBoot(vm.name) })),
    );
    const ignitionOf = ({ extraConfig }: any) => {
      const bytes = Buffer.from(extraConfig['guestinfo.ignition.config.data'], 'base64');
      return String(
        extraConfig['guestinfo.ignition.config.data.encoding'] === 'base64' ? bytes : gunzipSync(bytes),
      );
    };
    assert.deepEqual(
      made
        .map((vm) => [vm.name.replace(/-\w+$/, ''), vm.extraConfig['rhcos.release'], ignitionOf(vm)])
        .toSorted(([a], [b]) => a!.localeCompare(b!)),
      [
        [dynamic, 'swapped', userData],
        [pooled, 'renamed', userData],
      ],
    );
    const { vms } = await workloadOf(cluster);
    for (const vm of before.vms.filter(({ powerState }) => powerState === 'poweredOn'))
      assert.deepEqual(
        vms.find(({ name }) => name === vm.name),
        vm,
      );
  });

  it("gives a set's static address to one machine at a time", async () => {
    const [first] = await namesOf(machines, single);
    await scale(single, 2);
    await until('the second machine to wait', async () =>
      (await listed(cluster, vsphereMachines, single)).some(
        (each) => conditionOf(each, 'VirtualMachineProvisioned')?.reason === 'AddressInUse',
      ),
    );
    await oc('annotate', `machines.cluster.x-k8s.io/${first}`, 'cluster.x-k8s.io/delete-machine=yes');
    await scale(single, 1);
    await joined(single, 1);
    const vms = (await cluster.simulator.vms()).filter(({ name }) => name.startsWith(single));
    assert.deepEqual(
      vms.map(({ name, addresses }) => [name === first, addresses.includes('192.0.2.200')]),
      [[false, true]],
    );
  });

  it('gives a placement its owner and status', async () => {
    const spec = {
      clusterName: INFRA_ID,
      machineSelector: { matchLabels: { 'cluster.x-k8s.io/set-name': dynamic } },
      antiAffinity: { mode: 'None' },
    };
    const placement = await cluster.client.create(vspherePlacements, {
      metadata: { namespace, name: 'workers' },
      spec,
    } as any);
    const { metadata } = await until('the placement to be ready', async () => {
      const [found] = await listed(cluster, vspherePlacements);
      return conditionOf(found, 'Ready')?.status === 'True' && found;
    });
    assert.equal(metadata.ownerReferences[0].kind, 'Cluster');
    await cluster.client.delete(vspherePlacements, placement.metadata);
    await until('the placement to go', async () => (await namesOf(vspherePlacements)).length === 0);
  });

  it('rolls back with the manager killed, past a Machine that only the manager can delete', async () => {
    const { simulator, manager } = cluster;
    await manager.kill();
    const [leaving, staying] = await namesOf(machines, dynamic);
    await oc('annotate', `machines.cluster.x-k8s.io/${leaving}`, 'cluster.x-k8s.io/delete-machine=yes');
    await scale(dynamic, 1);
    await until(
      'the deletion to reach us',
      async () => (await listed(cluster, vsphereMachines, leaving))[0].metadata.deletionTimestamp,
    );

    await untouched(async () => {
      const { code, stdout, stderr } = await migrate('rollback', '--all');
      assert.equal(code, 0, stdout + stderr);
      for (const output of [stdout, stderr])
        assert.match(output, new RegExp(`${leaving}: StaysWithClusterAPI`));
    });
    const returned = await runningMachines(cluster, 4);
    assert.ok(returned.some(({ metadata }) => metadata.name === staying));
    assert.deepEqual(
      (await listed(cluster, mapiMachineSets)).map(({ metadata, spec }) => [
        metadata.name,
        spec.replicas,
        spec.template.spec.providerSpec.value.template,
      ]),
      [
        [dynamic, 1, `${INFRA_ID}-rhcos`],
        [pooled, 2, 'rhcos-next'],
        [single, 1, `${INFRA_ID}-rhcos`],
      ],
    );
    for (const resource of [machineSets, vsphereMachineTemplates, ...policyKinds])
      assert.deepEqual(await namesOf(resource, INFRA_ID), []);
    assert.deepEqual(await namesOf(vsphereVMs), [leaving]);

    await manager.start();
    await until('the deletion to end', async () => (await namesOf(machines)).length === 0);
    assert.equal(await simulator.vm(leaving!), undefined);
  });

  it("can be left for OpenShift's own provider, with every VM and claim in place", async () => {
    await untouched(async () => {
      await oc('delete', `${clusters.plural}.${clusters.group}`, INFRA_ID);
      await oc('delete', 'crd', '--selector=cluster.x-k8s.io/provider=infrastructure-vsphere');
      await oc('delete', 'secret', '--selector=openshift.infrastructure.cluster.x-k8s.io/synced');
      await cluster.manager.stop();
      const core = (await clusterApiRelease()).componentsPath('cluster-api');
      for (const flags of [[], ['--core', core]]) {
        const { stdout } = await runCommand(['manifests', '--openshift', ...flags]);
        await cluster.kubectl(['delete', '--ignore-not-found', '--timeout=2m', '-f', '-'], stdout);
      }
    });
    assert.deepEqual(await namesOf(secrets), [
      'master-user-data',
      'vsphere-cloud-credentials',
      'worker-user-data',
    ]);
    assert.equal((await namesOf(ipAddressClaims)).length, 2);
    await runningMachines(cluster, 4);
  });

  it("has never had OpenShift's CRDs changed", () => cluster.clusterVersionOperator.assertCrdsUnchanged());
});
