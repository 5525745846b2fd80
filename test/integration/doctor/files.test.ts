import assert from 'node:assert/strict';
import { randomBytes, randomUUID } from 'node:crypto';
import { mkdtemp, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { stringify } from 'yaml';
import { flavours, templateFiles } from '../../../hack/generate/templates.ts';
import { type Simulator, startSimulator } from '../../../hack/sandbox/simulator.ts';
import { createDatastoreCluster } from '../../../hack/sandbox/simulator/datastore-clusters.ts';
import { createLibrary, createLibraryItem } from '../../../hack/sandbox/simulator/library.ts';
import { toolPath } from '../../../hack/sandbox/tools.ts';
import { diagnose } from '../../../pkg/doctor/diagnose.ts';
import type { DoctorOptions } from '../../../pkg/doctor/inputs.ts';
import { flags, runCommand, statuses, stopUntouched, summary } from './support.ts';

describe('doctor, on manifest files', function () {
  this.timeout(60_000);
  let simulator: Simulator;
  let directory: string;

  before(async () => {
    directory = await mkdtemp(join(tmpdir(), 'doctor-'));
    simulator = await startSimulator({ binary: await toolPath('simulator'), directory });
  });
  afterEach(async () => {
    await simulator.denyPrivileges([]);
    await simulator.clear();
  });
  after(() => stopUntouched(simulator, directory));

  const yamlOf = (objects: object[]) => objects.map((each) => stringify(each)).join('---\n');
  async function examine(content: string | object[], more: Partial<DoctorOptions> = {}) {
    const file = join(directory, `${randomUUID()}.yaml`);
    await writeFile(file, typeof content === 'string' ? content : yamlOf(content));
    const report = await diagnose([file], { ...flags, ...more });
    assert.ok(!JSON.stringify(report).includes(simulator.password));
    return report;
  }

  const ours = (kind: string, name: string, spec: object, version = 'v1beta2') => ({
    apiVersion: `infrastructure.cluster.x-k8s.io/${version}`,
    kind,
    metadata: { name },
    spec,
  });
  const secret = (name: string, password = simulator.password, namespace?: string) => ({
    apiVersion: 'v1',
    kind: 'Secret',
    metadata: { name, namespace },
    stringData: { username: simulator.username, password },
  });
  const cluster = (name = 'demo', spec: object = {}) =>
    ours('VSphereCluster', name, {
      server: simulator.server,
      thumbprint: simulator.thumbprint,
      identityRef: { kind: 'Secret', name: 'demo' },
      ...spec,
    });
  const template = (name: string, spec: object = {}, version?: string) => {
    const { template: image, datastore, folder, resourcePool, network } = simulator.inventory;
    const devices = [{ networkName: network, dhcp4: true }];
    return ours(
      'VSphereMachineTemplate',
      name,
      {
        template: {
          spec: { template: image, datastore, folder, resourcePool, network: { devices }, ...spec },
        },
      },
      version,
    );
  };
  const deployment = (name: string, failureDomain?: string) => ({
    apiVersion: 'cluster.x-k8s.io/v1beta1',
    kind: 'MachineDeployment',
    metadata: { name },
    spec: {
      clusterName: 'demo',
      template: { spec: { failureDomain, infrastructureRef: { kind: 'VSphereMachineTemplate', name } } },
    },
  });
  const inCluster = (...objects: object[]) => [secret('demo'), cluster(), ...objects];
  const at = 'spec.template.spec';

  function rendered(text: string, changes: Record<string, string> = {}) {
    const { server, thumbprint, username, password, inventory } = simulator;
    const known = {
      ...inventory,
      resource_pool: inventory.resourcePool,
      server,
      tls_thumbprint: thumbprint,
      username,
      password,
    };
    const variables: Record<string, any> = {
      ...Object.fromEntries(
        Object.entries(known).map(([name, value]) => [`VSPHERE_${name.toUpperCase()}`, value]),
      ),
      NAMESPACE: 'default',
      ...changes,
    };
    return text.replaceAll(
      /\$\{(\w+)(?::=([^}]*)|\^\^)?\}/g,
      (_, name: string, fallback?: string) => variables[name] ?? fallback ?? 'demo',
    );
  }

  it('passes every flavour, and finds a wrong name in the class of a topology', async () => {
    const files = templateFiles();
    const sources = flavours.map((flavour) =>
      flavour === 'topology'
        ? files['cluster-template-topology.yaml']! + files['clusterclass-template.yaml']!
        : files[flavour === 'default' ? 'cluster-template.yaml' : `cluster-template-${flavour}.yaml`]!,
    );
    const common = { NAMESERVER: '192.0.2.1', VSPHERE_TEMPLATE: simulator.inventory.templateWithoutSnapshot };
    const [wrong, wrongImage, classless, ...reports] = await Promise.all([
      examine(rendered(sources[flavours.indexOf('topology')]!, { VSPHERE_FOLDER: 'absent' })),
      examine(
        rendered(files['cluster-template-topology.yaml']!, { VSPHERE_TEMPLATE: 'absent' }) +
          rendered(files['clusterclass-template.yaml']!),
      ),
      examine(rendered(files['cluster-template-topology.yaml']!)),
      ...sources.map((source) => examine(rendered(source, common))),
    ]);
    for (const report of reports) {
      assert.deepEqual(summary(report), []);
      const passed = report.checks.filter(({ status }) => status === 'passed').map(({ name }) => name);
      assert.deepEqual(passed, [
        'admission',
        'connection',
        'credentials',
        'inventory',
        'template',
        'privileges',
        'guestinfo',
        'return',
      ]);
    }
    assert.deepEqual(
      summary(wrong),
      ['template-control-plane', 'template-worker'].map(
        (name) => `failure FolderNotFound ${name} ${at}.folder`,
      ),
    );
    assert.deepEqual(
      summary(wrongImage),
      ['template-control-plane', 'template-worker'].map(
        (name) => `failure TemplateNotFound ${name} ${at}.template`,
      ),
    );
    assert.deepEqual(summary(classless), ['warning NotExamined demo']);
  });

  it('gives file, line and fix for what the API server would refuse, and then sends nothing', async () => {
    const before = (await simulator.stats()).total;
    const objects = inCluster(
      template('typo', { numCpus: 4, memoryMiB: '8Gi', cloneMode: 'full', resources: {}, snapshot: null }),
      template('old', { naming: { template: 'x' } }, 'v1beta1'),
      template('unfilled', { folder: '${VSPHERE_FOLDER}' }),
      secret('other', '${VSPHERE_PASSWORD}'),
      {
        apiVersion: 'cluster.x-k8s.io/v1beta2',
        kind: 'Cluster',
        metadata: { name: 'classy' },
        spec: { topology: { variables: [{ name: 'infraServer', value: { url: '${VSPHERE_SERVER}' } }] } },
      },
    );
    const report = await examine(objects);
    assert.deepEqual(summary(report), [
      'failure Invalid classy spec.topology.variables[0].value.url',
      `failure Invalid old ${at}.naming`,
      'failure Invalid other stringData[password]',
      ...['cloneMode', 'memoryMiB', 'numCpus', 'resources'].map(
        (field) => `failure Invalid typo ${at}.${field}`,
      ),
      `failure Invalid unfilled ${at}.folder`,
    ]);
    const typo = report.findings.find(({ field }) => field?.endsWith('numCpus'))!;
    assert.match(typo.message, /write numCPUs/);
    assert.equal(yamlOf(objects).split('\n')[typo.line! - 1]!.trim(), 'numCpus: 4');
    assert.equal((await simulator.stats()).total, before);
  });

  it('reports every wrong name of a spec at once, in either version', async () => {
    await simulator.setDatastore('resting', { maintenance: true });
    await simulator.setPolicy('gold', ['resting']);
    await simulator.setDatastore('member');
    await createDatastoreCluster(simulator, { name: 'pod', datastores: ['member'], storageDrs: true });
    await createLibraryItem(simulator, {
      library: await createLibrary(simulator, 'images'),
      name: 'item',
      type: 'ovf',
    });
    const tagId = await simulator.createTag('prod', { category: 'stage' });
    const network = { devices: [{ networkName: 'VM Netwrok', dhcp4: true, mtu: -1 }] };
    const report = await examine(
      inCluster(
        template(
          'names',
          { template: 'ubuntu', folder: 'k8s', resourcePool: 'none', datastore: 'ds', network },
          'v1beta1',
        ),
        template('others', {
          tags: [
            { category: 'stage', name: 'prod' },
            { category: 'stage', name: 'prd' },
          ],
          tagIDs: [tagId, 'urn:vmomi:InventoryServiceTag:0:GLOBAL'],
          storagePolicyName: 'gold',
          cryptoProfile: 'absent',
        }),
        template('storage', { datastore: 'resting' }),
        template('places', { folder: 'kubernetes/new', createMissing: ['Folder'] }),
        template('item', { contentLibrary: 'images', template: 'item', datastore: 'pod' }),
        template('no-item', { contentLibrary: 'images' }),
        deployment('gone'),
      ),
    );
    assert.deepEqual(summary(report), [
      `failure DatastoreIncompatible others ${at}.storagePolicyName`,
      `failure DatastoreNotFound names ${at}.datastore`,
      `failure FolderNotFound names ${at}.folder`,
      `failure Invalid names ${at}.network.devices[0].mtu`,
      `failure NetworkNotFound names ${at}.network.devices[0].networkName`,
      `failure NoUsableDatastore storage ${at}.datastore`,
      `failure ResourcePoolNotFound names ${at}.resourcePool`,
      `failure StoragePolicyNotFound others ${at}.cryptoProfile`,
      `failure TagNotFound others ${at}.tagIDs[1]`,
      `failure TagNotFound others ${at}.tags[1]`,
      `failure TemplateNotFound names ${at}.template`,
      `failure TemplateNotFound no-item ${at}.template`,
      `note BlocksReturn item ${at}.contentLibrary`,
      `note BlocksReturn item ${at}.datastore`,
      `note BlocksReturn no-item ${at}.contentLibrary`,
      `note BlocksReturn places ${at}.createMissing`,
      `note FolderToCreate places ${at}.folder`,
      'warning NotExamined gone',
    ]);
  });

  it('refuses an uplink port group, and a network that is on no host', async () => {
    await simulator.createNetwork({ name: 'uplinks', kind: 'uplink' });
    await simulator.createNetwork({ name: 'stranded', clusters: [] });
    const on = (networkName: string) =>
      template(networkName, { network: { devices: [{ networkName, dhcp4: true }] } });
    assert.deepEqual(summary(await examine(inCluster(on('uplinks'), on('stranded'))), 'inventory'), [
      `failure NetworkNotFound stranded ${at}.network.devices[0].networkName`,
      `failure NetworkNotFound uplinks ${at}.network.devices[0].networkName`,
    ]);
  });

  it("judges a template's fitness, and the size of guestinfo", async () => {
    await simulator.createTemplate({ name: 'ancient', version: 'vmx-13' });
    const config = (name: string, content: string) => ({
      apiVersion: 'bootstrap.cluster.x-k8s.io/v1beta2',
      kind: 'KubeadmConfigTemplate',
      metadata: { name },
      spec: { template: { spec: { files: [{ content }] } } },
    });
    const report = await examine(
      inCluster(
        template('shrunk', { cloneMode: 'fullClone', diskGiB: 1 }),
        template('linked', { diskGiB: 500, hardwareVersion: 'vmx-14' }),
        template('ancient', { template: 'ancient', snapshot: 'golden' }),
        template('running', { template: simulator.inventory.foreignVm }),
        template('keys', {
          customVMXKeys: { 'guestinfo.big': 'x'.repeat(65_537), 'guestinfo.fits': 'x'.repeat(65_536) },
        }),
        config('compressible', 'x'.repeat(200_000)),
        config('random', randomBytes(60_000).toString('base64')),
      ),
    );
    assert.deepEqual(summary(report, 'template', 'guestinfo'), [
      `failure GuestinfoTooLarge keys ${at}.customVMXKeys[guestinfo.big]`,
      `failure InvalidBootstrapData random ${at}.files`,
      `failure InvalidConfiguration shrunk ${at}.diskGiB`,
      `warning DiskSizeIgnored linked ${at}.diskGiB`,
      `warning HardwareVersionIgnored linked ${at}.hardwareVersion`,
      `warning HardwareVersionTooOld ancient ${at}.hardwareVersion`,
      `warning SnapshotNotFound ancient ${at}.snapshot`,
    ]);
    assert.deepEqual(summary(report, 'inventory'), [`failure TemplateNotAllowed running ${at}.template`]);
  });

  it('checks the hardware against the template, the storage of each disk, and custom attributes', async () => {
    await simulator.createTemplate({ name: 'with-gpu', hardware: { vgpu: 'grid' } });
    await simulator.defineAttribute('Owner');
    const dataDisks = [{ datastore: 'absent' }, { storagePolicyName: 'absent' }].map((storage, index) => ({
      name: `d${index}`,
      sizeGiB: 1,
      ...storage,
    }));
    const report = await examine(
      inCluster(
        template('unlocked', { template: 'with-gpu', memoryReservationLockedToMax: false }),
        template('disks', { dataDisks }),
        template('attributes', { customAttributes: { Owner: 'a', Ownr: 'b' } }),
      ),
    );
    assert.deepEqual(summary(report, 'template', 'inventory'), [
      `failure CustomAttributeNotFound attributes ${at}.customAttributes`,
      `failure DatastoreNotFound disks ${at}.dataDisks[0].datastore`,
      `failure InvalidConfiguration unlocked ${at}.memoryReservationLockedToMax`,
      `failure StoragePolicyNotFound disks ${at}.dataDisks[1].storagePolicyName`,
    ]);
  });

  it('names the missing privileges of the features in use, on the objects that need them', async () => {
    const { folder, datastore, cluster: computeCluster } = simulator.inventory;
    await simulator.denyPrivileges(['VirtualMachine.Config.UpgradeVirtualHardware', 'Folder.Create']);
    await simulator.denyPrivileges(['Datastore.AllocateSpace', 'VirtualMachine.Config.AddNewDisk'], folder);
    await simulator.denyPrivileges(['Host.Inventory.EditCluster'], computeCluster);
    await simulator.setDatastore('closed');
    await simulator.denyPrivileges(['Datastore.AllocateSpace'], 'closed');
    const placement = (mechanism: string) =>
      ours('VSpherePlacement', mechanism.toLowerCase(), {
        clusterName: 'demo',
        machineSelector: {},
        antiAffinity: { mechanism },
      });
    const { findings } = await examine(
      inCluster(
        {
          apiVersion: 'cluster.x-k8s.io/v1beta2',
          kind: 'Cluster',
          metadata: { name: 'demo' },
          spec: { infrastructureRef: { kind: 'VSphereCluster', name: 'demo' } },
        },
        template('plain', { datastore }),
        template('upgraded', { datastore: 'closed', folder: undefined, hardwareVersion: 'vmx-21' }),
        placement('Auto'),
        placement('DRSRule'),
      ),
    );
    assert.deepEqual(
      findings.map(({ severity, object, message }) => `${severity} ${object!.name}: ${message}`).sort(),
      [
        'failure drsrule: the account lacks Host.Inventory.EditCluster on ClusterComputeResource /DC0/host/DC0_C0: grant the role of "capv-ts privileges drs-rules" there',
        'failure upgraded: the account lacks Datastore.AllocateSpace on Datastore /DC0/datastore/closed: grant the role of "capv-ts privileges base" there',
        'failure upgraded: the account lacks VirtualMachine.Config.UpgradeVirtualHardware on Folder /DC0/vm: grant the role of "capv-ts privileges hardware-version" there',
        'warning plain: the account lacks VirtualMachine.Config.AddNewDisk on Folder /DC0/vm/kubernetes: if vCenter refuses a call, grant the role of "capv-ts privileges base" there',
      ],
    );
  });

  it('asks for the privileges that depend on the source, the guest and the version', async () => {
    const extraConfig = { 'encryption.bundle': 'keys' };
    await simulator.createVm({ name: 'sealed', template: true, extraConfig });
    const library = await createLibrary(simulator, 'guarded');
    for (const type of ['ovf', 'vm-template'] as const)
      await createLibraryItem(simulator, { library, name: type, type });
    await simulator.setPolicy('bronze', [simulator.inventory.datastore]);
    const lacks = async (denied: string[], ...templates: object[]) => {
      await simulator.denyPrivileges(denied);
      const { findings } = await examine(inCluster(...templates));
      return findings
        .filter(({ reason }) => reason === 'PrivilegeMissing')
        .map(
          ({ severity, object, message }) =>
            `${severity} ${object!.name} ${/lacks (.*?): /.exec(message)![1]}`,
        )
        .sort();
    };
    assert.deepEqual(
      await lacks(
        ['Cryptographer.Clone', 'Cryptographer.RegisterHost', 'StorageProfile.Apply'],
        template('plain'),
        template('sealed', { template: 'sealed' }),
        template('stored', { storagePolicyName: 'bronze' }),
      ),
      [
        'failure sealed Cryptographer.Clone on VirtualMachine /DC0/vm/sealed',
        'warning sealed Cryptographer.RegisterHost on ClusterComputeResource /DC0/host/DC0_C0',
        `warning stored StorageProfile.Apply on the root of https://${simulator.server}`,
      ],
    );
    assert.deepEqual(
      await lacks(
        ['VApp.ApplicationConfig'],
        template('plain'),
        template('rhcos', { guestProfile: 'RHCOS' }),
      ),
      ['failure plain VApp.ApplicationConfig on Folder /DC0/vm/kubernetes'],
    );
    assert.deepEqual(
      await lacks(
        ['VirtualMachine.Provisioning.DeployTemplate'],
        ...['ovf', 'vm-template'].map((name) =>
          template(name, { contentLibrary: 'guarded', template: name }),
        ),
      ),
      [
        `failure vm-template VirtualMachine.Provisioning.DeployTemplate on the root of https://${simulator.server}`,
      ],
    );
  });

  it('tells identity, reachability, trust and login apart, at the cost of one failed login', async () => {
    const before = (await simulator.stats()).failedLogins;
    const identity = (name: string, spec: object) =>
      ours('VSphereClusterIdentity', name, {
        secretName: 'shared',
        allowedNamespaces: { selector: {} },
        ...spec,
      });
    const using = (name: string, kind = 'VSphereClusterIdentity') => ({ identityRef: { kind, name } });
    const gone = await startSimulator({
      binary: await toolPath('simulator'),
      directory: join(directory, 'gone'),
    });
    await gone.stop();
    const report = await examine([
      secret('demo'),
      secret('shared', simulator.password, 'capv-system'),
      secret('wrong', 'not-the-password'),
      identity('signed', { caBundle: simulator.caBundle }),
      identity('confined', { servers: ['vcenter.invalid'] }),
      cluster('signed', { ...using('signed'), thumbprint: undefined }),
      cluster('confined', using('confined')),
      cluster('down', { server: gone.server }),
      cluster('unverified', { thumbprint: undefined }),
      cluster('wrong-1', using('wrong', 'Secret')),
      cluster('wrong-2', { ...using('wrong', 'Secret'), thumbprint: simulator.thumbprintSha256 }),
    ]);
    assert.deepEqual(
      summary(report, 'connection').map((line) => line.split(' ', 3).join(' ')),
      [
        'failure InvalidCredentials wrong-1',
        'failure InvalidCredentials wrong-2',
        'failure ServerNotAllowed confined',
        'failure UntrustedCertificate unverified',
        'failure VCenterUnreachable down',
      ],
    );
    assert.doesNotMatch(JSON.stringify(report), /not-the-password/);
    assert.equal((await simulator.stats()).failedLogins - before, 1);
  });

  it('checks zones, and a template in the zone that its machines go to', async () => {
    const { datacenter, cluster: computeCluster, datastore, network, template: image } = simulator.inventory;
    await simulator.createTag('north', { category: 'region', on: [`/${datacenter}`] });
    await simulator.createTag('good', { category: 'zone', on: [computeCluster] });
    await simulator.denyPrivileges(['InventoryService.Tagging.CreateTag']);
    const zone = (name: string, spec: object = {}) => [
      ours('VSphereDeploymentZone', name, {
        server: simulator.server,
        failureDomain: name,
        template: image,
        ...spec,
      }),
      ours('VSphereFailureDomain', name, {
        region: { name: 'north', tagCategory: 'region', type: 'Datacenter' },
        zone: { name, tagCategory: 'zone', type: 'ComputeCluster' },
        topology: { datacenter, computeCluster, datastore, networks: [network] },
      }),
    ];
    const bare = (name: string, failureDomain?: string, spec: object = {}) => [
      ours('VSphereMachineTemplate', name, { template: { spec: { numCPUs: 2, ...spec } } }),
      deployment(name, failureDomain),
    ];
    const report = await examine(
      inCluster(
        ...zone('good'),
        ...zone('untagged'),
        ...zone('made', { createMissing: { tags: true } }),
        ...bare('fine', 'good', { datastore: 'other' }),
        ...bare('misplaced', 'good', { folder: 'absent' }),
        ...bare('lost', 'god'),
        ...bare('nowhere'),
      ),
    );
    assert.deepEqual(
      summary(report, 'admission', 'zones', 'inventory', 'privileges').map((line) =>
        line.split(' ', 3).join(' '),
      ),
      [
        'failure FailureDomainNotFound lost',
        'failure FolderNotFound misplaced',
        'failure InvalidConfiguration nowhere',
        'failure PrivilegeMissing made',
        'failure ZoneMisconfigured untagged',
        'note ZoneToComplete made',
        'warning OverriddenByZone fine',
      ],
    );
  });

  it('fails on what blocks a return to Go CAPV only when asked to', async () => {
    const objects = [
      secret('demo'),
      cluster('demo', { thumbprint: simulator.thumbprint.toLowerCase() }),
      template('ours', { bootstrapDataPolicy: 'BlankAfterJoin' }),
      ours('VSphereMachineTemplate', 'bare', { template: { spec: { template: 'x' } } }),
      ours('VSpherePlacement', 'workers', { clusterName: 'demo', machineSelector: {} }),
    ];
    const [staying, returning] = await Promise.all([
      examine(objects),
      examine(objects, { returnToGoCapv: true }),
    ]);
    assert.deepEqual([staying.ok, statuses(staying)['return'], returning.ok], [true, 'skipped', false]);
    assert.deepEqual(summary(returning, 'return'), [
      `failure BlocksReturn bare ${at}.network`,
      'failure BlocksReturn demo spec.thumbprint',
      `warning LostOnReturn ours ${at}.bootstrapDataPolicy`,
      'warning LostOnReturn workers',
    ]);
  });

  it('prints text or JSON, and exits with 1 on a failure', async () => {
    const [good, bad] = await Promise.all([
      runCommand(['doctor', '-', '-o', 'json'], yamlOf(inCluster(template('a')))),
      runCommand(['doctor', '-'], yamlOf(inCluster(template('a', { folder: 'kubernets' })))),
    ]);
    assert.deepEqual([good.code, JSON.parse(good.stdout).ok, good.stderr], [0, true, '']);
    assert.deepEqual([bad.code, bad.stderr], [1, '']);
    assert.match(
      bad.stdout,
      /^failed {2}inventory.*\n {2}failure FolderNotFound: .*kubernetes.*\n {4}\(stdin\):\d+: VSphereMachineTemplate default\/a: spec.template.spec.folder$/m,
    );
  });
});
