import assert from 'node:assert/strict';
import { machines } from '../../api/external/cluster-api.ts';
import { ipAddressClaims, ipAddresses } from '../../api/external/ipam.ts';
import { CLUSTER_API_PROVIDERS, clusterApiRelease } from '../../hack/sandbox/cluster-api-release.ts';
import { restoreConversionServices } from '../../hack/sandbox/deployment.ts';
import {
  standInForCertManager,
  startClusterApiManager,
  startControllerManager,
} from '../../hack/sandbox/full-install.ts';
import { waitForCrds } from '../../hack/sandbox/light-install.ts';
import { addressesFromPools } from '../../hack/sandbox/openshift/address-pool.ts';
import { createWorkerSet, runningMachines } from '../../hack/sandbox/openshift/fixtures.ts';
import { type OpenShift, startOpenShift } from '../../hack/sandbox/openshift/openshift.ts';
import {
  applyManifests,
  startStockOpenShift,
  type StockOpenShift,
} from '../../hack/sandbox/openshift/stock.ts';
import { type RunningProcess, waitFor } from '../../hack/sandbox/processes.ts';
import { crds, deployments, pods, webhookConfigurations } from '../../hack/sandbox/resources.ts';
import { type Sandbox, startSandbox } from '../../hack/sandbox/sandbox.ts';
import { definitionNameOf } from '../../pkg/kube/client/definitions.ts';
import { namespaces } from '../../pkg/kube/core.ts';
import { mapiNamespace as namespace } from '../../pkg/openshift/machine-api.ts';
import { type RepairClient, repairIpam } from '../../pkg/openshift/repair-ipam/repair.ts';
import { runCommand } from '../integration/doctor/support.ts';
import { skipAfterFailure } from './support.ts';

const [core] = CLUSTER_API_PROVIDERS;
const kinds = [ipAddressClaims, ipAddresses].map((kind): any => ({
  ...kind,
  version: 'v1beta1',
  otherVersions: [],
}));
const crdNames = kinds.map(definitionNameOf);

