import assert from 'node:assert/strict';
import { existsSync, readFileSync } from 'node:fs';
import { parseAllDocuments } from 'yaml';
import { startCertManager } from '../../hack/sandbox/nodes/cert-manager.ts';
import { POOLS, ROUTER } from '../../hack/sandbox/nodes/network.ts';
import { clusterApiImages, OUR_IMAGE_VARIABLE } from '../../hack/sandbox/nodes/disk.ts';
import { type NodeSandbox, type RealCluster, startNodeSandbox } from '../../hack/sandbox/nodes/sandbox.ts';
import { askWeb, deployWeb } from '../../hack/sandbox/nodes/web.ts';
import { startAddressPool } from '../../hack/sandbox/openshift/address-pool.ts';
import { run, waitFor } from '../../hack/sandbox/processes.ts';
import { nodes } from '../../hack/sandbox/resources.ts';
import { deleteWorkload, isControlPlane, type Managed, settle } from '../../hack/sandbox/settle.ts';
import { createZone } from '../../hack/sandbox/zones.ts';
import { scaleWorkers, skipAfterFailure } from '../e2e/support.ts';

const ONE_EACH = { controlPlanes: 1, workers: 1 };
const NO_WORKER = { controlPlanes: 1, workers: 0 };
const ZONE_LABELS = { CPI_REGION_CATEGORY: 'k8s-region', CPI_ZONE_CATEGORY: 'k8s-zone' };
const HOST_SETTINGS = [
  'kernel/panic',
  'kernel/panic_on_oops',
  'kernel/pid_max',
  'kernel/keys/root_maxkeys',
  'vm/overcommit_memory',
  // A host has this one only once the module is loaded.
  'net/netfilter/nf_conntrack_max',
].filter((name) => existsSync(`/proc/sys/${name}`));

const hostSettings = () => HOST_SETTINGS.map((name) => readFileSync(`/proc/sys/${name}`, 'utf8'));
const eventually = <T>(what: string, probe: () => T) => waitFor(what, probe, 6 * 60_000, 2000);

