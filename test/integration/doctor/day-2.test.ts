import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { copyFile, readFile } from 'node:fs/promises';
import { delimiter, dirname, join } from 'node:path';
import { parse, parseAllDocuments, stringify } from 'yaml';
import { clusters, machines } from '../../../api/external/cluster-api.ts';
import { labels } from '../../../api/names.ts';
import { vsphereClusters } from '../../../api/v1beta2/vsphere-cluster.ts';
import { vsphereDeploymentZones } from '../../../api/v1beta2/vsphere-deployment-zone.ts';
import { vsphereFailureDomains } from '../../../api/v1beta2/vsphere-failure-domain.ts';
import { vsphereMachines } from '../../../api/v1beta2/vsphere-machine.ts';
import { templateFiles } from '../../../hack/generate/templates.ts';
import { coreDefinitions } from '../../../hack/sandbox/cluster-api-release.ts';
import { PROJECT_ROOT } from '../../../hack/sandbox/command.ts';
import {
  type ClusterFixture,
  createCluster,
  createMachine,
  createNamespace,
} from '../../../hack/sandbox/fixtures.ts';
import { waitForCrds } from '../../../hack/sandbox/light-install.ts';
import { run } from '../../../hack/sandbox/processes.ts';
import { crds } from '../../../hack/sandbox/resources.ts';
import { toolPath } from '../../../hack/sandbox/tools.ts';
import { clock } from '../../../pkg/common/clock.ts';
import { diagnose } from '../../../pkg/doctor/diagnose.ts';
import type { DoctorReport } from '../../../pkg/doctor/report.ts';
import { secrets } from '../../../pkg/kube/core.ts';
import { decoded, useWorld } from '../controllers/world.ts';
import { flags, statuses, summary } from './support.ts';

