import assert from 'node:assert/strict';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { clusters } from '../../api/external/cluster-api.ts';
import { namespacedKind } from '../../api/objects.ts';
import { vsphereDeploymentZones } from '../../api/v1beta2/vsphere-deployment-zone.ts';
import { vsphereMachineTemplates } from '../../api/v1beta2/vsphere-machine-template.ts';
import { type ClusterFixture, createCluster } from '../../hack/sandbox/fixtures.ts';
import { ovaFiles, withManifest, writeOva } from '../../hack/sandbox/ova.ts';
import { waitFor } from '../../hack/sandbox/processes.ts';
import { createDatastoreCluster } from '../../hack/sandbox/simulator/datastore-clusters.ts';
import { leases, setUploads } from '../../hack/sandbox/simulator/imports.ts';
import { createLibrary, createLibraryItem } from '../../hack/sandbox/simulator/library.ts';
import { createZone } from '../../hack/sandbox/zones.ts';
import { roleFor } from '../../pkg/doctor/checks/privilege-table.ts';
import { type ImportFlags, importImage } from '../../pkg/images/import.ts';
import { type ListFlags, listImages } from '../../pkg/images/list.ts';
import { mapiMachineSets } from '../../pkg/openshift/machine-api.ts';
import { conditionOf, define, useWorld } from './controllers/world.ts';
import { flags, runCommand } from './doctor/support.ts';

/** Adds what Kubernetes' image-builder puts into a descriptor: notes, a licence and read-only properties. */
function kubernetesOvaFiles(version: string) {
  const files = ovaFiles();
  const sections = `<AnnotationSection><Info/><Annotation>A node image</Annotation></AnnotationSection>
    <EulaSection><Info/><License>Some terms</License></EulaSection>
    <ProductSection><Info/>
      <Property ovf:key="KUBERNETES_SEMVER" ovf:type="string" ovf:value="${version}" ovf:userConfigurable="false"/>
    </ProductSection>`;
  return { ...files, 'coreos.ovf': String(files['coreos.ovf']).replace('</VirtualSystem>', `${sections}$&`) };
}