describe('real nodes', function () {
  this.timeout(15 * 60_000);

  let sandbox: NodeSandbox;
  let cluster: RealCluster;
  let controlPlane: string;
  let worker: string;
  let settings: string[];

  before(async () => {
    settings = hostSettings();
    sandbox = await startNodeSandbox({}, [...(await clusterApiImages()), process.env[OUR_IMAGE_VARIABLE]!]);
    await createZone(sandbox, 'north', { spec: { server: ROUTER } });
  });
  after(() => sandbox?.stop());

  async function comeUp(managed: Managed, expected: Parameters<typeof settle>[1] = ONE_EACH) {
    const machines = await settle(managed, expected);
    controlPlane = machines.find(isControlPlane)!.metadata.name;
    worker = machines.find((each) => !isControlPlane(each))?.metadata.name ?? '';
    return machines;
  }

  /** The guest, the cloud provider and vCenter each have their own idea of a node. */
  async function assertAgreed(name: string, adapters: RegExp[]) {
    const vm = (await sandbox.simulator.vm(name))!;
    const links: any[] = JSON.parse(await sandbox.nodes.exec(name, 'ip', '-json', 'address'));
    const addresses = vm.nics.map(({ mac }) =>
      links
        .find(({ address }) => address === mac)
        .addr_info.filter(({ family }: any) => family === 'inet')
        .map(({ local }: any) => local)
        .join(),
    );
    assert.equal(addresses.length, adapters.length);
    for (const [index, pattern] of adapters.entries()) assert.match(addresses[index], pattern);
    assert.deepEqual(
      addresses,
      vm.addresses.filter((address) => !address.includes(':')),
    );

    const { metadata, spec, status }: any = await cluster.client.get(nodes, { name });
    assert.equal(spec.providerID, `vsphere://${vm.biosUuid}`);
    assert.equal(status.addresses.find(({ type }: any) => type === 'InternalIP').address, addresses[0]);
    assert.equal(metadata.labels['topology.kubernetes.io/region'], 'region');
    assert.equal(metadata.labels['topology.kubernetes.io/zone'], 'north');
  }

  async function callsOn(vm: string) {
    const { mutations } = await sandbox.simulator.stats();
    return mutations.filter(({ target }) => target === vm).map(({ method }) => method);
  }

  describe('on pool addresses', () => {
    let pools: ReturnType<typeof startAddressPool>[];
    before(() => {
      pools = POOLS.map((pool) => startAddressPool(sandbox.client, undefined, pool));
    });
    after(() => Promise.all(pools.map((pool) => pool.stop())));
    beforeEach(skipAfterFailure);

    function withSecondAdapter(manifest: string) {
      const documents = parseAllDocuments(manifest);
      for (const document of documents.filter((each) => each.get('kind') === 'VSphereMachineTemplate')) {
        document.addIn(['spec', 'template', 'spec', 'network', 'devices'], {
          networkName: sandbox.simulator.inventory.portGroup,
          addressesFromPools: [
            { apiGroup: 'ipam.cluster.x-k8s.io', kind: 'InClusterIPPool', name: POOLS[1].name },
          ],
        });
      }
      return documents.map((document) => JSON.stringify(document)).join('\n');
    }

    it('form a cluster with two adapters each, provider IDs and zone labels', async () => {
      cluster = await sandbox.createCluster(
        'pool',
        { ...ONE_EACH, flavour: 'node-ipam', edit: withSecondAdapter },
        { ...ZONE_LABELS, NODE_IPAM_POOL_NAME: POOLS[0].name, NAMESERVER: POOLS[0].gateway },
      );
      await comeUp(cluster.managed);
      for (const name of [controlPlane, worker]) {
        await assertAgreed(name, [/^192\.0\.2\.\d+$/, /^198\.51\.100\.\d+$/]);
        assert.match(
          await sandbox.nodes.exec(name, 'ip', 'route', 'show', 'default'),
          /^default via 192\.0\.2\.1 [^\n]*\n$/,
        );
      }
    });

    it('come back from a power cut after their bootstrap data was blanked', async () => {
      const { simulator } = sandbox;
      const userData = (settings: Record<string, string>) => atob(settings['guestinfo.userdata'] ?? '');
      assert.match(userData(await simulator.firstBoot(controlPlane)), /PRIVATE KEY/);
      await eventually(
        'the blanking',
        async () => !userData((await simulator.vm(controlPlane))!.extraConfig).includes('PRIVATE KEY'),
      );
      const fingerprint = () =>
        sandbox.nodes.exec(controlPlane, 'sha256sum', '/etc/kubernetes/admin.conf', '/etc/hostname');
      const before = await fingerprint();
      const { id } = (await simulator.vm(controlPlane))!.guest!;

      await simulator.powerOff(controlPlane);

      await eventually('the next boot', () =>
        sandbox.nodes.running().some((vm) => vm.name === controlPlane && vm.guest!.id > id),
      );
      await eventually('the API server', () =>
        cluster.kubectl(['get', '--raw=/readyz', '--request-timeout=5s']),
      );
      await deployWeb(cluster);
      assert.equal(await askWeb(sandbox, cluster, controlPlane), worker);
      await comeUp(cluster.managed);
      await assertAgreed(controlPlane, [/^192\.0\.2\./, /^198\.51\.100\./]);
      assert.equal(await fingerprint(), before);
      assert.match(await sandbox.nodes.exec(controlPlane, 'cloud-init', 'status', '--wait'), /status: done/);
    });

    it('end when their cluster is deleted', async () => {
      const containers = () => run({ command: 'runc', args: ['list', '--quiet'] });
      assert.notEqual(await containers(), '');
      await deleteWorkload(cluster.managed);
      await eventually('the nodes to end', async () => (await containers()) === '');
    });
  });

  describe('on DHCP', () => {
    let selfManaged: Managed;
    beforeEach(skipAfterFailure);

    it('form a cluster with provider IDs and zone labels, and run a pod behind a Service', async () => {
      cluster = await sandbox.createCluster(
        'dhcp',
        { ...ONE_EACH, flavour: 'external-loadbalancer' },
        ZONE_LABELS,
      );
      await comeUp(cluster.managed);
      for (const name of [controlPlane, worker]) await assertAgreed(name, [/^198\.18\.\d+\.\d+$/]);
      await deployWeb(cluster);
      assert.equal(await askWeb(sandbox, cluster, controlPlane), worker);
    });

    it('keep their stacked etcd through the replacement of the control plane machine', async () => {
      const old = (await comeUp(cluster.managed)).filter(isControlPlane);
      const kcp = ['kubeadmcontrolplane/dhcp', '--namespace=dhcp'];
      const rollout = { spec: { rollout: { after: new Date().toISOString() } } };
      await sandbox.kubectl(['patch', ...kcp, '--type=merge', `--patch=${JSON.stringify(rollout)}`]);

      await comeUp(cluster.managed, { ...ONE_EACH, without: old });

      await sandbox.kubectl(['wait', ...kcp, '--for=condition=EtcdClusterHealthy', '--timeout=3m']);
      assert.equal(await sandbox.simulator.vm(old[0].metadata.name), undefined);
      assert.equal(await askWeb(sandbox, cluster, controlPlane), worker);
    });

    it('are drained before they are shut down, and shut down before they are destroyed', async () => {
      const leaving = worker;
      await cluster.kubectl([
        'create',
        'poddisruptionbudget',
        'web',
        '--selector=app=web',
        '--min-available=1',
      ]);
      await sandbox.simulator.resetStats();

      await scaleWorkers(cluster.managed, 0);
      await eventually('the budget to hold the drain', async () =>
        (await sandbox.kubectl(['get', 'machine', leaving, '--namespace=dhcp', '--output=yaml'])).includes(
          'disruption budget',
        ),
      );
      assert.equal(await askWeb(sandbox, cluster, controlPlane), leaving);
      assert.deepEqual(await callsOn(leaving), []);

      await cluster.kubectl(['delete', 'poddisruptionbudget', 'web']);
      await comeUp(cluster.managed, NO_WORKER);
      assert.deepEqual(await callsOn(leaving), ['ShutdownGuest', 'Destroy_Task']);
      assert.ok(sandbox.nodes.shutDown.includes(leaving));
    });

    it('run Cluster API and our image, and take over their own cluster', async () => {
      const { clusterctl, simulator } = sandbox;
      const certManager = await startCertManager(cluster.client);
      await clusterctl
        .init([`--kubeconfig=${cluster.kubeconfigPath}`, '--wait-providers'])
        .finally(() => certManager.stop());
      const vms = await simulator.vms();
      await simulator.resetStats();

      await clusterctl.run(['move', '--namespace=dhcp', `--to-kubeconfig=${cluster.kubeconfigPath}`]);
      await sandbox.manager.stop();

      const logs = ['logs', '--namespace=capv-system', 'deployment/capv-controller-manager'];
      let log = '';
      selfManaged = {
        ...cluster.managed,
        client: cluster.client,
        kubectl: cluster.kubectl,
        manager: { log: () => log },
      };
      await comeUp(selfManaged, NO_WORKER);
      log = await cluster.kubectl(logs);
      assert.match(log, /"level":"info","message":"starting"/);
      assert.doesNotMatch(log, /"level":"error"/);
      assert.equal(
        await sandbox.kubectl(['get', 'clusters,vspherevms', '--namespace=dhcp', '--output=name']),
        '',
      );
      assert.deepEqual((await simulator.stats()).mutations, []);
      assert.deepEqual(await simulator.vms(), vms);
    });

    it('add a worker to their own cluster, and remove it', async () => {
      await scaleWorkers(selfManaged, 1);
      await comeUp(selfManaged);
      const added = worker;
      assert.equal(await askWeb(sandbox, cluster, controlPlane), added);

      await scaleWorkers(selfManaged, 0);
      await comeUp(selfManaged, NO_WORKER);
      assert.equal(await sandbox.simulator.vm(added), undefined);
      assert.ok(sandbox.nodes.shutDown.includes(added));
    });

    it("have changed none of the host's settings that a kubelet or kube-proxy would", () => {
      assert.deepEqual(hostSettings(), settings);
    });
  });
});