describe('an OpenShift cluster on which clusterctl init has run', function () {
  this.timeout(300_000);
  beforeEach(skipAfterFailure);
  let sandbox: Sandbox;
  let openshift: OpenShift;
  let coreManager: RunningProcess;
  let startCore: () => Promise<RunningProcess>;
  let restartControllerManager: () => Promise<unknown>;
  let original: unknown;

  before(async () => {
    const { version } = await clusterApiRelease();
    sandbox = await startSandbox({
      async install({ workspace, controlPlane, simulator, clusterctl }) {
        openshift = await startOpenShift({ controlPlane, simulator });
        workspace.onClose(() => openshift.stop());
        await createWorkerSet(openshift, 'static', { staticAddresses: true });
        await runningMachines(openshift, 1);

        await standInForCertManager(controlPlane.client);
        await clusterctl.run(['init', `--core=cluster-api:${version}`, '--bootstrap=-', '--control-plane=-']);
        startCore = () => startClusterApiManager(workspace, controlPlane, core);
        await applyManifests(controlPlane, []);
        await waitForCrds(controlPlane.client);
        const controllerManager = await startControllerManager(workspace, controlPlane);
        restartControllerManager = () =>
          controllerManager.kill().then(() => startControllerManager(workspace, controlPlane));
        coreManager = await startCore();
      },
    });
    await waitFor('core to have stored everything as v1beta2', async () =>
      (await storedVersions()).every((stored) => stored === 'v1beta2'),
    );
    await claimAsV1beta2();
    original = await contents();
  });
  after(() => sandbox?.stop());

  const command = (...args: string[]) =>
    runCommand([...args, '--kubeconfig', sandbox.controlPlane.kubeconfigPath]);
  const migrate = (...args: string[]) =>
    command('migrate', ...args, '--thumbprint', sandbox.simulator.thumbprint);
  const crdVersions = () =>
    Promise.all(
      crdNames.map(async (name) => (await sandbox.client.get(crds, { name }))!.metadata.resourceVersion),
    );
  const storedVersions = () =>
    Promise.all(
      crdNames.map(async (name) =>
        ((await sandbox.client.get(crds, { name })) as any).status.storedVersions.join(),
      ),
    );

  /** As an IPAM provider of today binds one. */
  async function claimAsV1beta2() {
    const { client } = sandbox;
    const [claims, addresses] = kinds.map((kind) => ({ ...kind, version: 'v1beta2' }));
    const metadata = { namespace, name: 'newer' };
    const poolRef = { ...addressesFromPools[0], name: 'other' };
    const {
      apiVersion,
      kind,
      metadata: made,
    } = await client.create<any>(claims, { metadata, spec: { poolRef } });
    await client.create<any>(addresses, {
      metadata: {
        ...metadata,
        ownerReferences: [{ apiVersion, kind, name: made.name, uid: made.uid, controller: true }],
      },
      spec: { address: '198.51.100.9', prefix: 24, poolRef, claimRef: { name: made.name } },
    });
    const ready = {
      type: 'Ready',
      status: 'True',
      reason: 'Bound',
      message: '',
      lastTransitionTime: '2026-01-01T00:00:00Z',
    };
    await client.patchStatus(claims, metadata, {
      status: { addressRef: { name: made.name }, conditions: [ready] },
    });
  }

  async function contents() {
    const lists = await Promise.all(kinds.map((kind) => sandbox.client.list<any>(kind)));
    return lists
      .flatMap(({ items }) => items)
      .map(({ metadata: { name, uid, finalizers, ownerReferences }, spec, status }) => {
        const owners = ownerReferences?.map(({ apiVersion: _version, ...owner }: any) => owner);
        return { name, uid, finalizers, owners, spec, status };
      });
  }

  async function diagnosis() {
    const [doctor, plan] = await Promise.all([
      command('doctor', '-o', 'json'),
      migrate('plan', '-o', 'json'),
    ]);
    return {
      doctor: JSON.parse(doctor.stdout)
        .findings.filter(({ check }: any) => check === 'openshift')
        .map(({ severity, reason }: any) => `${severity} ${reason}`),
      plan: JSON.parse(plan.stdout).blockers.map(({ object, reason }: any) => `${reason} ${object}`),
    };
  }

  it('cannot be restored by its operator, and doctor and migrate plan say so', async () => {
    const operator = openshift.clusterVersionOperator;
    await assert.rejects(operator.restore(), /storedVersions.*v1beta2/);
    await assert.rejects(operator.assertCrdsUnchanged(), /ipaddressclaims/);
    assert.deepEqual(await diagnosis(), {
      doctor: [
        'failure IPAMCRDOverwritten',
        'failure IPAMCRDOverwritten',
        'warning CoreInstalledByClusterctl',
      ],
      plan: crdNames.map((name) => `IPAMCRDOverwritten customresourcedefinitions/${name}`),
    });
  });

  it("is left as it is by a repair while core's webhook is down", async () => {
    await coreManager.kill();
    const earlier = await crdVersions();
    const { code, stderr } = await command('repair-ipam');
    assert.equal(code, 1);
    assert.match(stderr, /see that it is running, and run this again/);
    assert.deepEqual(await crdVersions(), earlier);
    coreManager = await startCore();
  });

  it('loses nothing when a repair is cut off', async () => {
    const { client } = sandbox;
    // Just before the first CRD forgets that it has stored v1beta2.
    const failing: RepairClient = {
      get: client.get.bind(client),
      list: client.list.bind(client),
      watch: client.watch.bind(client),
      patch: client.patch.bind(client),
      patchStatus: () => Promise.reject(new Error('cut off')),
    };
    await assert.rejects(repairIpam(failing, { onStep() {}, settleMs: 0 }), /cut off/);
    assert.deepEqual(await storedVersions(), ['v1beta2,v1beta1', 'v1beta2,v1beta1']);
    assert.deepEqual(await contents(), original);
  });

  it('is repaired with every claim and address kept, and then restored by its operator', async () => {
    // As after new components with another certificate, which the IPAM CRDs do not get.
    const stale = {
      spec: { conversion: { webhook: { clientConfig: { url: 'https://127.0.0.1:1/convert' } } } },
    };
    await sandbox.client.patch(crds, { name: crdNames[1]! }, stale);

    const { code, stdout, stderr } = await command('repair-ipam');
    assert.equal(code, 0, stderr);
    assert.match(stdout, /^Repaired ipaddressclaims/);
    await openshift.clusterVersionOperator.restore();
    await coreManager.kill();
    assert.deepEqual(await contents(), original);
    for (const kind of kinds)
      for (const { metadata } of (await sandbox.client.list(kind)).items)
        assert.doesNotMatch(JSON.stringify(metadata), /ipam.cluster.x-k8s.io\/v1beta2/);
    assert.match((await command('repair-ipam')).stdout, /^The IPAM CRDs need no repair/);
  });

  it('gets core components that leave the CRDs alone', async () => {
    const { client, clusterctl, controlPlane, kubectl } = sandbox;
    const repaired = await crdVersions();
    await restoreConversionServices(client, core.label, 'capi');
    await clusterctl.run(['delete', '--core', 'cluster-api']);
    const flags = ['--core', (await clusterApiRelease()).componentsPath(core.label)];
    await applyManifests(controlPlane, flags, {}, ['--force-conflicts']);
    // An upgrade needs no force.
    await applyManifests(controlPlane, flags);
    await restartControllerManager();
    coreManager = await startCore();

    assert.deepEqual(await diagnosis(), { doctor: [], plan: [] });
    const { version } = await clusterApiRelease();
    await assert.rejects(
      clusterctl.run(['upgrade', 'apply', `--core=cluster-api:${version}`]),
      /must be one core provider, found 0/,
    );
    for (const resource of webhookConfigurations)
      assert.doesNotMatch(JSON.stringify((await client.list(resource)).items), /ipam/);
    const asCore = '--as=system:serviceaccount:capi-system:capi-manager';
    await kubectl(['auth', 'can-i', 'patch', `crd/${definitionNameOf(machines)}`, asCore]);
    await assert.rejects(kubectl(['auth', 'can-i', 'patch', `crd/${crdNames[0]}`, asCore]), /exited with 1/);
    assert.deepEqual([await crdVersions(), await contents()], [repaired, original]);
  });

  it('has managers whose pods the restricted profile admits, with no user of their own', async () => {
    const { client } = sandbox;
    const { items } = await client.list<any>(deployments);
    assert.equal(items.length, 2);
    for (const { metadata, spec } of items) {
      const labels = { 'pod-security.kubernetes.io/enforce': 'restricted' };
      await client.patch(namespaces, { name: metadata.namespace }, { metadata: { labels } });
      const pod = { metadata: { namespace: metadata.namespace, name: 'manager' }, spec: spec.template.spec };
      assert.doesNotMatch(
        JSON.stringify(await client.create(pods, pod, { dryRun: true })),
        /runAsUser|runAsGroup/,
      );
    }
  });

  it('migrates a set with a static address, and collects an address with its claim', async () => {
    const { client } = sandbox;
    const { code, stdout, stderr } = await migrate('apply', '--all');
    assert.equal(code, 0, stdout + stderr);
    const { items } = await client.list(ipAddressClaims);
    assert.deepEqual(
      items.map(({ metadata }) => metadata.ownerReferences?.[0]?.kind),
      [undefined, 'VSphereVM'],
    );

    await client.delete(ipAddressClaims, { namespace, name: 'newer' });
    await waitFor('its address to go', async () => (await client.list(ipAddresses)).items.length === 1);
  });
});

