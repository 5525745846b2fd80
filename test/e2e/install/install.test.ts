import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { isDeepStrictEqual } from 'node:util';
import { gunzipSync } from 'node:zlib';
import { machines, machineSets } from '../../../api/external/cluster-api.ts';
import { configMaps } from '../../../api/external/config-map.ts';
import { vsphereVMs } from '../../../api/v1beta2/vsphere-vm.ts';
import { PROJECT_ROOT } from '../../../hack/sandbox/command.ts';
import { createMasters, master, runningMachines } from '../../../hack/sandbox/openshift/fixtures.ts';
import { type OpenShift, startOpenShift } from '../../../hack/sandbox/openshift/openshift.ts';
import { mapiMachines } from '../../../hack/sandbox/openshift/resources.ts';
import { writeOva } from '../../../hack/sandbox/ova.ts';
import { waitFor } from '../../../hack/sandbox/processes.ts';
import { type FullSandbox, startSandbox } from '../../../hack/sandbox/sandbox.ts';
import type { Simulator } from '../../../hack/sandbox/simulator.ts';
import { attachCnsVolume, leases, setUploads } from '../../../hack/sandbox/simulator/imports.ts';
import { secrets } from '../../../pkg/kube/core.ts';
import { installedKinds } from '../../../pkg/openshift/install/executor/apply.ts';
import { runCommand } from '../../integration/doctor/support.ts';
import { pointerIgnition } from '../../unit/pkg/openshift/install/executor/folder.ts';
import { skipAfterFailure, unclaimedVms } from '../support.ts';
import {
  BOOTSTRAP,
  COMPUTE_CLUSTER,
  hostsOf,
  ID,
  inventoryOf,
  prepareZones,
  writeFolder,
  ZONES,
} from './scene.ts';

const SAMPLES = join(PROJECT_ROOT, '../shared/samples/openshift');
const MASTERS = [0, 1, 2].map((index) => `${ID}-master-${index}`);

