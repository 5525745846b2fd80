import assert from 'node:assert/strict';
import { vsphereMachineTemplates } from '../../api/v1beta2/vsphere-machine-template.ts';
import { waitFor } from '../../hack/sandbox/processes.ts';
import { type FullSandbox, startSandbox } from '../../hack/sandbox/sandbox.ts';
import { type ObservedMachine, settle } from '../../hack/sandbox/settle.ts';
import { createZone } from '../../hack/sandbox/zones.ts';
import { type RawClusterConfig, readClusterBySoap } from '../integration/simulator/raw-rules.ts';
import { rebalanceSteps } from './rebalance-steps.ts';

const SIZE = { controlPlanes: 3, workers: 0 };
const ZONES = ['a', 'b', 'c'];
const ZONED_PATH = '/DC0/host/campus';
const NEW_CPUS = 4;

function namesOf(machines: readonly ObservedMachine[]) {
  return machines.map(({ metadata }) => metadata.name).toSorted();
}

/** Brings the control plane up, gives it a new template, and returns the Machines that replace the first. */
async function roll(sandbox: FullSandbox, edit?: (manifest: string) => string) {
  const { client, workload, kubectl } = sandbox;
  const { name, namespace } = workload;
  await workload.create({ ...SIZE, edit });
  const old = await settle(sandbox, SIZE);

  const { spec } = (await client.get(vsphereMachineTemplates, { namespace, name }))!;
  spec.template.spec.numCPUs = NEW_CPUS;
  await client.create(vsphereMachineTemplates, { metadata: { namespace, name: 'larger' }, spec });
  const patch = JSON.stringify({
    spec: { machineTemplate: { spec: { infrastructureRef: { name: 'larger' } } } },
  });
  await kubectl([
    'patch',
    `kubeadmcontrolplane/${name}`,
    `--namespace=${namespace}`,
    '--type=merge',
    `--patch=${patch}`,
  ]);
  return settle(sandbox, { ...SIZE, without: old });
}

describe('a KubeadmControlPlane rollout', function () {
  this.timeout(10 * 60_000);

  let sandbox: FullSandbox;
  const earlier = new Map<string | undefined, RawClusterConfig>();
  let single: Promise<ObservedMachine[]>;
  let zoned: Promise<ObservedMachine[]>;

  /** Exactly the live VMs exist and are in the provider's rule, each on its own host; the rest is as it was. */
  async function assertRuleFollowed(cluster: string, machines: ObservedMachine[], path?: string) {
    const { simulator } = sandbox;
    const names = namesOf(machines);
    const before = earlier.get(path)!;
    const after = await waitFor(
      'the rule to hold the new machines',
      async () => {
        const config = await readClusterBySoap(simulator, path);
        const added = config.rules.filter(({ kind, name }) => kind !== 'vmHost' && name !== 'databases');
        assert.deepEqual(
          added.map(({ kind, enabled, vms }) => ({ kind, enabled, vms })),
          [{ kind: 'antiAffinity', enabled: true, vms: names }],
        );
        return config;
      },
      30_000,
      500,
    );
    assert.deepEqual(
      after.rules.filter(({ name }) => name === 'databases'),
      before.rules,
    );
    assert.equal(after.otherSettings, before.otherSettings);

    const vms = (await simulator.vms()).filter(({ name }) => name.startsWith(`${cluster}-`));
    assert.deepEqual(
      vms.map(({ name, biosUuid, cpus }) => `${name} vsphere://${biosUuid} ${cpus}`).toSorted(),
      machines.map(({ metadata, spec }) => `${metadata.name} ${spec.providerID} ${NEW_CPUS}`).toSorted(),
    );
    assert.equal(new Set(vms.map(({ host }) => host)).size, 3);
    return after;
  }

  before(async () => {
    sandbox = await startSandbox({ profile: 'full' });
    const { simulator } = sandbox;
    const { hosts } = await simulator.createCluster({ name: 'campus', hosts: 6 });
    for (const [cluster, path] of [[simulator.inventory.cluster], ['campus', ZONED_PATH]] as [
      string,
      string?,
    ][]) {
      const vms = [`db1-${cluster}`, `db2-${cluster}`];
      for (const name of vms) await simulator.createVm({ name, host: cluster });
      await simulator.setRule(cluster, 'databases', { vms });
      await simulator.setCluster(cluster, {
        ha: { reservedPercent: 25, options: { 'das.iostatsinterval': '60' } },
      });
      earlier.set(path, await readClusterBySoap(simulator, path));
    }
    for (const [index, name] of ZONES.entries()) {
      const own = hosts.slice(2 * index, 2 * index + 2);
      await createZone(sandbox, name, { computeCluster: 'campus', hosts: own, labels: { site: 'campus' } });
    }

    const selector = '  failureDomainSelector: { matchLabels: { site: campus } }\n';
    single = roll(sandbox);
    zoned = sandbox
      .addWorkload('zoned')
      .then((other) => roll(other, (manifest) => manifest.replace(/^ {2}identityRef:/m, `${selector}$&`)));
    // Their tests report them.
    void Promise.allSettled([single, zoned]);
  });
  after(() => sandbox?.stop());

  it('on three hosts, with one surge machine, ends with the new machines in the rule', async () => {
    await assertRuleFollowed('demo', await single);
    const { mutations } = await sandbox.simulator.stats();
    const steps = mutations.filter(
      ({ method, target }) => target.startsWith('demo-') && /^(PowerOn|Destroy)/.test(method),
    );
    // No power-on had to be repeated, and each came while three others ran.
    assert.equal(steps.map(({ method }) => method[0]).join(''), 'PPPPDPDPD');
  });

  it('across three zones ends with the new machines in the rule, and one in each VM group', async () => {
    const machines = await zoned;
    const { groups } = await assertRuleFollowed('zoned', machines, ZONED_PATH);
    const inZone = (zone: string) => machines.filter(({ spec }) => (spec as any).failureDomain === zone);
    assert.deepEqual(
      ZONES.map((zone) => inZone(zone).length),
      [1, 1, 1],
    );
    assert.deepEqual(
      ZONES.map((zone) => groups.find(({ name }) => name === `${zone}-vms`)?.members),
      ZONES.map((zone) => namesOf(inZone(zone))),
    );
  });

  rebalanceSteps(() => sandbox);
});
