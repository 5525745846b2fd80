import assert from 'node:assert/strict';
import { machines as capiMachines } from '../../api/external/cluster-api.ts';
import { vsphereClusters } from '../../api/v1beta2/vsphere-cluster.ts';
import { vsphereDeploymentZones } from '../../api/v1beta2/vsphere-deployment-zone.ts';
import {
  addClusters,
  addRunningMachine,
  addZones,
  callsOf,
  installKinds,
} from '../../hack/bench/running-fleet.ts';
import { type Stack, withStack } from '../../hack/bench/stack.ts';
import { type ClusterFixture, createCluster, createNamespace } from '../../hack/sandbox/fixtures.ts';
import { createZone } from '../../hack/sandbox/zones.ts';
import { secrets } from '../../pkg/kube/core.ts';
import type { Maintenance } from '../../pkg/placement/topology/maintenance.ts';
import type { ClusterTopology } from '../../pkg/placement/topology/model.ts';
import type { WhatIf } from '../../pkg/placement/topology/what-if.ts';
import { runCommand } from './doctor/support.ts';
import { RawClient, ref } from './simulator/raw-client.ts';

describe('topology and what-if on a fleet', function () {
  this.timeout(180_000);
  let stack: Stack;
  let kubeconfig: string;
  let release = () => {};
  let stopped: Promise<void>;
  const run = (...args: string[]) => runCommand([...args, '--kubeconfig', kubeconfig]);
  const json = async <T>(...args: string[]) => {
    const { code, stdout, stderr } = await run(...args, '-o', 'json');
    assert.ok(stdout, stderr);
    return { code, ...(JSON.parse(stdout) as T) };
  };
  const lossOf = ({ losses }: WhatIf, host: string) => losses.find(({ name }) => name === host)!;

  before(async () => {
    stack = await new Promise((resolve, reject) => {
      stopped = withStack(
        {},
        (started) => (resolve(started), new Promise<void>((end) => (release = end))),
      ).catch(reject);
    });
    kubeconfig = await installKinds(stack);
  });
  after(() => (release(), stopped));

  it('passes nothing when there is no cluster', async () => {
    const { code, stdout, stderr } = await run('what-if', '-A');
    assert.deepEqual([code, stdout], [1, '']);
    assert.match(stderr, /no Cluster with a VSphereCluster in any namespace/);
  });

  it('refuses to guess which clusters are meant', async () => {
    const usages = [
      ['topology'],
      ['what-if', 'prod', '-A'],
      ['topology', '-A', '-n', 'x'],
      ['what-if', 'prod', '--host', 'h'],
    ];
    for (const { code, stderr } of await Promise.all(usages.map((args) => run(...args))))
      assert.deepEqual([code, stderr.startsWith('error: ')], [2, true]);
  });

  it('makes no call for each cluster, from 3 clusters to 27', async () => {
    const counts = async (clusters: number) => {
      const work = async () => {
        const [shown, judged, host] = await Promise.all([
          json<{ clusters: ClusterTopology[] }>('topology', '-A'),
          json<{ clusters: WhatIf[] }>('what-if', '-A'),
          json<Maintenance>('what-if', '--host', 'zone-a_H0'),
        ]);
        assert.deepEqual([shown.code, judged.code, host.code], [0, 0, 0]);
        assert.deepEqual(
          shown.clusters.flatMap(({ machines }) => machines.map(({ state }) => state)),
          Array(3 * clusters).fill('Running'),
        );
        assert.deepEqual(
          judged.clusters.map(({ runningMembers }) => runningMembers),
          Array(clusters).fill(3),
        );
        assert.equal(host.clusters.length, Math.ceil(clusters / 8));
      };
      return callsOf(stack, work);
    };
    await addZones(stack);
    await addClusters(stack, 'few', 3, 3);
    const few = await counts(3);
    await addClusters(stack, 'more', 24, 3);
    const more = await counts(27);
    assert.ok(few.kubernetes > 0 && few.vcenter > 0);
    assert.equal(more.kubernetes, few.kubernetes);
    // How a watch's updates are batched varies. One call for each cluster, in any of the commands, would add 24.
    assert.ok(more.vcenter < few.vcenter + 24, `${few.vcenter} calls grew to ${more.vcenter}`);
  });

  it('rebuilds a control plane in the zones that are left, and does not count an unhealthy member', async () => {
    const { client, simulator } = stack;
    const cluster = await createCluster(stack, { name: 'planes' });
    const { namespace } = cluster;
    await simulator.createCluster({ name: 'halves', hosts: ['east.lab', 'west.lab'] });
    for (const name of ['east', 'west']) {
      await createZone(stack, name, {
        computeCluster: 'halves',
        hosts: [`${name}.lab`],
        spec: { createMissing: undefined },
      });
      await simulator.setGroup('halves', `${name}-hosts`, { hosts: [`${name}.lab`] });
      await simulator.setGroup('halves', `${name}-vms`, { vms: [] });
      const options = { controlPlane: true, failureDomain: name, spec: { resourcePool: undefined } };
      await addRunningMachine(stack, cluster, options, { name: `planes-${name}`, host: `${name}.lab` });
    }
    await simulator.setCluster('halves', { ha: { enabled: false } });
    const judge = async (...names: string[]) => {
      const failureDomains = names.map((name) => ({ name, controlPlane: true }));
      await client.patchStatus(vsphereClusters, cluster, { status: { failureDomains } });
      return json<WhatIf>('what-if', 'planes', '-n', namespace);
    };
    const alone = await judge('east');
    assert.deepEqual([alone.runningMembers, lossOf(alone, 'east').withoutRoom], [2, ['planes-east']]);

    const condition = {
      type: 'EtcdMemberHealthy',
      status: 'False',
      reason: 'NotHealthy',
      message: '',
      lastTransitionTime: '2030-01-01T00:00:00Z',
    } as const;
    await client.patchStatus(
      capiMachines,
      { namespace, name: 'planes-west' },
      { status: { conditions: [condition] } },
    );
    const both = await judge('east', 'west');
    assert.deepEqual([both.runningMembers, lossOf(both, 'east').withoutRoom], [1, []]);
  });

  describe('with two clusters that each have three VMs on one host', () => {
    const memoryMiB = 4096;
    let shop: ClusterFixture;
    let blog: ClusterFixture;
    const leaveRoomFor = (vms: number) =>
      stack.simulator.setHost('spare.lab', { memoryMiB: vms * memoryMiB });

    before(async () => {
      const { simulator } = stack;
      await simulator.createCluster({ name: 'tight', hosts: ['busy.lab', 'spare.lab'] });
      await simulator.createTemplate({ name: 'near', host: 'busy.lab' });
      await simulator.createPool('/DC0/host/tight/Resources', 'capped');
      await simulator.setPool('capped', { memory: { limit: 2 * memoryMiB } });
      await createZone(stack, 'tight', { computeCluster: 'tight', spec: { template: 'near' } });
      [shop, blog] = await Promise.all(
        ['shop', 'blog'].map(async (name) => {
          const cluster = await createCluster(stack, { name, namespace: await createNamespace(stack) });
          // The zone supplies shop's template and pool.
          const options = {
            failureDomain: name === 'shop' ? 'tight' : undefined,
            spec: { memoryMiB, resourcePool: 'capped' },
          };
          for (const n of [0, 1, 2])
            await addRunningMachine(stack, cluster, options, {
              name: `${name}-${n}`,
              host: 'busy.lab',
              memoryMiB,
            });
          return cluster;
        }),
      );
    });

    it('counts the other cluster and a foreign VM for a user who may read only one namespace', async () => {
      const { kubectl } = stack.controlPlane;
      const account = `--serviceaccount=${shop.namespace}:tenant`;
      const shared = 'namespaces,vspheredeploymentzones,vspherefailuredomains,vsphereclusteridentities';
      await kubectl(['create', 'serviceaccount', 'tenant', '-n', shop.namespace]);
      await kubectl(['create', 'clusterrole', 'tenant', '--verb=get,list', `--resource=${shared}`]);
      await kubectl(['create', 'clusterrolebinding', 'tenant', '--clusterrole=tenant', account]);
      for (const namespace of [shop.namespace, 'capv-system'])
        await kubectl([
          'create',
          'rolebinding',
          'tenant',
          '--clusterrole=cluster-admin',
          account,
          '-n',
          namespace,
        ]);
      const tenant = ['--kubeconfig', await stack.controlPlane.kubeconfigFor(shop.namespace, 'tenant')];

      await stack.simulator.createVm({ name: 'database', host: 'busy.lab', memoryMiB, poweredOn: true });
      await leaveRoomFor(5);
      const [own, all, fleet] = await Promise.all([
        runCommand(['what-if', 'shop', '-n', shop.namespace, '-o', 'json', ...tenant]),
        runCommand(['what-if', '-A', ...tenant]),
        json<{ clusters: (WhatIf & { cluster: string })[] }>('what-if', '-A'),
      ]);
      const loss = lossOf(JSON.parse(own.stdout), 'busy.lab');
      assert.deepEqual([loss.restarted, loss.withoutRoom], [['shop-0'], ['shop-1', 'shop-2']]);
      assert.deepEqual(
        lossOf(
          fleet.clusters.find(({ cluster }) => cluster === 'shop')!,
          'busy.lab',
        ),
        loss,
      );
      assert.deepEqual([all.code, all.stdout], [1, '']);
      assert.match(all.stderr, /forbidden/i);
    });

    it("names what holds each VM on the host, and agrees with vCenter's refusal", async () => {
      const { simulator } = stack;
      await simulator.setDatastore('local', { mountedBy: ['busy.lab'] });
      await simulator.createVm({ name: 'on-local', host: 'busy.lab', datastore: 'local', poweredOn: true });
      await simulator.createVm({
        name: 'gpu',
        host: 'busy.lab',
        hardware: { vgpu: 'grid_a100-8c', memoryLocked: true },
        poweredOn: true,
      });
      await simulator.createVm({ name: 'peer', host: 'spare.lab', memoryMiB, poweredOn: true });
      await simulator.setRule('tight', 'apart', { vms: ['peer', 'blog-0'] });
      await leaveRoomFor(6);
      const { code, clusters, vms } = await json<Maintenance>('what-if', '--host', 'busy');
      assert.equal(code, 1);
      assert.deepEqual(
        vms.flatMap(({ name, holds }) => holds.map(({ reason }) => `${name} ${reason}`)),
        ['blog-0 Rule', 'gpu Device', 'on-local Datastore', 'shop-2 Memory'],
      );
      assert.deepEqual(
        clusters.map(({ name, workers, held }) => `${name} ${workers} ${held}`).sort(),
        [`${blog.namespace}/blog 3 1`, `${shop.namespace}/shop 3 1`].sort(),
      );
      assert.equal(await simulator.enterMaintenance('busy.lab'), false);
      await simulator.exitMaintenance('busy.lab');
      for (const name of ['on-local', 'gpu', 'peer']) await simulator.destroy(name);
      await leaveRoomFor(100);
      for (const { name, host } of await simulator.vms())
        if (host === 'spare.lab') await simulator.migrate(name, 'busy.lab');
    });

    it('promises no rebuild from a template on the lost host, or beyond the limit of a pool', async () => {
      await stack.simulator.setCluster('tight', { ha: { enabled: false } });
      const { clusters } = await json<{ clusters: (WhatIf & { cluster: string })[] }>('what-if', '-A');
      const [ofShop, ofBlog] = ['shop', 'blog'].map((name) =>
        lossOf(
          clusters.find(({ cluster }) => cluster === name)!,
          'busy.lab',
        ),
      );
      assert.deepEqual([ofBlog!.restarted, ofBlog!.withoutRoom], [[], ['blog-2']]);
      assert.match(ofBlog!.obstacles[0]!.message, /"capped" .* memory limit/);
      assert.deepEqual(
        ofShop!.obstacles.map(({ message }) => message),
        Array(3).fill('in zone tight, template "near" is on a lost host'),
      );
    });

    it('shows a cordon, and rebuilds nothing in it, even for a machine that is only matched to the zone', async () => {
      const cordon = (cordoned: boolean) =>
        stack.client.patch(vsphereDeploymentZones, { name: 'tight' }, { spec: { cordoned } });
      await cordon(true);
      const [shown, { clusters }] = await Promise.all([
        run('topology', 'blog', '-n', blog.namespace),
        json<{ clusters: (WhatIf & { cluster: string })[] }>('what-if', '-A'),
      ]);
      await cordon(false);
      assert.match(shown.stdout, /Zone tight \(cordoned\) [^]*blog-0 .* matched to tight\n/);
      const causesIn = (name: string) =>
        lossOf(
          clusters.find(({ cluster }) => cluster === name)!,
          'busy.lab',
        ).obstacles.map(({ message }) => message);
      assert.deepEqual(causesIn('shop'), Array(3).fill('in zone tight, the zone is cordoned'));
      assert.deepEqual(causesIn('blog'), Array(3).fill('every host that could run it is in a cordoned zone'));
    });

    it('passes a host that vCenter then empties, but not under manual DRS', async () => {
      const { simulator } = stack;
      await simulator.setCluster('tight', { drs: 'manual' });
      const manual = await run('what-if', '--host', 'busy.lab', '-n', shop.namespace);
      assert.equal(manual.code, 1);
      assert.match(
        manual.stdout,
        /\ndatabase +- +DRS: DRS is manual for it\n[^]*7 of 7 running VMs would stay/,
      );
      await simulator.setCluster('tight', { drs: 'fullyAutomated' });
      const automated = await run('what-if', '--host', 'busy.lab');
      assert.equal(automated.code, 0);
      assert.match(automated.stdout, /busy.lab can enter maintenance: DRS has room for 7 running VMs/);
      assert.equal(await simulator.enterMaintenance('busy.lab'), true);
    });

    it("leaves out vCenter's agents by their mark, and no VM by its name", async () => {
      const { simulator } = stack;
      const client = new RawClient(simulator);
      await client.login();
      for (const [name, extensionKey, type] of [
        ['external', 'com.vmware.vim.eam', 'cluster-agent'],
        ['embedded', 'VirtualCenter', 'vcls-entity'],
        ['vCLS-backup', 'com.example.backup', 'proxy'],
      ] as const) {
        const id = await simulator.createVm({ name, host: 'spare.lab', poweredOn: true });
        const mark = `<managedBy><extensionKey>${extensionKey}</extensionKey><type>${type}</type></managedBy>`;
        await client.run('ReconfigVM_Task', ref('VirtualMachine', id), `<spec>${mark}</spec>`);
      }
      await client.close();
      const { vms } = await json<Maintenance>('what-if', '--host', 'spare.lab');
      assert.deepEqual(
        vms.flatMap(({ name, machine }) => (machine ? [] : name)),
        ['database', 'vCLS-backup'],
      );
    });

    it('shows a resized VM as it is, a destroyed one as gone, and a hidden one as unknown', async () => {
      const { simulator } = stack;
      const client = new RawClient(simulator);
      await client.login();
      await simulator.powerOff('shop-0');
      const vm = ref('VirtualMachine', (await simulator.vm('shop-0'))!.moref);
      await client.run('ReconfigVM_Task', vm, '<spec><numCPUs>6</numCPUs><memoryMB>12288</memoryMB></spec>');
      await client.close();
      await simulator.destroy('shop-1');
      await simulator.setVisible('shop-2', false);
      const { code, stdout } = await run('topology', 'shop', '-n', shop.namespace);
      assert.equal(code, 0);
      assert.match(stdout, /shop-0 {2}worker, 6 vCPU, 12 GiB {2}stopped\n/);
      assert.match(stdout, /shop-1 {2}worker {2}gone .*\n.*shop-2 {2}worker {2}unknown /);
    });

    it('judges the rest of the fleet when one cluster cannot log in, and fails', async () => {
      await stack.client.patch(secrets, blog, { stringData: { username: 'nobody' } });
      const { code, clusters, warnings } = await json<{
        clusters: { cluster: string }[];
        warnings: string[];
      }>('what-if', '-A');
      const judged = ['shop', 'blog'].filter((name) => clusters.some(({ cluster }) => cluster === name));
      assert.deepEqual([code, judged, warnings.length], [1, ['shop'], 1]);
      assert.match(warnings[0]!, /\/blog: some VMs cannot be read/);
    });
  });
});
