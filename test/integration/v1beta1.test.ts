import assert from 'node:assert/strict';
import { once } from 'node:events';
import { type AddressInfo, connect, createServer, type Socket } from 'node:net';
import { pipeline } from 'node:stream';
import { convertibleKind, convertibleKinds } from '../../api/conversion/kinds.ts';
import { machines } from '../../api/external/cluster-api.ts';
import type { ObjectName, Resource } from '../../api/objects.ts';
import { isWrite } from '../../hack/sandbox/audit.ts';
import {
  type ClusterFixture,
  createCluster,
  createMachine,
  provideBootstrapData,
} from '../../hack/sandbox/fixtures.ts';
import { answersOk } from '../../hack/sandbox/health.ts';
import { waitFor } from '../../hack/sandbox/processes.ts';
import { crds, webhookConfigurations } from '../../hack/sandbox/resources.ts';
import { type Sandbox, startSandbox } from '../../hack/sandbox/sandbox.ts';
import { leases } from '../../pkg/kube/runtime/lease.ts';
import { store } from './stored-version.ts';

const group = 'infrastructure.cluster.x-k8s.io';
const newer = (kind: string): Resource<any> => convertibleKind(kind).resource;
const older = (kind: string): Resource<any> => ({ ...newer(kind), version: 'v1beta1' });
const kinds = convertibleKinds.map(({ resource }) => resource.kind);
const crdOf = (kind: string) => ({ name: `${newer(kind).plural}.${group}` });
const thumbprint = Array(20).fill('AB').join(':');
const clone = { template: 't', network: { devices: [{ networkName: 'n', dhcp4: true }] } };

