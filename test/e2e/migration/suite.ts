import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { clusters, machines, machineSets } from '../../../api/external/cluster-api.ts';
import { configMaps } from '../../../api/external/config-map.ts';
import { ipAddressClaims } from '../../../api/external/ipam.ts';
import { annotations } from '../../../api/names.ts';
import { vsphereVMs } from '../../../api/v1beta2/vsphere-vm.ts';
import { KUBECONFIG, migrate, rollback } from '../../../hack/chaos/workflows/migrate.ts';
import {
  createMasters,
  createWorkerSet,
  master,
  runningMachines,
  workerSet,
} from '../../../hack/sandbox/openshift/fixtures.ts';
import { INFRA_ID, type OpenShift } from '../../../hack/sandbox/openshift/openshift.ts';
import type { FeatureSet } from '../../../hack/sandbox/openshift/release.ts';
import { startStockOpenShift } from '../../../hack/sandbox/openshift/stock.ts';
import { waitFor } from '../../../hack/sandbox/processes.ts';
import type { Sandbox } from '../../../hack/sandbox/sandbox.ts';
import { secrets } from '../../../pkg/kube/core.ts';
import { leases } from '../../../pkg/kube/runtime/lease.ts';
import {
  mapiHealthChecks,
  mapiLabels,
  mapiMachines,
  mapiMachineSets,
  mapiNamespace as namespace,
} from '../../../pkg/openshift/machine-api.ts';
import { lockLease as lock } from '../../../pkg/openshift/migrate/executor/lock.ts';
import { journalOf } from '../../../pkg/openshift/migrate/journal.ts';
import { policyKinds } from '../../../pkg/openshift/migrate/policy.ts';
import { deployments, providerLabels } from '../../../pkg/openshift/migrate/providers.ts';
import { capiHealthChecks } from '../../../pkg/openshift/migrate/snapshot.ts';
import { conditionOf } from '../../integration/controllers/world.ts';
import { runCommand } from '../../integration/doctor/support.ts';
import { assertSurvived, withManagersAside } from '../faults.ts';
import { skipAfterFailure, unclaimedVms } from '../support.ts';
import {
  killAfter,
  Killed,
  listed,
  nodes,
  placePod,
  pods,
  run,
  stateOf,
  terms,
  workloadOf,
} from './support.ts';

const [dynamic, fixed, loner] = ['dhcp', 'static', 'loner'].map((name) => `${INFRA_ID}-${name}`) as [
  string,
  string,
  string,
];