describe('doctor, on day 2', function () {
  // A long Lease stays fresh on a busy machine, and when a test moves the clock.
  const world = useWorld(this, {
    manager: { flags: ['--leader-elect=true', '--leader-elect-lease-duration=2h'] },
  });
  const examine = (namespace?: string) =>
    diagnose([], { ...flags, kubeconfig: world.controlPlane.kubeconfigPath, namespace });
  const joined = (name: { name: string }) =>
    world.client.patchStatus(machines, name, { status: { nodeRef: { name: name.name } } });
  const messageOf = ({ findings }: DoctorReport, name: string) =>
    findings.find(({ check, object }) => check === 'status' && object?.name === name)!.message;

  async function examineLater(namespace: string) {
    const { epochMs } = clock;
    clock.epochMs = () => epochMs() + 31 * 60_000;
    return examine(namespace).finally(() => (clock.epochMs = epochMs));
  }

  it('passes no check about nothing', async () => {
    const passed = ({ checks }: DoctorReport) =>
      checks.filter(({ status }) => status === 'passed').map(({ name }) => name);
    const [typo, empty] = await Promise.all([examine('prodd'), examine('default')]);
    assert.deepEqual([typo.ok, summary(typo)], [false, ['failure NamespaceNotFound']]);
    assert.deepEqual([passed(empty), summary(empty)], [['manager'], ['warning NotExamined']]);

    const cluster = await createCluster(world);
    await joined(await world.provision(cluster));
    assert.deepEqual(passed(await examine(cluster.namespace)), [
      'admission',
      'connection',
      'manager',
      'status',
      'vms',
      'privileges',
      'guestinfo',
      'orphans',
      'return',
    ]);
  });

  describe('with machines in trouble', () => {
    let cluster: ClusterFixture;
    const named = (name: string) => ({ namespace: cluster.namespace, name });
    const zone = { name: 'east' };

    before(async () => {
      const { client, simulator } = world;
      const { datacenter, cluster: computeCluster } = simulator.inventory;
      cluster = await createCluster(world);
      await client.create(vsphereFailureDomains, {
        metadata: zone,
        spec: {
          region: { name: 'north', tagCategory: 'region', type: 'Datacenter' },
          zone: { name: 'east', tagCategory: 'zone', type: 'ComputeCluster' },
          topology: { datacenter, computeCluster },
        },
      });
      await client.create(vsphereDeploymentZones, {
        metadata: zone,
        spec: { server: simulator.server, failureDomain: 'east', createMissing: { tags: true } },
      });
      await Promise.all(
        ['well', 'gone', 'held'].map(async (name) =>
          joined(
            await world.provision(cluster, { name, failureDomain: name === 'well' ? 'east' : undefined }),
          ),
        ),
      );
      await world.reports(
        await createMachine(world, cluster, { name: 'waiting', bootstrap: false }),
        'WaitingForBootstrapData',
      );
    });

    it('only notes a machine that is being built, and fails once it has waited too long', async () => {
      const early = await examine(cluster.namespace);
      assert.deepEqual(
        [early.ok, summary(early, 'status', 'vms')],
        [true, ['note WaitingForBootstrapData waiting']],
      );
      const late = await examineLater(cluster.namespace);
      assert.deepEqual(
        [late.ok, summary(late, 'status', 'vms')],
        [false, ['failure WaitingForBootstrapData waiting']],
      );
    });

    it('fails on a VM that is gone, and on a machine and a zone that are stuck deleting', async () => {
      const { client, simulator } = world;
      await simulator.destroy('gone');
      await simulator.attachVolume('held');
      await simulator.takeSnapshot('held', 'backup');
      await client.delete(vsphereMachines, named('held'));
      await client.delete(vsphereDeploymentZones, zone);
      await world.reports(named('gone'), 'NotFoundByBIOSUUID');
      await world.reports(named('held'), 'SnapshotHoldsVolume');
      await world.reports(zone, 'Deleting', 'Ready', vsphereDeploymentZones);
      const report = await examine(cluster.namespace);
      assert.deepEqual(summary(report, 'manager', 'status', 'vms'), [
        'failure Deleting east',
        'failure NotFoundByBIOSUUID gone',
        'failure SnapshotHoldsVolume held',
        'note WaitingForBootstrapData waiting',
      ]);
      assert.match(messageOf(report, 'east'), /\/well\. That will not end by itself: give the machines/);
      assert.match(messageOf(report, 'held'), /^the deletion is held: .*snapshot/);
    });

    it('asks vCenter, and trusts no status, while the cluster is paused or the manager is stopped', async () => {
      const held = [
        'failure Deleting east',
        'failure Deleting held',
        'failure NotFoundByBIOSUUID gone',
        'failure NotFoundByBIOSUUID well',
      ];
      await world.client.patch(clusters, cluster, { spec: { paused: true } });
      await world.reports(named('well'), 'Paused', 'Paused');
      await world.simulator.destroy('well');
      const paused = await examine(cluster.namespace);
      assert.deepEqual(summary(paused, 'manager', 'status', 'vms'), [
        ...held,
        `warning Paused ${cluster.name} spec.paused`,
      ]);
      assert.match(messageOf(paused, 'held'), /its Cluster is paused/);

      await world.manager.stop();
      await world.client.patch(clusters, cluster, { spec: { paused: false } });
      const stopped = await examine(cluster.namespace);
      assert.deepEqual(
        summary(stopped, 'manager', 'status', 'vms'),
        [...held, 'failure ManagerNotRunning capv-controller-manager'].sort(),
      );
      assert.match(messageOf(stopped, 'held'), /no manager runs/);
      await world.manager.start();
    });
  });

  it('makes about as many calls to vCenter for 40 clusters as for one', async () => {
    const { simulator } = world;
    const namespace = await createNamespace(world);
    async function callsAfterAdding(count: number) {
      const added = Array.from({ length: count }, async (_, index) => {
        const cluster = await createCluster(world, { namespace });
        await createMachine(world, cluster, { bootstrap: false });
        if (index % 4 === 0) await world.provision(cluster);
      });
      await Promise.all(added);
      await world.manager.stop();
      await simulator.resetStats();
      const { checks } = await examine(namespace);
      const { total, calls } = await simulator.stats();
      await world.manager.start();
      const examined = ['inventory', 'vms'].map(
        (wanted) => checks.find(({ name }) => name === wanted)!.examined,
      );
      return { examined, calls, total: total - (calls['WaitForUpdatesEx'] ?? 0) };
    }
    const [one, forty] = [await callsAfterAdding(1), await callsAfterAdding(39)];
    assert.deepEqual(forty.examined, [40, 11]);
    // Timing decides how reads are gathered into calls, but a call for each cluster or VM would exceed this.
    assert.ok(forty.total < one.total + 10, JSON.stringify({ one, forty }));
  });

  describe('after a rotation', () => {
    const password = String.raw` n3w "pass' \1 $& #; ü`;
    let cluster: ClusterFixture;
    let variables: Record<string, string>;

    const apply = (objects: object[]) =>
      world.kubectl(
        ['apply', '--filename=-'],
        JSON.stringify({ apiVersion: 'v1', kind: 'List', items: objects }),
      );
    const documentsIn = (text: string): any[] =>
      parseAllDocuments(text)
        .map((document) => document.toJS())
        .filter(Boolean);

    /** Does what the ClusterResourceSets do. The management cluster plays the workload cluster too. */
    async function applySets() {
      const { items } = JSON.parse(
        await world.kubectl([
          'get',
          'configmap,secret',
          `--namespace=${cluster.namespace}`,
          `--selector=${labels.clusterName}`,
          '--output=json',
        ]),
      );
      const texts = items
        .filter(({ metadata }: any) => /-(csi|cloud-provider)$/.test(metadata.name))
        .flatMap(({ kind, data }: any) =>
          Object.values<string>(data).map(kind === 'Secret' ? decoded : String),
        );
      await apply(
        texts.flatMap(documentsIn).filter(({ kind }: any) => /^(Namespace|Secret|ConfigMap)$/.test(kind)),
      );
    }

    async function follow(heading: string) {
      const guide = await readFile(join(PROJECT_ROOT, 'docs/guide/rotation.md'), 'utf8');
      const [, commands] = new RegExp(`^## ${heading}$[^]*?^\`\`\`sh$([^]*?)^\`\`\``, 'm').exec(guide)!;
      await run({
        command: '/bin/sh',
        args: ['-ec', commands!],
        cwd: world.directory,
        env: {
          ...variables,
          PATH: `${dirname(await toolPath('kubectl'))}${delimiter}${process.env['PATH']}`,
          KUBECONFIG: join(world.directory, 'demo.kubeconfig'),
          KUBECACHEDIR: join(world.directory, 'kubectl-cache'),
        },
      });
    }

    async function stale() {
      await world.simulator.resetStats();
      const report = await examine(cluster.namespace);
      assert.equal((await world.simulator.stats()).failedLogins, 0);
      for (const secret of [world.simulator.password, 'n3w'])
        assert.ok(!JSON.stringify(report).includes(secret));
      const lines = summary(report, 'connection', 'credentials');
      assert.equal(statuses(report)['credentials'] === 'passed', lines.length === 0);
      return lines;
    }

    const inWorkload = [
      'failure StalePassword demo Secret kube-system/cloud-provider-vsphere-credentials in the workload cluster',
      'failure StalePassword demo Secret vmware-system-csi/vsphere-csi-environment in the workload cluster',
      'failure StaleThumbprint demo ConfigMap kube-system/cloud-config in the workload cluster',
      'failure StaleThumbprint demo Secret vmware-system-csi/vsphere-config-secret in the workload cluster',
    ];

    before(async function () {
      if (spawnSync('jq', ['--version']).error && !process.env.CI) {
        console.log('      Skipped: the guide needs jq');
        this.skip();
      }
      const { client, simulator, controlPlane } = world;
      const { metadata, spec } = (await coreDefinitions()).find((each) =>
        each.metadata.name.startsWith('clusterresourcesets.'),
      )!;
      const versions = spec.versions.filter(({ storage }) => storage);
      await client.create(crds, { metadata, spec: { ...spec, conversion: undefined, versions } });
      await waitForCrds(client);
      cluster = await createCluster(world, { name: 'demo', namespace: 'default' });
      await world.provision(cluster);
      await world.manager.stop();
      // With the manager stopped, every failed login is the doctor's.
      await world.kubectl([
        'delete',
        'validatingwebhookconfigurations,mutatingwebhookconfigurations',
        '--all',
      ]);
      await client.patch(clusters, cluster, { metadata: { labels: { [labels.clusterName]: 'demo' } } });
      await copyFile(controlPlane.kubeconfigPath, join(world.directory, 'demo.kubeconfig'));
      const value = (await readFile(controlPlane.kubeconfigPath)).toString('base64');
      await client.create(secrets, {
        metadata: { namespace: 'default', name: 'demo-kubeconfig' },
        data: { value },
      });
      variables = {
        CLUSTER_NAME: 'demo',
        NAMESPACE: 'default',
        VSPHERE_SERVER: simulator.server,
        VSPHERE_USERNAME: simulator.username,
        VSPHERE_PASSWORD: simulator.password,
        VSPHERE_TLS_THUMBPRINT: simulator.thumbprint,
      };
      const manifest = templateFiles()['cluster-template.yaml']!.replaceAll(
        /\$\{(\w+)(?::=([^}]*)|\^\^)?\}/g,
        (_, name, fallback) => variables[name] ?? fallback ?? 'demo',
      );
      await apply(
        documentsIn(manifest).filter(({ metadata }) => /-(csi|cloud-provider)$/.test(metadata.name)),
      );
      await applySets();
    });

    it('finds each copy that is left behind, without trying one', async () => {
      assert.deepEqual(await stale(), []);
      await world.simulator.setPassword(password);
      const { thumbprint } = await world.simulator.swapCertificate();
      Object.assign(variables, {
        VSPHERE_PASSWORD: password,
        VSPHERE_TLS_THUMBPRINT: thumbprint.toLowerCase(),
      });
      await world.client.patch(secrets, cluster, {
        data: { password: Buffer.from(password).toString('base64') },
      });
      await world.client.patch(vsphereClusters, cluster, { spec: { thumbprint } });
      assert.deepEqual(
        await stale(),
        [
          ...inWorkload,
          'failure StalePassword demo-cloud-provider data[credentials.yaml]',
          'failure StalePassword demo-csi data[configuration.yaml]',
          'failure StaleThumbprint demo-cloud-provider data[cloud-provider.yaml]',
          'failure StaleThumbprint demo-csi data[configuration.yaml]',
          'warning StalePassword',
        ].sort(),
      );
    });

    it("passes once the guide's steps are done, and asks for the CSI controller's restart until then", async () => {
      for (const heading of ['Password', "The manager's own account", 'Certificate']) await follow(heading);
      assert.deepEqual(await stale(), inWorkload);
      await applySets();

      const pod = ['--namespace=vmware-system-csi', 'pod/controller'];
      const container = { name: 'vsphere-csi-controller', image: 'none' };
      const metadata = {
        namespace: 'vmware-system-csi',
        name: 'controller',
        labels: { app: container.name },
      };
      await apply([
        { apiVersion: 'v1', kind: 'ServiceAccount', metadata: { ...metadata, name: 'default' } },
        { apiVersion: 'v1', kind: 'Pod', metadata, spec: { containers: [container] } },
      ]);
      const startedAt = (time: Date) => {
        const status = { containerStatuses: [{ ...container, state: { running: { startedAt: time } } }] };
        return world.kubectl([
          'patch',
          ...pod,
          '--subresource=status',
          '--type=merge',
          `--patch=${JSON.stringify({ status })}`,
        ]);
      };
      await startedAt(new Date(cluster.cluster.metadata.creationTimestamp!));
      assert.deepEqual(await stale(), ['warning CSIRestartDue demo']);
      await startedAt(new Date());
      assert.deepEqual(await stale(), []);
    });

    it("does the same for the copies in Go CAPV's form, which are applied only once", async () => {
      const { server, username, thumbprint } = world.simulator;
      const host = server.replace(/:\d+$/, '');
      const secret = (namespace: string, name: string, stringData: object) => ({
        apiVersion: 'v1',
        kind: 'Secret',
        metadata: { namespace, name },
        stringData,
      });
      const copies = [
        secret('kube-system', 'cloud-provider-vsphere-credentials', {
          [`${host}.username`]: username,
          [`${host}.password`]: 'old',
        }),
        secret('vmware-system-csi', 'vsphere-config-secret', {
          'csi-vsphere.conf': `[Global]\nthumbprint = "${thumbprint.replace(/^../, (byte) => (byte === '00' ? '01' : '00'))}"\n[VirtualCenter "${host}"]\nuser = "${username}"\npassword = "old"\n`,
        }),
      ];
      await world.kubectl(['delete', 'clusterresourcesets', '--all']);
      await world.kubectl(['delete', '--namespace=vmware-system-csi', 'secrets', '--all']);
      await world.kubectl(['delete', '--namespace=kube-system', 'secret/cloud-provider-vsphere-credentials']);
      await apply([
        ...copies,
        secret('default', 'once', { data: stringify(copies[0]) }),
        parse(`{apiVersion: addons.cluster.x-k8s.io/v1beta2, kind: ClusterResourceSet, metadata: {name: once},
          spec: {clusterSelector: {matchLabels: {${labels.clusterName}: demo}}, resources: [{kind: Secret, name: once}]}}`),
      ]);
      const inSet = 'warning StalePassword once data[data]';
      assert.deepEqual(await stale(), [
        inWorkload[0],
        inWorkload[3]!.replace('Thumbprint', 'Password'),
        inWorkload[3],
        inSet,
      ]);
      await follow("Clusters from Go CAPV's templates");
      assert.deepEqual(await stale(), [inSet]);
    });

    it('stops trying the old passwords of an account before it could be locked', async () => {
      const spec = { thumbprint: variables['VSPHERE_TLS_THUMBPRINT'] };
      const { namespace } = await createCluster(world, { spec, credentials: { password: 'old' } });
      for (const index of [1, 2, 3, 4, 5, 5])
        await createCluster(world, { namespace, spec, credentials: { password: `old-${index}` } });
      await world.simulator.resetStats();
      assert.equal(summary(await examine(namespace), 'connection').length, 7);
      assert.equal((await world.simulator.stats()).failedLogins, 2);
    });
  });
});