describe('an OpenShift cluster with no IPAM CRDs', function () {
  this.timeout(300_000);
  let cluster: StockOpenShift;
  before(async () => {
    cluster = await startStockOpenShift({
      ipam: false,
      variables: { EXP_RECONCILER_RATE_LIMITING: 'false' },
    });
    await createWorkerSet(cluster, 'dhcp');
    await runningMachines(cluster, 1);
  });
  after(() => cluster?.stop());

  it('migrates a set, passes doctor, and rolls back', async () => {
    const { client, controlPlane, simulator } = cluster;
    const trust = ['--thumbprint', simulator.thumbprint];
    async function succeeds(...args: string[]) {
      const { code, stdout, stderr } = await runCommand([
        ...args,
        '--kubeconfig',
        controlPlane.kubeconfigPath,
      ]);
      assert.equal(code, 0, stdout + stderr);
      return stdout;
    }
    await succeeds('migrate', 'apply', '--all', ...trust);
    assert.equal((await client.list(machines)).items.length, 1);
    assert.match(await succeeds('doctor'), /passed +openshift/);
    await succeeds('migrate', 'rollback', '--all', ...trust);
    assert.deepEqual((await client.list(machines)).items, []);
    for (const name of crdNames) assert.equal(await client.get(crds, { name }), undefined);
    assert.deepEqual(
      cluster.managerRequests().filter(({ code }) => code === 403),
      [],
    );
  });
});