describe('v1beta1', function () {
  this.timeout(180_000);
  let sandbox: Sandbox;
  let cluster: ClusterFixture;
  let namespace: string;

  before(async () => {
    sandbox = await startSandbox({ manager: { flags: ['--leader-elect=false'] } });
    cluster = await createCluster(sandbox);
    ({ namespace } = cluster);
  });
  after(async () => {
    try {
      assert.deepEqual(
        sandbox.managerRequests().filter(({ code }) => code === 403),
        [],
      );
    } finally {
      await sandbox?.stop();
    }
  });

  const until = (resource: Resource<any>, name: ObjectName, test: (object: any) => unknown): Promise<any> =>
    waitFor(`${resource.kind} ${name.name}`, async () => {
      const object = await sandbox.client.get(resource, name);
      return object && test(object) && object;
    });
  async function readyz(check = '') {
    const reply = await fetch(`${sandbox.manager.healthUrl}/readyz${check}`);
    return [reply.status, await reply.text()];
  }
  const oldConditions = ({ status }: any) =>
    (status?.conditions ?? []).map(({ type, status: holds, severity, reason }: any) =>
      [type, holds, severity, reason].filter(Boolean).join(' '),
    );

  it('provisions a machine, and reports on it in the old style', async () => {
    // The fixture as it is, but for the version of its VSphereMachine.
    const client: any = {
      create: (resource: Resource<any>, object: any) =>
        sandbox.client.create(resource.group === group ? older(resource.kind) : resource, object),
    };
    const spec: any = { snapshot: '', numCPUs: 0, powerOffMode: 'trySoft', guestSoftPowerOffTimeout: '90s' };
    const machine = await createMachine({ ...sandbox, client }, cluster, { spec, bootstrap: false });
    assert.equal(machine.vsphereMachine.apiVersion, `${group}/v1beta1`);
    await until(older('VSphereMachine'), machine, (object) =>
      oldConditions(object).includes('VMProvisioned False Info WaitingForBootstrapData'),
    );

    await provideBootstrapData(sandbox, machine);
    const ready = await until(older('VSphereMachine'), machine, ({ status }) => status.ready);
    assert.deepEqual(oldConditions(ready), ['Ready True', 'VCenterAvailable True', 'VMProvisioned True']);
    assert.equal(ready.status.v1beta2.conditions[0].reason, 'Ready');
    assert.match(ready.spec.providerID, /^vsphere:\/\//);
    assert.equal(ready.spec.guestSoftPowerOffTimeout, '1m30s');
    const stored = await sandbox.client.get(newer('VSphereMachine'), machine);
    assert.deepEqual(
      [
        stored.spec.guestSoftPowerOffTimeoutSeconds,
        stored.spec.snapshot,
        stored.spec.numCPUs,
        Object.keys(stored.metadata.annotations).filter((key) => !key.startsWith(`vspherevm.${group}/`)),
      ],
      [90, undefined, undefined, []],
    );
    const vm = await sandbox.client.get(older('VSphereVM'), machine);
    assert.deepEqual(vm.spec.bootstrapRef, {
      apiVersion: 'v1',
      kind: 'Secret',
      namespace,
      name: machine.bootstrapSecret,
    });
    assert.match(
      await sandbox.kubectl(['get', `vspheremachines.v1beta1.${group}`, '-n', namespace]),
      / True +Provisioned /,
    );
  });

  it('passes through admission', async () => {
    const create = (spec: object) =>
      sandbox.client.create(older('VSphereMachine'), {
        metadata: { namespace, name: 'admitted' },
        spec: { ...clone, ...spec },
      });
    await assert.rejects(create({ hardwareVersion: 'new' }), /422.*spec\.hardwareVersion/);
    await assert.rejects(create({ guestSoftPowerOffTimeout: 'soon' }), /admitted.*"soon" is not a duration/);
    assert.equal((await create({})).spec.datacenter, '*');
  });

  it("keeps what only v1beta2 has through a client's edits", async () => {
    const { client, kubectl } = sandbox;
    const metadata = { name: 'trusting' };
    await client.create(newer('VSphereClusterIdentity'), { metadata, spec: { secretName: 'a', thumbprint } });
    await until(newer('VSphereClusterIdentity'), metadata, ({ status }) => status);
    const specNow = async () => (await client.get(newer('VSphereClusterIdentity'), metadata)).spec;

    await waitFor('an update without a conflict', async () => {
      const read = await client.get(older('VSphereClusterIdentity'), metadata);
      assert.deepEqual(read.spec, { secretName: 'a' });
      const changed = JSON.stringify({ ...read, spec: { secretName: 'b' } });
      return kubectl(['replace', '--filename=-'], changed).catch((error) =>
        assert.match(error.message, /Conflict/),
      );
    });
    assert.deepEqual(await specNow(), { secretName: 'b', thumbprint });
    await client.patch(older('VSphereClusterIdentity'), metadata, { spec: { secretName: 'c' } });
    assert.deepEqual(await specNow(), { secretName: 'c', thumbprint });
    const applied = {
      apiVersion: `${group}/v1beta1`,
      kind: 'VSphereClusterIdentity',
      metadata,
      spec: { secretName: 'd' },
    };
    await kubectl(['apply', '--server-side', '--force-conflicts', '--filename=-'], JSON.stringify(applied));
    assert.deepEqual(await specNow(), { secretName: 'd', thumbprint });
  });

  it('lets an apply in v1beta2 remove such a field while a v1beta1 client owns another', async () => {
    const kind = 'VSphereClusterIdentity';
    const metadata = { name: 'shared' };
    const apply = (spec: object) =>
      sandbox.kubectl(
        ['apply', '--server-side', '--filename=-'],
        JSON.stringify({ apiVersion: `${group}/v1beta2`, kind, metadata, spec }),
      );
    const specNow = async () => (await sandbox.client.get(newer(kind), metadata)).spec;
    const caBundle = sandbox.controlPlane.authority.cert;
    await apply({ secretName: 'a', thumbprint });
    await sandbox.client.patch(older(kind), metadata, { metadata: { labels: { a: 'b' } } });
    for (const spec of [
      { secretName: 'b', thumbprint },
      { secretName: 'b', caBundle },
      { secretName: 'b' },
    ]) {
      await apply(spec);
      assert.deepEqual(await specNow(), spec);
    }
  });

  it('lets a frozen template take a label, and nothing else', async () => {
    const metadata = { namespace, name: 'frozen' };
    const spec = { template: { spec: { ...clone, numCoresPerSocket: 0 } } };
    await sandbox.client.create(newer('VSphereMachineTemplate'), { metadata, spec });
    const patch = (change: object) => sandbox.client.patch(older('VSphereMachineTemplate'), metadata, change);
    await patch({ metadata: { labels: { a: 'b' } } });
    assert.deepEqual((await sandbox.client.get(newer('VSphereMachineTemplate'), metadata)).spec, spec);
    await assert.rejects(patch({ spec: { template: { spec: { numCPUs: 4 } } } }), /a template cannot change/);
  });

  it("has a leader that is not ready without Cluster API's kinds, and a standby that is", async () => {
    const { client, manager } = sandbox;
    const name = { name: 'machinesets.cluster.x-k8s.io' };
    const { versions } = (await client.get(crds, name))!.spec;
    await client.patch(crds, name, {
      spec: { versions: versions.map((each) => ({ ...each, served: false })) },
    });
    await waitFor('the probe to fail', async () => !(await answersOk(manager.probeUrl)));
    assert.deepEqual(await readyz(), [500, '[+]running ok\n[-]kinds failed\n']);

    const lease = await client.create(leases, {
      metadata: { namespace: 'capv-system', name: 'capv-controller-manager-runtime' },
      spec: {
        holderIdentity: 'another',
        leaseDurationSeconds: 3600,
        renewTime: new Date().toISOString().replace('Z', '000Z'),
      },
    });
    await manager.restart({ flags: ['--leader-elect=true'] });
    await waitFor('it to stand by', () => manager.log().includes('waiting to become the leader'));
    for (const check of ['', '/caches']) assert.deepEqual(await readyz(check), [200, 'ok']);

    await client.patch(leases, lease.metadata, { spec: { holderIdentity: '' } });
    await waitFor('the new leader to fail its probe', async () => !(await answersOk(manager.probeUrl)));
    await client.patch(crds, name, { spec: { versions } });
    await waitFor('the caches', async () => (await readyz('/caches'))[0] === 200);
  });

  describe('as the stored version', () => {
    const storedVersions = () =>
      Promise.all(
        kinds.map(async (kind) =>
          ((await sandbox.client.get(crds, crdOf(kind))) as any).status.storedVersions.toSorted().join(),
        ),
      );
    const migrations = () => sandbox.manager.log().match(/migrated/g)?.length ?? 0;
    let objects: any[];

    /** Also shows that the manager has had time for whatever it does at its start. */
    async function provision(owner = cluster) {
      const machine = await createMachine(sandbox, owner);
      await until(newer('VSphereMachine'), machine, ({ status }) => status?.initialization?.provisioned);
      return machine;
    }

    /** With the manager stopped nothing converts, so only what is stored as v1beta2 can be read. */
    const readWithoutConversion = () =>
      Promise.all(
        objects.map(({ kind, metadata }) =>
          sandbox.client.get(newer(kind), metadata).catch((error) => {
            assert.match(error.message, /conversion webhook/);
            return 'v1beta1';
          }),
        ),
      );
    const essence = ({ metadata, spec, status }: any) => ({ ...metadata, resourceVersion: '', spec, status });

    before(async () => {
      const { client } = sandbox;
      await store(sandbox, 'v1beta1');
      const oldCluster = await createCluster(sandbox);
      const machine = await provision(oldCluster);
      await until(machines, machine, ({ metadata }) => metadata.labels['node.cluster.x-k8s.io/esxi-host']);

      // An earlier provider may have admitted what we would not.
      const validating = webhookConfigurations[1]!;
      const [configuration] = (await client.list(validating)).items;
      await client.patch(validating, configuration!.metadata, { webhooks: [] });
      const area = { name: 'a', tagCategory: 'c', type: 'Datacenter', autoConfigure: true };
      const specs = {
        VSphereClusterIdentity: { secretName: 'absent', allowedNamespaces: {} },
        VSphereClusterTemplate: { template: { spec: {} } },
        VSphereDeploymentZone: { failureDomain: 'old', placementConstraint: {} },
        VSphereFailureDomain: { region: area, zone: area, topology: { datacenter: 'd' } },
        VSphereMachineTemplate: {
          template: { spec: { ...clone, numCPUs: 1, folder: '', hardwareVersion: 'new' } },
        },
      };
      const names: [string, ObjectName][] = [
        ['VSphereCluster', oldCluster],
        ['VSphereMachine', machine],
        ['VSphereVM', machine],
      ];
      for (const [kind, spec] of Object.entries(specs)) {
        const metadata = { name: 'old', ...(newer(kind).namespaced && { namespace: oldCluster.namespace }) };
        await waitFor(`${kind} to be admitted`, () =>
          client.create(older(kind), { metadata, spec }).catch((error) => assert.equal(error.code, 422)),
        );
        names.push([kind, metadata]);
      }
      await client.patch(validating, configuration!.metadata, { webhooks: configuration!.webhooks });
      await until(newer('VSphereClusterIdentity'), { name: 'old' }, ({ status }) => status);
      await until(newer('VSphereDeploymentZone'), { name: 'old' }, ({ status }) => status);
      await until(newer('VSphereFailureDomain'), { name: 'old' }, ({ metadata }) => metadata.ownerReferences);
      const template = { namespace: oldCluster.namespace, name: 'old' };
      await until(newer('VSphereMachineTemplate'), template, ({ status }) => status);
      objects = await Promise.all(names.map(([kind, name]) => client.get(newer(kind), name)));
      await sandbox.manager.stop();
      await store(sandbox, 'v1beta2');
    });

    it('stays when the phase is skipped, and outside --namespace', async () => {
      await sandbox.manager.start({ flags: ['--skip-crd-migration-phases=StorageVersionMigration'] });
      await provision();
      await sandbox.manager.stop();
      assert.deepEqual(
        await readWithoutConversion(),
        objects.map(() => 'v1beta1'),
      );

      await sandbox.manager.start({ flags: [`--namespace=${namespace}`] });
      await waitFor('every kind to be migrated', () => migrations() === kinds.length);
      await sandbox.manager.stop();
      assert.deepEqual(
        await storedVersions(),
        kinds.map((kind) => (newer(kind).namespaced ? 'v1beta1,v1beta2' : 'v1beta2')),
      );
      assert.deepEqual(
        (await readWithoutConversion()).map((object) => object === 'v1beta1'),
        objects.map(({ kind }) => newer(kind).namespaced),
      );
    });

    it('is listed through the webhook of a pod that is ready, before its caches are', async () => {
      const { client, manager } = sandbox;
      const { url } = (await client.get(crds, crdOf('VSphereVM')))!.spec.conversion!.webhook!
        .clientConfig as any;
      const convertAt = async (to: string) => {
        const patch = { spec: { conversion: { webhook: { clientConfig: { url: to } } } } };
        for (const kind of kinds) await client.patch(crds, crdOf(kind), patch);
      };
      // As a Service does, this passes connections only to a pod whose probe succeeds.
      let hasEndpoints = false;
      async function pass(socket: Socket) {
        const isReady = hasEndpoints && (await answersOk(manager.probeUrl).catch(() => false));
        if (isReady) pipeline(socket, connect(Number(new URL(url).port), '127.0.0.1'), socket, () => {});
        else socket.destroy();
      }
      const service = createServer((socket) => void pass(socket));
      await once(service.listen(0, '127.0.0.1'), 'listening');
      try {
        await convertAt(`https://127.0.0.1:${(service.address() as AddressInfo).port}/convert`);
        const earlier = manager.log().length;
        await manager.start({ flags: ['--skip-crd-migration-phases=StorageVersionMigration'] });
        await waitFor('a list to fail', () =>
          /cannot list.*"kind":"VSphere/.test(manager.log().slice(earlier)),
        );
        // cluster-api-operator can replace the probe's path with the usual one.
        assert.deepEqual(await readyz(), [200, 'ok']);
        assert.deepEqual(await readyz('/caches'), [500, '[-]caches failed\n']);
        hasEndpoints = true;
        await waitFor('the caches', async () => (await readyz('/caches'))[0] === 200);
        await manager.stop();
      } finally {
        service.close();
        await convertAt(url);
      }
    });

    it('is migrated whole, and only once', async () => {
      await sandbox.manager.start();
      await waitFor('storedVersions to be trimmed', async () =>
        (await storedVersions()).every((versions) => versions === 'v1beta2'),
      );
      await sandbox.manager.stop();
      assert.deepEqual((await readWithoutConversion()).map(essence), objects.map(essence));

      const seen = sandbox.managerRequests().length;
      const since = () => sandbox.managerRequests().slice(seen);
      await sandbox.manager.start();
      const probe = await provision();
      assert.equal(
        since().filter(({ resource }) => resource === 'customresourcedefinitions').length,
        kinds.length,
      );
      assert.deepEqual(
        since().filter(
          (request) => isWrite(request) && request.name !== probe.name && request.resource !== 'events',
        ),
        [],
      );
    });

    it('sheds managed fields of versions that are gone', async () => {
      const { client, manager } = sandbox;
      const crd = crdOf('VSphereClusterTemplate');
      const { versions } = (await client.get(crds, crd))!.spec;
      const metadata = { namespace, name: 'managed' };
      await client.create(older('VSphereClusterTemplate'), {
        metadata,
        spec: { template: { spec: { server: 's' } } },
      });
      await client.patch(newer('VSphereClusterTemplate'), metadata, { metadata: { labels: { a: 'b' } } });
      const owners = (object: any) =>
        object.metadata.managedFields.map(({ apiVersion }: any) => apiVersion).toSorted();
      assert.deepEqual(owners(await client.get(newer('VSphereClusterTemplate'), metadata)), [
        `${group}/v1beta1`,
        `${group}/v1beta2`,
      ]);

      await client.patch(crds, crd, {
        spec: { versions: versions.map((each) => ({ ...each, served: each.storage })) },
      });
      await manager.restart();
      const cleaned = await until(
        newer('VSphereClusterTemplate'),
        metadata,
        (object) => owners(object).length === 1,
      );
      assert.deepEqual(owners(cleaned), [`${group}/v1beta2`]);
    });
  });
});