describe('the images commands', function () {
  const world = useWorld(this);
  const image = 'ubuntu-kube-v1.34.3';
  let [directory, file, otherFile] = ['', '', ''];
  let cluster: ClusterFixture;

  const scope = () => ({ ...flags, kubeconfig: world.controlPlane.kubeconfigPath });
  const images = (...args: string[]) => runCommand(['images', ...args, '--kubeconfig', scope().kubeconfig]);
  const publish = async (
    options: Partial<ImportFlags>,
    { from = file, signal = new AbortController().signal } = {},
  ) =>
    (await importImage(from, { ...scope(), zone: ['a'], snapshot: true, ...options }, { signal, say() {} }))
      .targets;
  const resultsOf = async (...given: Parameters<typeof publish>) =>
    (await publish(...given)).map(({ result, message }) => message ?? result);
  const named = async (name: string) => (await world.simulator.vms()).filter((vm) => vm.name === name);
  const changes = async () =>
    (await world.simulator.stats()).mutations
      .map(({ method }) => method)
      .filter((method) => !/tag|Search/i.test(method));

  async function allowOnly(...features: Parameters<typeof roleFor>[0]) {
    const role = roleFor(['base', ...features]);
    const all = await world.simulator.call<string[]>('privileges');
    await world.simulator.denyPrivileges(all.filter((id) => !role.includes(id) && !id.startsWith('System.')));
  }

  before(async () => {
    const { simulator } = world;
    directory = await mkdtemp(join(tmpdir(), 'capv-images-'));
    [file, otherFile] = [join(directory, `${image}.ova`), join(directory, 'other.ova')];
    await writeOva(file, withManifest(kubernetesOvaFiles('v1.34.3')));
    await writeOva(otherFile);
    cluster = await createCluster(world);
    await simulator.createCluster({ name: 'east', datastores: ['east-1', 'east-2'] });
    await simulator.createCluster({ name: 'west', datastores: ['LocalDS_0'] });
    await createDatastoreCluster(simulator, {
      name: 'east-pod',
      datastores: ['east-1', 'east-2'],
      storageDrs: true,
    });
    const topology = { datastore: 'LocalDS_0', networks: ['VM Network'] };
    await createZone(world, 'a', { topology });
    await createZone(world, 'b', { computeCluster: 'west', topology });
    await createZone(world, 'c', { computeCluster: 'east', topology: { datastore: 'east-pod' } });
    for (const name of ['a', 'b', 'c'])
      await world.until(
        vsphereDeploymentZones,
        { name },
        (zone) => conditionOf(zone, 'Ready')?.status === 'True',
      );
  });
  afterEach(() => Promise.all([world.simulator.denyPrivileges([]), setUploads(world.simulator, 'accept')]));
  after(() => rm(directory, { recursive: true }));

  describe('import', () => {
    it('gives zones one copy for each datastore, from which their machines are linked', async () => {
      await allowOnly('images-import');
      const { code, stdout, stderr } = await images('import', file, '--all-zones');
      assert.equal(code, 0, stdout + stderr);
      assert.match(
        stdout,
        /^a +Imported .* LocalDS_0 .*\nb +Present .* LocalDS_0 .*\nc +Imported .* east-1 /,
      );
      assert.match(stdout, /set v1\.34\.3: "ubuntu-kube-v1\.34\.3" in the Cluster's variable vmTemplates/);
      assert.match(stderr, /licence agreement[^]*sent: 100%/);
      const copies = await named(image);
      assert.deepEqual(
        copies.map(({ path, template, snapshots }) => [path, template, snapshots]),
        [
          [`/DC0/vm/${image}`, true, ['root']],
          [`/DC0/vm/images-on-east-1/${image}`, true, ['root']],
        ],
      );

      await world.simulator.denyPrivileges([]);
      for (const [failureDomain, copy] of [
        ['b', copies[0]!],
        ['c', copies[1]!],
      ] as const) {
        const { vm } = await world.provision(cluster, {
          name: `in-${failureDomain}`,
          failureDomain,
          spec: { template: image },
        });
        assert.equal(vm.disks[0]!.parent, copy.disks[0]!.parent);
        assert.ok(vm.disks[0]!.parent);
      }
      await world.simulator.resetStats();
      assert.deepEqual(await resultsOf({ allZones: true }), ['Present', 'Present', 'Present']);
      assert.deepEqual(await changes(), []);
    });

    it('publishes to a vCenter without a management cluster', async () => {
      const { server, thumbprint, username, password } = world.simulator;
      const { code, stdout, stderr } = await runCommand(
        [
          'images',
          'import',
          otherFile,
          '--server',
          server,
          '--thumbprint',
          thumbprint,
          '--resource-pool',
          'west',
          '--no-snapshot',
          '-o',
          'json',
        ],
        '',
        { VSPHERE_USERNAME: username, VSPHERE_PASSWORD: password, KUBECONFIG: join(directory, 'absent') },
      );
      assert.equal(code, 0, stdout + stderr);
      const [vm] = await named('other');
      assert.deepEqual([vm!.template, vm!.snapshots, vm!.cluster], [true, [], 'west']);
      assert.deepEqual(JSON.parse(stdout).targets, [
        {
          server: `https://${server}`,
          id: vm!.moref,
          result: 'Imported',
          datastore: 'LocalDS_0',
          hasSnapshot: false,
        },
      ]);
    });

    it('leaves alone whatever has the name, in any folder of the datacenter', async () => {
      const { simulator } = world;
      await simulator.createFolder('/DC0/vm', 'theirs');
      await simulator.createVm({ name: 'taken-here' });
      await simulator.createTemplate({ name: 'taken-there', folder: '/DC0/vm/theirs' });
      await simulator.resetStats();
      for (const name of ['taken-here', 'taken-there'])
        assert.match(String(await resultsOf({ name })), /"images import" did not make it.* left alone/);
      assert.match(String(await resultsOf({ name: 'theirs' })), /the folder .* has this name/);
      assert.match(
        String(await resultsOf({ name: image }, { from: otherFile })),
        /imported from another file/,
      );
      assert.deepEqual(await changes(), []);
    });

    for (const [step, effect, next, uploads] of [
      ['HttpNfcLeaseComplete', { effect: 'loseReply' }, 'Imported', 2],
      ['ReconfigVM_Task', { effect: 'fault', fault: 'SystemError' }, 'Imported', 2],
      ['CreateSnapshot_Task', { effect: 'failTask', fault: 'SystemError' }, 'Resumed', 1],
      ['MarkAsTemplate', { effect: 'fault', fault: 'SystemError' }, 'Resumed', 1],
      ['MarkAsTemplate', { effect: 'loseReply' }, 'Present', 1],
    ] as const) {
      it(`goes on after ${effect.effect} at ${step}`, async () => {
        const name = `${step}-${effect.effect}`;
        const earlier = (await leases(world.simulator)).length;
        await world.simulator.inject({ match: step, times: 1, ...effect });
        assert.equal((await publish({ name }))[0]!.result, 'Failed');
        assert.deepEqual(await resultsOf({ name }), [next]);
        assert.deepEqual(
          (await named(name)).map(({ template, snapshots }) => [template, snapshots]),
          [[true, ['root']]],
        );
        assert.equal((await leases(world.simulator)).length - earlier, uploads);
      });
    }

    it('stops at a signal, and a run that waited for that lease then imports', async () => {
      const name = 'interrupted';
      await setUploads(world.simulator, 'hold');
      const stop = new AbortController();
      const first = resultsOf({ name, zone: ['a', 'c'] }, { signal: stop.signal });
      await waitFor('the lease', async () => (await leases(world.simulator)).at(-1)!.state === 'ready');
      const said: string[] = [];
      const run = { signal: new AbortController().signal, say: (line: string) => void said.push(line) };
      const second = importImage(file, { ...scope(), zone: ['a'], snapshot: true, name }, run);
      await waitFor('the notice', () => said.some((line) => line.includes('earlier import')));
      stop.abort(new Error('stopped'));
      assert.deepEqual(await first, ['stopped', 'stopped']);
      await setUploads(world.simulator, 'accept');
      assert.equal((await second).targets[0]!.result, 'Imported');
      assert.equal((await named(name)).length, 1);
    });

    it('takes up the image of a run that it waited for, and does not destroy it', async () => {
      const name = 'twice';
      const { simulator } = world;
      await setUploads(simulator, 'hold');
      const earlier = (await leases(simulator)).length;
      const first = publish({ name });
      await waitFor('the lease', async () => (await leases(simulator))[earlier]?.state === 'ready');
      const said: string[] = [];
      const run = { signal: new AbortController().signal, say: (line: string) => void said.push(line) };
      const second = importImage(file, { ...scope(), zone: ['a'], snapshot: true, name }, run);
      await waitFor('the notice', () => said.some((line) => line.includes('earlier import')));
      await simulator.inject({ match: 'ReconfigVM_Task', times: 1, effect: 'taskDuration', ms: 500 });
      await simulator.resetStats();
      await setUploads(simulator, 'accept');
      await Promise.all([first, second]);
      assert.ok(!(await changes()).includes('Destroy_Task'));
      assert.equal((await leases(simulator)).length - earlier, 1);
      assert.deepEqual(
        (await named(name)).map(({ template }) => template),
        [true],
      );
    });

    it('serves the other zones when one fails, and fails before the upload if it could not finish', async () => {
      const name = 'partly';
      await world.simulator.denyPrivileges(['Datastore.AllocateSpace'], 'LocalDS_0');
      const { code, stdout, stderr } = await images(
        'import',
        file,
        '--zone',
        'a',
        '--zone',
        'c',
        '--name',
        name,
      );
      assert.equal(code, 1);
      assert.match(stdout, /^a +Failed .*Datastore\.AllocateSpace.*\nc +Imported .*\n$/);
      assert.match(stderr, /1 of 2 failed/);

      await world.simulator.denyPrivileges(['VirtualMachine.State.CreateSnapshot']);
      await world.simulator.resetStats();
      assert.match(String(await resultsOf({ name })), /lacks VirtualMachine.State.CreateSnapshot/);
      assert.deepEqual(await changes(), []);
      await world.simulator.denyPrivileges([]);
      assert.deepEqual(await resultsOf({ name, zone: ['a', 'c'] }), ['Imported', 'Present']);
      await assert.rejects(
        publish({ zone: ['a', 'd'] }),
        /no VSphereDeploymentZone "d": name one of a, b, c/,
      );
    });
  });

  describe('list', () => {
    const list = (options: Partial<ListFlags> = {}) => listImages({ ...scope(), ...options }, () => {});
    /** One line for each image of these names. */
    const verdicts = async (names: string[], options?: Partial<ListFlags>) =>
      (await list(options)).images
        .filter(({ name }) => names.includes(name))
        .map(({ name, verdict, linkedClones, neededBy, fullClones, doubts }) =>
          [
            `${name} ${verdict}`,
            ...linkedClones.map((clone) => `${clone.machine ? 'machine' : 'VM'} ${clone.name}`),
            ...neededBy.map((user) => `${user.kind} ${user.name}`),
            ...fullClones.map((user) => `copy ${user.name}`),
            ...doubts,
          ].join(', '),
        );
    const machineTemplate = (name: string, spec: object) =>
      world.client.create(vsphereMachineTemplates, {
        metadata: { namespace: cluster.namespace, name },
        spec: { template: { spec } },
      } as any);

    before(async () => {
      await world.simulator.createTemplate({ name: 'spare', snapshot: 'root' });
    });

    it("finds linked clones by their disks, whoever made them, and lets a full clone's image go", async () => {
      const { simulator } = world;
      await world.simulator.createTemplate({ name: 'copied' });
      await world.provision(cluster, { name: 'full', spec: { template: 'copied' } });
      await simulator.createVms({ prefix: 'theirs', count: 1 });
      await allowOnly('images-list');
      await simulator.resetStats();
      const { template } = simulator.inventory;
      assert.deepEqual(
        (await verdicts([image, 'copied', 'spare', template])).sort(),
        [
          'copied Unused, copy full',
          'spare Unused',
          `${template} InUse, VM theirs-0`,
          `${image} InUse, machine in-b`,
          `${image} InUse, machine in-c`,
        ].sort(),
      );
      const { code, stdout, stderr } = await images('list');
      assert.equal(code, 0, stderr);
      assert.match(
        stdout,
        /^In use [^]*linked clones that are machines \(1\): test-\w+\/in-b[^]*^Unused [^]*\/DC0\/vm\/spare /m,
      );
      assert.deepEqual(await changes(), []);
    });

    it('does not call an image unused while a VM or a datastore cannot be read', async () => {
      const { simulator } = world;
      const { template } = simulator.inventory;
      const isUnknown = async (name: string, why: RegExp, options?: Partial<ListFlags>) => {
        const [line = ''] = await verdicts([name], options);
        assert.ok(line.startsWith(`${name} Unknown`), line);
        assert.match(line, why);
      };
      await simulator.setAccessible('theirs-0', false);
      await isUnknown(template, /cannot be read: theirs-0/);
      await simulator.setAccessible('theirs-0', true);
      await simulator.setVisible('theirs-0', false);
      await isUnknown(template, /hidden from the account .*theirs-0\.vmx/);
      await simulator.setVisible('theirs-0', true);
      await simulator.denyPrivileges(['Datastore.Browse']);
      await isUnknown('spare', /cannot be searched for VMs: .*Datastore\.Browse/);
      await simulator.denyPrivileges(['System.Read']);
      await isUnknown('spare', /no account may read all of/);
      await simulator.denyPrivileges([]);
      await isUnknown('spare', /only namespace/, { namespace: cluster.namespace });
    });

    it('does not call an image unused while a name or a vCenter is out of reach', async () => {
      const typo = await machineTemplate('typo', { template: 'moved/spare' });
      assert.match(
        String(await verdicts(['spare'])),
        /Unknown, VSphereMachineTemplate .*typo names "moved\/spare"/,
      );
      await world.client.delete(vsphereMachineTemplates, typo.metadata);

      const far = await machineTemplate('far', { template: 'x', server: '127.0.0.1:1' });
      const { code, stdout, stderr } = await images('list', '-o', 'json');
      assert.deepEqual(
        [code, JSON.parse(stdout).images.filter(({ verdict }: any) => verdict === 'Unused')],
        [1, []],
      );
      assert.match(stderr, /incomplete:\n +https:\/\/127.0.0.1:1: no object has an account/);
      await world.client.delete(vsphereMachineTemplates, far.metadata);
    });

    it('keeps what a template, a zone, a class, a variable or Machine API names', async () => {
      const { client, simulator } = world;
      const { namespace } = cluster;
      const names = ['of-class', 'of-mapi', 'of-variable', 'of-zone'];
      for (const name of names) await simulator.createTemplate({ name });
      const classes = namespacedKind<any>('cluster.x-k8s.io/v1beta2', 'ClusterClass');
      await Promise.all([define(world, classes), define(world, mapiMachineSets)]);
      await machineTemplate('workers', { template: 'of-class' });
      await machineTemplate('everywhere', { template: 'partly' });
      const templateRef = { kind: 'VSphereMachineTemplate', name: 'workers' };
      await client.create(classes, {
        metadata: { namespace, name: 'standard' },
        spec: { workers: { machineDeployments: [{ infrastructure: { templateRef } }] } },
      });
      const variables = [{ name: 'vmTemplates', value: { 'v1.34.3': '/DC0/vm/of-variable' } }];
      await client.create(clusters, {
        metadata: { namespace, name: 'classy' },
        spec: { topology: { classRef: { name: 'standard' }, version: 'v1.34.3', variables } },
      } as any);
      await client.create(mapiMachineSets, {
        metadata: { namespace, name: 'infra' },
        spec: { template: { spec: { providerSpec: { value: { template: '/DC0/vm/of-mapi' } } } } },
      } as any);
      await client.patch(vsphereDeploymentZones, { name: 'b' }, { spec: { template: 'of-zone' } });
      assert.deepEqual(await verdicts([...names, 'partly', 'spare']), [
        'of-class InUse, VSphereMachineTemplate workers, ClusterClass standard',
        'of-mapi InUse, MachineSet.machine.openshift.io infra',
        'of-variable InUse, Cluster classy',
        'of-zone InUse, VSphereDeploymentZone b',
        'partly InUse, VSphereMachineTemplate everywhere',
        'partly InUse, VSphereMachineTemplate everywhere',
        'spare Unused',
      ]);
    });

    it('lists library items, each once', async () => {
      const { simulator } = world;
      const library = await createLibrary(simulator, 'images');
      const shared = await createLibrary(simulator, 'shared', { published: true });
      await createLibraryItem(simulator, { library, name: 'item-new', type: 'ovf' });
      await createLibraryItem(simulator, { library, name: 'item-old', type: 'ovf' });
      await createLibraryItem(simulator, { library, name: 'item-iso', type: 'iso' });
      await createLibraryItem(simulator, { library: shared, name: 'item-shared', type: 'ovf' });
      const { id } = await createLibraryItem(simulator, { library, name: 'item-vm', type: 'vm-template' });
      await machineTemplate('from-library', { contentLibrary: 'Images', template: 'item-new' });
      await machineTemplate('from-its-vm', { template: `image-${id}` });
      assert.deepEqual(
        await verdicts([`image-${id}`, ...['iso', 'new', 'old', 'shared', 'vm'].map((end) => `item-${end}`)]),
        [
          'item-new InUse, VSphereMachineTemplate from-library',
          'item-old Unused',
          'item-shared Unknown, its library is published, and subscribers may use it',
          'item-vm InUse, VSphereMachineTemplate from-its-vm',
        ],
      );
    });

    it('logs in once, however many clusters there are', async () => {
      const costs = async () => {
        const earlier = new Set((await world.simulator.sessions()).map(({ key }) => key));
        await world.simulator.resetStats();
        await list();
        const { calls, pathsRead } = await world.simulator.stats();
        const sessions = (await world.simulator.sessions()).filter(({ key }) => !earlier.has(key));
        return [
          sessions.filter(({ api }) => api === 'soap').length,
          calls['SearchDatastoreSubFolders_Task'],
          pathsRead['config.hardware.device'],
        ];
      };
      const few = await costs();
      // They are paused, so that the manager makes no call for them.
      const annotations = { 'cluster.x-k8s.io/paused': '' };
      for (let count = 0; count < 5; count++) await createCluster(world, { annotations });
      assert.deepEqual(await costs(), few);
      assert.equal(few[0], 1);
    });

    it('takes two addresses of a vCenter for one', async () => {
      const server = world.simulator.server.replace('127.0.0.1', 'localhost');
      assert.notEqual(server, world.simulator.server);
      await createCluster(world, { spec: { server } });
      await machineTemplate('by-name', { template: 'spare', server });
      assert.deepEqual(await verdicts(['spare']), ['spare InUse, VSphereMachineTemplate by-name']);
      assert.equal((await list()).servers.length, 1);
    });

    it('sees the files of a linked clone that has left the inventory', async () => {
      await world.simulator.unregisterVm('theirs-0');
      assert.match(
        String(await verdicts([world.simulator.inventory.template])),
        /Unknown, .*unregistered.*theirs-0\.vmx/,
      );
    });
  });
});