/** Call in a `describe`. Without `authoritativeAPI`, Machine API acts on its Machines to the last. */
export function migrationSuite(suite: Mocha.Suite, featureSet: FeatureSet) {
  suite.timeout(600_000);
  let sandbox: Sandbox;
  let openshift: OpenShift;

  before(async () => {
    sandbox = openshift = await startStockOpenShift({ featureSet });
    const spec = { deletePolicy: 'Oldest' };
    const machineSpec = { lifecycleHooks: { preDrain: [{ name: 'Backup', owner: 'someone' }] } };
    const single: any = master(openshift, 0, {
      machineSpec,
      providerSpec: { userDataSecret: { name: 'worker-user-data' } },
    });
    const labels = { [mapiLabels.cluster]: INFRA_ID, [mapiLabels.role]: 'infra' };
    await createMasters(openshift);
    await createWorkerSet(openshift, 'dhcp', { replicas: 2, spec });
    await createWorkerSet(openshift, 'static', { spec, staticAddresses: true });
    await sandbox.client.create(mapiMachines, { ...single, metadata: { namespace, name: loner, labels } });
    await sandbox.client.create(mapiHealthChecks, {
      metadata: { namespace, name: fixed },
      spec: {
        selector: { matchLabels: { [mapiLabels.machineSet]: fixed } },
        unhealthyConditions: [{ type: 'Ready', status: 'False', timeout: '300s' }],
      },
    });
    await runningMachines(openshift, 7);
  });
  after(() => openshift?.clusterVersionOperator.assertCrdsUnchanged().finally(() => sandbox.stop()));
  beforeEach(skipAfterFailure);

  function command(...args: string[]) {
    const trust = args[0] === 'status' ? [] : ['--thumbprint', sandbox.simulator.thumbprint];
    return runCommand(['migrate', ...args, ...trust, '--kubeconfig', sandbox.controlPlane.kubeconfigPath]);
  }

  async function untouched<T>(work: () => Promise<T>): Promise<T> {
    const before = await workloadOf(sandbox);
    await sandbox.simulator.resetStats();
    const result = await work();
    assert.deepEqual((await sandbox.simulator.stats()).mutations, []);
    assert.deepEqual(await workloadOf(sandbox), before);
    return result;
  }

  const scale = (kind: string, name: string, replicas: number) =>
    sandbox.kubectl(['scale', `${kind}/${name}`, `--namespace=${namespace}`, `--replicas=${replicas}`]);
  const namesOf = async (...all: Parameters<typeof listed>) =>
    (await listed(...all)).map(({ metadata }) => metadata.name as string);

  it("asks for an authority or a thumbprint when the cluster's own bundle does not cover vCenter", async () => {
    const { client, controlPlane, directory, simulator } = sandbox;
    const plan = (...flags: string[]) =>
      runCommand(['migrate', 'plan', ...flags, '--kubeconfig', controlPlane.kubeconfigPath]);
    await client.delete(configMaps, { namespace: 'openshift-config', name: 'user-ca-bundle' });
    const { code, stdout, stderr } = await plan();
    assert.equal(code, 1);
    assert.match(
      stdout + stderr,
      /is not trusted by the system's roots.* as --thumbprint.*user-ca-bundle.*--ca-file/,
    );
    writeFileSync(join(directory, 'vcenter.pem'), simulator.caBundle);
    assert.equal((await plan('--ca-file', join(directory, 'vcenter.pem'))).code, 0);
  });

  it('plans without a change, and matches each Machine to its VM', async () => {
    const before = await stateOf(sandbox, '');
    const { code, stdout, stderr } = await untouched(() => command('plan', '-o', 'json'));
    assert.equal(code, 0, stdout + stderr);
    const plan = JSON.parse(stdout);
    assert.deepEqual(
      plan.masters,
      [0, 1, 2].map((index) => `${INFRA_ID}-master-${index}`),
    );
    assert.deepEqual(
      plan.units.map((unit: any) => [
        unit.kind,
        unit.name,
        unit.machines.map((each: any) => each.claims.length),
      ]),
      [
        ['MachineSet', dynamic, [0, 0]],
        ['MachineSet', fixed, [1]],
        ['Machine', loner, [0]],
      ],
    );
    for (const { name, node, vm, providerID } of plan.units.flatMap((unit: any) => unit.machines)) {
      const { moref, biosUuid } = (await sandbox.simulator.vm(name))!;
      assert.deepEqual([node, vm, providerID], [name, moref, `vsphere://${biosUuid}`]);
    }
    assert.deepEqual(await stateOf(sandbox, ''), before);
    assert.deepEqual([await listed(sandbox, clusters), await listed(sandbox, leases, lock.name)], [[], []]);
  });

  it('refuses masters, another provider, a renamed VM and a set that would steal Machines, each with the reason', async () => {
    const { client, simulator } = sandbox;
    const template = {
      metadata: { labels: providerLabels },
      spec: { containers: [{ name: 'manager', image: 'none', args: ['--leader-elect'] }] },
    };
    const rival = await client.create<any>(deployments, {
      metadata: { namespace: 'default', name: 'capv-controller-manager', labels: providerLabels },
      spec: { selector: { matchLabels: providerLabels }, template },
    });
    const copied = workerSet(openshift, 'static', { replicas: 0 });
    const thief = await client.create<any>(mapiMachineSets, {
      ...copied,
      metadata: { namespace, name: 'copied' },
    });
    const [renamed] = await namesOf(sandbox, mapiMachines, dynamic);
    await simulator.rename(renamed!, 'renamed');

    const { code, stdout } = await command('apply', `${INFRA_ID}-master-0`, dynamic, fixed);
    assert.equal(code, 1);
    assert.match(
      stdout,
      /master-0: Master: masters stay with Machine API, because OpenShift's etcd operator/,
    );
    assert.match(stdout, /OtherProviderActive: another vSphere provider runs in namespace default/);
    assert.match(stdout, new RegExp(`${renamed}: VMRenamed: its VM is called "renamed"`));
    assert.match(stdout, /machinesets.machine.openshift.io\/copied: SelectorsOverlap/);
    assert.match(stdout, /4 blockers. Nothing was changed/);
    assert.deepEqual(
      [await listed(sandbox, clusters), await listed(sandbox, configMaps, 'migration')],
      [[], []],
    );

    await simulator.rename('renamed', renamed!);
    await client.delete(deployments, rival.metadata);
    await client.delete(mapiMachineSets, thief.metadata);
  });

  it('refuses a second run, stops when it loses the lock, and outlasts the lock of a dead run', async () => {
    const brisk = { ...terms, retryPeriodMs: 50 };
    const writes: string[] = [];
    const first = run(
      sandbox,
      'apply',
      [fixed],
      {
        async after(write) {
          writes.push(write);
          await assert.rejects(
            run(sandbox, 'rollback', [], {}, { terms: { ...brisk, identity: 'second' } }),
            new RegExp(`another capv-ts migrate is running \\(${terms.identity}\\)`),
          );
          await sandbox.client.patch(leases, lock, {
            spec: { holderIdentity: 'dead', leaseDurationSeconds: 2 },
          });
          await run(sandbox, 'rollback', [], {}, { terms: { ...brisk, identity: 'third' } });
        },
      },
      { terms: brisk },
    );
    await assert.rejects(first, { name: 'LeadershipLost' });
    assert.equal(writes.length, 1);
  });

  it('holds scaling, health checks and Machine API while it is under way, and gives them back', async () => {
    const before = await stateOf(sandbox, fixed);
    await untouched(async () => {
      await assert.rejects(run(sandbox, 'apply', [fixed], killAfter(/^patch configmaps/)), Killed);
      await assert.rejects(
        scale('machinesets.machine.openshift.io', fixed, 0),
        /capv-ts migrate is moving MachineSet/,
      );
      const [check] = await listed(sandbox, mapiHealthChecks);
      assert.ok(check.metadata.annotations[annotations.paused]);
      for (const { status } of [
        ...(await listed(sandbox, mapiMachines, fixed)),
        ...(await listed(sandbox, mapiMachineSets, fixed)),
      ]) {
        assert.equal(status.authoritativeAPI, featureSet === 'Default' ? undefined : 'Migrating');
      }
      await run(sandbox, 'rollback', [fixed]);
    });
    assert.deepEqual(await stateOf(sandbox, fixed), before);
  });

  it('comes back as it was, under a share of the faults', async () => {
    const original = await stateOf(sandbox, fixed);
    const machineNames = await namesOf(sandbox, mapiMachines, fixed);
    await untouched(() =>
      withManagersAside([sandbox], async () => {
        const choice = {
          faults: ['crash-before', 'crash-after', 'reply-lost'] as const,
          share: 0.005,
          seed: featureSet === 'Default' ? 1 : 2,
        };
        await assertSurvived([migrate, rollback], { sandbox, machineNames }, choice);
        await sandbox.client.delete(secrets, KUBECONFIG);
      }),
    );
    await sandbox.client.delete(capiHealthChecks, { namespace, name: fixed });
    assert.deepEqual(await stateOf(sandbox, fixed), original);
  });

  it('turns back from the middle of either direction', async () => {
    await scale('machinesets.machine.openshift.io', fixed, 2);
    await runningMachines(openshift, 2, 'static');
    const original = await stateOf(sandbox, fixed);
    await untouched(async () => {
      // One Machine is being deleted, the other is an orphan, and their set has gone.
      await assert.rejects(run(sandbox, 'apply', [fixed], killAfter(/^delete machines\.machine/)), Killed);
      await run(sandbox, 'rollback', [fixed]);
      assert.deepEqual(await stateOf(sandbox, fixed), original);

      await assert.rejects(run(sandbox, 'apply', [fixed], killAfter(/^patch vspherevms/)), Killed);
      await assert.rejects(run(sandbox, 'rollback', [fixed], killAfter(/^patch vspherevms/)), Killed);
    });
    // The next run would wait 30 seconds for the lock of the one that was killed.
    await sandbox.client.delete(leases, lock);
  });

  it('migrates every worker, leaves the masters, and makes no call that changes a VM', async () => {
    const { code, stdout, stderr } = await untouched(() => command('apply', '--all', '-o', 'json'));
    assert.equal(code, 0, stdout + stderr);
    assert.match(stderr, new RegExp(`MachineSet/${dynamic}: Leaving\n  Create Cluster API's objects`));
    const migrated = { phase: 'Migrated', machineAPI: 0 };
    assert.deepEqual(JSON.parse(stdout).units, [
      { kind: 'MachineSet', name: dynamic, ...migrated, replicas: 2, clusterAPI: 2 },
      { kind: 'MachineSet', name: fixed, ...migrated, replicas: 2, clusterAPI: 2 },
      { kind: 'Machine', name: loner, ...migrated, clusterAPI: 1 },
    ]);
    assert.deepEqual(await namesOf(sandbox, mapiMachines), await namesOf(sandbox, nodes, 'master'));
    const state = Object.values(await stateOf(sandbox, INFRA_ID));
    assert.deepEqual(
      state.filter((each: any) => each.pause !== undefined),
      [],
    );

    const journals = JSON.stringify((await listed(sandbox, configMaps, 'migration')).map(journalOf));
    assert.match(journals, /"providerSpec"/);
    assert.doesNotMatch(journals, /"kind":"Secret"/);
    for (const form of ['utf8', 'base64'] as const)
      assert.ok(!journals.includes(`"${Buffer.from(sandbox.simulator.password).toString(form)}"`));
    for (const { metadata } of await listed(sandbox, vsphereVMs)) {
      const { reason, message } = await waitFor(`a verdict on ${metadata.name}`, async () => {
        const verdict = conditionOf(
          await sandbox.client.get(vsphereVMs, metadata),
          'VirtualMachineUnchanged',
        );
        return verdict?.status !== 'Unknown' && verdict;
      });
      assert.equal(reason, 'NoDrift', message);
    }
  });

  it('scales up, and drains when it scales down', async () => {
    const [leaving] = await namesOf(sandbox, machines, fixed);
    const pod = await placePod(sandbox, leaving!);
    const withNodes = (count: number) =>
      waitFor(
        `${count} Machines with Nodes`,
        async () => {
          const all = await listed(sandbox, machines);
          return all.length === count && all.every(({ status }) => status?.nodeRef);
        },
        120_000,
        250,
      );
    await Promise.all([dynamic, fixed].map((name) => scale('machinesets.cluster.x-k8s.io', name, 3)));
    await withNodes(7);

    const metadata = { annotations: { 'cluster.x-k8s.io/delete-machine': 'yes' } };
    await sandbox.client.patch(machines, { namespace, name: leaving! }, { metadata });
    await scale('machinesets.cluster.x-k8s.io', fixed, 2);
    await withNodes(6);
    assert.equal(await sandbox.client.get(pods, pod.metadata), undefined);
    assert.equal(await sandbox.simulator.vm(leaving!), undefined);
    for (const resource of [nodes, ipAddressClaims])
      assert.deepEqual(await namesOf(sandbox, resource, leaving), []);
  });

  it("rolls back old and new Machines while Machine API's adoptions meet conflicts", async () => {
    const { client } = sandbox;
    const [policies, bindings] = policyKinds as [any, any];
    const metadata = { name: 'no-adoption' };
    const earlier = openshift.log();
    const logged = (pattern: RegExp) => openshift.log().split(pattern).length > earlier.split(pattern).length;
    const names = await namesOf(sandbox, machines);
    // Keeps the set from adopting until it has met a real conflict, and has tried to make up its number.
    await client.create<any>(policies, {
      metadata,
      spec: {
        matchConstraints: {
          resourceRules: [
            {
              apiGroups: [mapiMachines.group],
              apiVersions: ['*'],
              operations: ['UPDATE'],
              resources: ['machines'],
            },
          ],
        },
        validations: [{ expression: '!has(object.metadata.ownerReferences)' }],
      },
    });
    await client.create<any>(bindings, {
      metadata,
      spec: { policyName: metadata.name, validationActions: ['Deny'] },
    });
    async function forceConflicts() {
      const busy = names.filter((name) => name.startsWith(dynamic));
      let count = 0;
      const touch = (name: string) =>
        client.patch(
          mapiMachines,
          { namespace, name },
          { metadata: { annotations: { 'example.com/busy': String(count++) } } },
        );
      await waitFor(
        'a miscount',
        async () => {
          await Promise.all(
            busy.map(async (name) => {
              for (let round = 0; round < 10; round++) await touch(name);
            }),
          );
          return (
            logged(/Failed to adopt Machine.*the object has been modified/) &&
            logged(/Unable to create Machine.*capv-ts migrate is moving/)
          );
        },
        60_000,
        1,
      );
      await client.delete(bindings, metadata);
      // After so many failures the set would not try again by itself for a minute.
      await waitFor(
        'the adoption',
        async () => (await touch(busy[0]!)).metadata.ownerReferences,
        60_000,
        250,
      );
    }

    let conflicts: Promise<void> | undefined;
    await untouched(async () => {
      await run(sandbox, 'rollback', [], {
        after(write) {
          if (write.startsWith('create machinesets.machine')) conflicts ??= forceConflicts();
        },
      }).finally(() => conflicts);
      assert.ok(conflicts);
    });
    const returned = (await runningMachines(openshift, 9)).filter(
      ({ metadata }) => !metadata.name.includes('master'),
    );
    assert.deepEqual(
      returned.map(({ metadata, status }: any) => [metadata.name, status.nodeRef.name]),
      names.map((name) => [name, name]),
    );
    assert.deepEqual(
      (await listed(sandbox, mapiMachineSets)).map(({ spec }) => [spec.replicas, spec.deletePolicy]),
      [
        [3, 'Oldest'],
        [2, 'Oldest'],
      ],
    );
    const [single] = await listed(sandbox, mapiMachines, loner);
    assert.deepEqual(single.spec.lifecycleHooks, { preDrain: [{ name: 'Backup', owner: 'someone' }] });
    for (const resource of [machineSets, machines, vsphereVMs, configMaps])
      assert.deepEqual(await namesOf(sandbox, resource, INFRA_ID), []);
  });

  it('lets Machine API drain and replace a machine that it did not make', async () => {
    const vms = await sandbox.simulator.vms();
    const { name } = vms.find((vm) => vm.name.startsWith(fixed) && vm.extraConfig['capv-ts.owner'])!;
    assert.deepEqual(await unclaimedVms(sandbox), []);
    const pod = await placePod(sandbox, name);
    await sandbox.client.delete(mapiMachines, { namespace, name });
    await waitFor(
      'its claim to go',
      async () => (await namesOf(sandbox, ipAddressClaims, name)).length === 0,
      120_000,
      250,
    );
    await runningMachines(openshift, 2, 'static');
    assert.equal(await sandbox.client.get(pods, pod.metadata), undefined);
    assert.equal(await sandbox.simulator.vm(name), undefined);
    assert.deepEqual(await namesOf(sandbox, nodes, fixed), await namesOf(sandbox, mapiMachines, fixed));
  });
}