describe('installing OpenShift', function () {
  this.timeout(240_000);
  beforeEach(skipAfterFailure);
  let sandbox: FullSandbox;
  let simulator: Simulator;
  let openShift: OpenShift;
  let dir: string;
  let ova: string[];
  let atFirst: Awaited<ReturnType<typeof inventoryOf>>;

  before(async () => {
    sandbox = await startSandbox({ profile: 'full' });
    ({ simulator } = sandbox);
    const options = { infraId: ID, prepareVCenter: false, failureDomains: null };
    openShift = await startOpenShift({ controlPlane: sandbox.workload.controlPlane, simulator }, options);
    await prepareZones(simulator);
    atFirst = await inventoryOf(simulator);
    dir = join(sandbox.directory, 'ocp');
    const path = join(sandbox.directory, 'rhcos.ova');
    ova = ['--ova', path, '--ova-sha256', (await writeOva(path)).sha256];
  });

  after(async () => {
    await openShift?.stop();
    await sandbox?.stop();
  });

  function argumentsOf(command: string, ...more: string[]): string[] {
    const trust = command === 'finish' ? [] : ['--thumbprint', simulator.thumbprint];
    const { kubeconfigPath } = sandbox.controlPlane;
    return [
      'install',
      command,
      '--dir',
      dir,
      '--kubeconfig',
      kubeconfigPath,
      '--timeout=60s',
      ...trust,
      ...more,
    ];
  }

  async function install(expectedCode: number, command: string, ...more: string[]): Promise<string> {
    const { code, stdout, stderr } = await runCommand(argumentsOf(command, ...more));
    assert.equal(code, expectedCode, stdout + stderr);
    assert.ok(!(stdout + stderr).includes(simulator.password));
    return stdout + stderr;
  }

  async function ruleHolding(names: string[]) {
    return waitFor(`a rule for ${names.join(', ')}`, async () => {
      const { rules } = await simulator.clusterConfig(COMPUTE_CLUSTER);
      return rules.find(
        ({ kind, vms }) => kind === 'antiAffinity' && isDeepStrictEqual(vms.toSorted(), names),
      );
    });
  }

  it("renders users' files to objects that the API server accepts, or names the fields to add", async function () {
    if (!existsSync(SAMPLES)) {
      console.log('      skipped: there is no ../shared/samples');
      this.skip();
    }
    const render = (name: string, ...flags: string[]) =>
      runCommand([
        'install',
        'render',
        join(SAMPLES, `install-config-${name}.yaml`),
        '--infra-id=sample',
        '-n',
        'default',
        '--show-secrets',
        ...flags,
      ]);
    const completing = ['--compute-cluster=main', '--network=nodes'];
    for (const name of ['flat-ipi', 'static-hosts', 'upi']) {
      const accepted = await sandbox.kubectl(
        ['create', '--dry-run=server', '-f', '-'],
        (await render(name, ...(name === 'upi' ? completing : []))).stdout,
      );
      assert.match(accepted, /machine.cluster.x-k8s.io\/sample-master-2 created/);
    }
    const { code, stdout, stderr } = await render('upi');
    assert.deepEqual([code, stdout], [1, '']);
    assert.match(
      stderr,
      /:22: platform.vsphere.cluster: is missing.*\n.*:22: platform.vsphere.network: is missing/,
    );
  });

  it('makes nothing while a name is taken, the doctor finds a fault, or the OVA is missing', async () => {
    writeFolder(sandbox, dir, 'no-such-network');
    const metadata = { namespace: 'capv-system', name: `${ID}-127.0.0.1` };
    await sandbox.client.create(secrets, { metadata });
    assert.match(await install(1, 'create', ...ova), /Secret .* exists, and is not this installation's/);
    await sandbox.client.delete(secrets, metadata);
    assert.match(await install(1, 'create', ...ova), /NetworkNotFound/);
    writeFolder(sandbox, dir);
    assert.match(await install(1, 'create'), /must be imported: pass --ova/);
    assert.deepEqual(await inventoryOf(simulator), atFirst);
  });

  it('goes on after an interrupted import, and gives each VM its zone, guest data and tag', async () => {
    await setUploads(simulator, 'hold');
    const first = spawn(process.execPath, ['dist/cmd/main.js', ...argumentsOf('create', ...ova)], {
      cwd: PROJECT_ROOT,
      stdio: ['ignore', 'ignore', 'pipe'],
    });
    const [exit, said] = [once(first, 'exit'), text(first.stderr)];
    const isUploading = async () => (await leases(simulator)).some(({ state }) => state === 'ready');
    await waitFor('the upload', async () => first.exitCode !== null || isUploading());
    first.kill('SIGINT');
    assert.match(await said, /stopped by SIGINT\n$/);
    assert.deepEqual(await exit, [1, null]);
    await setUploads(simulator, 'accept');
    const { foreignVm } = simulator.inventory;
    const category = (await simulator.tagCategories()).find(({ name }) => name === `openshift-${ID}`);
    const tag = category!.tags.find(({ name }) => name === ID)!.id;
    await simulator.attachTag(tag, foreignVm);
    assert.match(await install(1, 'create', ...ova), /has VMs of .* does not have its Cluster/);
    await simulator.detachTag(tag, foreignVm);

    assert.match(await install(0, 'create', ...ova), /master-1: running at 192.0.2.101/);
    const made = (await simulator.vms()).filter(({ name }) => name.startsWith(ID));
    const templates = ZONES.map((zone) => `${ID}-rhcos-north-zone-${zone}`);
    assert.deepEqual(
      made
        .filter((vm) => vm.template)
        .map(({ name }) => name)
        .sort(),
      templates,
    );
    const { groups, rules } = await simulator.clusterConfig(COMPUTE_CLUSTER);
    const seats = [
      ['bootstrap', 'a', 99],
      ['master-0', 'a', 100],
      ['master-1', 'b', 101],
      ['master-2', 'c', 102],
      ['worker-0', 'c', 110],
    ] as const;
    assert.equal(made.length, templates.length + seats.length);
    for (const [suffix, zone, last] of seats) {
      const { name, path, host, tags, disks } = made.find((vm) => vm.name === `${ID}-${suffix}`)!;
      const extraConfig = await simulator.firstBoot(name);
      const role = suffix.replace(/-\d/, '');
      const data = Buffer.from(extraConfig['guestinfo.ignition.config.data']!, 'base64');
      const isPacked = extraConfig['guestinfo.ignition.config.data.encoding'] === 'gzip+base64';
      assert.equal(
        String(isPacked ? gunzipSync(data) : data),
        role === 'bootstrap' ? BOOTSTRAP : pointerIgnition(role),
      );
      assert.deepEqual(
        ['hostname', 'domain', 'afterburn.initrd.network-kargs'].map(
          (key) => extraConfig[`guestinfo.${key}`],
        ),
        [name, 'ocp.example.com', `ip=192.0.2.${last}::192.0.2.1:255.255.255.0:::none nameserver=192.0.2.2`],
      );
      assert.equal(path, `/${simulator.inventory.datacenter}/vm/${ID}/${name}`);
      assert.deepEqual(tags, [tag]);
      assert.deepEqual(
        disks.map(({ sizeGiB }) => sizeGiB),
        role === 'worker' ? [20] : [20, 1],
      );
      assert.ok(hostsOf(zone).includes(host), `${name} is on ${host}`);
      assert.ok(groups.find((group) => group.name === `${ID}-${zone}`)?.members.includes(name));
      assert.ok(
        rules.some(
          (rule) => rule.mandatory && rule.vmGroup === `${ID}-${zone}` && rule.hostGroup === `rack-${zone}`,
        ),
      );
    }
    await ruleHolding(MASTERS);
  });

  it('keeps a scaled set, and needs no OVA, when it is run again', async () => {
    await sandbox.client.patch(
      machineSets,
      { namespace: ID, name: `${ID}-worker-1` },
      { spec: { replicas: 1 } },
    );
    const [, name] = /(\S+-worker-1-\w+): running/.exec(await install(0, 'create')) ?? [];
    assert.ok(hostsOf('b').includes((await simulator.vm(name!))!.host));
  });

  it('finishes only after bootstrapping, and releases the masters untouched', async () => {
    assert.match(await install(1, 'finish', '--timeout=1ms'), /kube-system\/bootstrap to say complete/);
    assert.ok(await simulator.vm(`${ID}-bootstrap`));
    const dataDisks = [{ name: 'etcd', sizeGiB: 1 }];
    await createMasters(openShift, { providerSpec: { ...providerSpec(), dataDisks } });
    await runningMachines(openShift, 3);
    await openShift.client.create(configMaps, {
      metadata: { namespace: 'kube-system', name: 'bootstrap' },
      data: { status: 'complete' },
    });
    const vmsOfMasters = () => Promise.all(MASTERS.map((name) => simulator.vm(name)));
    const [before, rule] = [await vmsOfMasters(), await ruleHolding(MASTERS)];

    await install(0, 'finish');
    assert.equal(await simulator.vm(`${ID}-bootstrap`), undefined);
    assert.deepEqual(await vmsOfMasters(), before);
    for (const resource of [machines, vsphereVMs, secrets]) {
      const { items } = await sandbox.client.list<{ metadata: { name: string } }>(resource, {
        namespace: ID,
      });
      assert.deepEqual(
        items.filter(({ metadata }) => !/-(worker|kubeconfig)/.test(metadata.name)),
        [],
      );
    }
    assert.deepEqual(await ruleHolding(MASTERS), rule);
    const { groups } = await simulator.clusterConfig(COMPUTE_CLUSTER);
    assert.deepEqual(groups.find(({ name }) => name === `${ID}-a`)?.members, [MASTERS[0]]);
    assert.match(await install(1, 'create'), /nothing to create/);
    assert.deepEqual(await unclaimedVms(sandbox), []);
  });

  function providerSpec(): object {
    const { datacenter, datastore } = simulator.inventory;
    const root = `/${datacenter}`;
    const workspace = {
      server: '127.0.0.1',
      datacenter,
      datastore: `${root}/datastore/${datastore}`,
      folder: `${root}/vm/${ID}`,
      resourcePool: `${root}/host/${COMPUTE_CLUSTER}/Resources`,
    };
    return {
      workspace,
      template: `${ID}-rhcos-north-zone-a`,
      memoryMiB: 2048,
      diskGiB: 20,
    };
  }

  it('keeps the rule on a master that Machine API replaces', async () => {
    const { key } = await ruleHolding(MASTERS);
    await openShift.client.create(mapiMachines, master(openShift, 3, { providerSpec: providerSpec() }));
    await runningMachines(openShift, 4);
    await openShift.client.delete(mapiMachines, master(openShift, 0).metadata);
    await runningMachines(openShift, 3);
    assert.equal((await ruleHolding([...MASTERS.slice(1), `${ID}-master-3`])).key, key);
  });

  it('destroys only when told to, and leaves the inventory as it began but for the volumes', async () => {
    await openShift.stop();
    await simulator.createVm({ name: `${ID}-master-9` });
    const volumes = [
      await attachCnsVolume(simulator, `${ID}-worker-0`, ID),
      await attachCnsVolume(simulator, `${ID}-master-3`, ID),
    ];
    const running = await inventoryOf(simulator);
    const itself = ['--kubeconfig', sandbox.workload.controlPlane.kubeconfigPath];
    assert.match(await install(1, 'destroy', '--yes', ...itself), /that of ocp-x7k2p itself/);
    const listing = await install(1, 'destroy', '--delete-volumes');
    assert.match(
      listing,
      /vm ocp-x7k2p-master-3\n[^]*template .*\n[^]*folder ocp-x7k2p\n[^]*volume [^]*vmGroup [^]*Pass --yes/,
    );
    assert.doesNotMatch(listing, /master-9/);
    assert.deepEqual(await inventoryOf(simulator), running);

    await install(0, 'destroy', '--yes');
    await simulator.destroy(`${ID}-master-9`);
    const { files, ...rest } = await inventoryOf(simulator);
    const isVolume = (file: string) => volumes.some((volume) => file.startsWith(volume.replace('.vmdk', '')));
    assert.deepEqual({ ...rest, files: files.filter((file) => !isVolume(file)) }, atFirst);
    assert.deepEqual(
      volumes.filter((volume) => files.includes(volume)),
      volumes,
    );
    // It would refuse a second folder of the name.
    await simulator.createFolder(`/${simulator.inventory.datacenter}/vm`, ID);
    for (const resource of installedKinds) {
      const { items } = await sandbox.client.list(resource);
      assert.deepEqual(
        items.filter(({ metadata }) => metadata.name.startsWith(ID)),
        [],
      );
    }
    assert.match(await install(0, 'destroy'), /Nothing of ocp-x7k2p was found/);
  });
});
