import assert from 'node:assert/strict';
import { annotations } from '../../api/names.ts';
import { lastLines, waitFor } from '../../hack/sandbox/processes.ts';
import { type FullSandbox, startSandbox } from '../../hack/sandbox/sandbox.ts';
import { deleteWorkload, isControlPlane, type ObservedMachine, settle } from '../../hack/sandbox/settle.ts';
import type { SimulatedVm } from '../../hack/sandbox/simulator.ts';
import { type InstalledProvider, installGoCapv, installOurs, uninstall } from '../../hack/sandbox/swap.ts';
import {
  allReconciled,
  assertVmsMatch,
  CLUSTER_KINDS,
  list,
  namesOf,
  providerIdsOf,
  scaleWorkers,
  skipAfterFailure,
} from './support.ts';

const { CAPV_TS_GO_MANAGER: manager = '', CAPV_TS_GO_COMPONENTS: components = '' } = process.env;

describe('replacing a running Go CAPV', function () {
  if (!manager || !components) {
    it.skip('is skipped: set CAPV_TS_GO_MANAGER and CAPV_TS_GO_COMPONENTS to the paths of a Go CAPV');
    return;
  }
  this.timeout(8 * 60_000);

  let sandbox: FullSandbox;
  let provider: InstalledProvider;
  let bystanders: SimulatedVm[];
  let filesAtStart: string[];
  let machines: ObservedMachine[];

  const goCapv = () => installGoCapv(sandbox, { manager, components });
  const ours = () => installOurs(sandbox);
  const patch = (object: string, spec: object) =>
    sandbox.kubectl(['patch', object, '--type=merge', `--patch=${JSON.stringify({ spec })}`]);

  async function reach(workers: number, without?: ObservedMachine[]) {
    machines = await settle(sandbox, { controlPlanes: 1, workers, without });
    await assertVmsMatch(sandbox, machines);
  }

  /** Returns the calls that changed something in vCenter, from the pause until the successor has seen every object. */
  async function swapTo(install: () => Promise<InstalledProvider>) {
    const before = providerIdsOf(machines);
    await sandbox.simulator.resetStats();
    await patch('cluster/demo', { paused: true });
    const kinds = 'vsphereclusters,vspheremachines,vspherevms';
    await sandbox.kubectl(['wait', kinds, '--all', '--for=condition=Paused', '--timeout=2m']);
    await uninstall(sandbox, provider);
    provider = await install();
    await patch('cluster/demo', { paused: false });
    await allReconciled(sandbox);
    await reach(machines.length - 1);
    assert.deepEqual(providerIdsOf(machines), before);
    return (await sandbox.simulator.stats()).mutations;
  }

  before(async () => {
    sandbox = await startSandbox({ profile: 'full' });
    bystanders = await sandbox.simulator.vms();
    filesAtStart = await sandbox.simulator.datastoreFiles();
    await uninstall(sandbox, sandbox.manager, ['--include-crd']);
    await waitFor(
      'our CRDs to go',
      async () => !(await sandbox.kubectl(['get', 'crds'])).includes('vsphere'),
    );
    provider = await goCapv();
  });
  after(async () => {
    await provider?.stop();
    await sandbox?.stop();
  });
  beforeEach(skipAfterFailure);
  afterEach(function () {
    if (this.currentTest?.isFailed()) console.error(lastLines(provider.log()));
  });

  it('starts from a cluster that Go CAPV built', async () => {
    // Only our admission drops the empty policy of our template.
    const edit = (manifest: string) => manifest.replaceAll(/^ *storagePolicyName: ""\n/gm, '');
    await sandbox.workload.create({ controlPlanes: 1, workers: 0, edit });
    const [{ apiVersion, kind, spec }] = await list(sandbox, 'vspheremachinetemplates');
    spec.template.spec.dataDisks = [{ name: 'images', sizeGiB: 5 }];
    const reference = { name: 'demo-data' };
    const template = JSON.stringify({ apiVersion, kind, metadata: reference, spec });
    await sandbox.kubectl(['create', '--filename=-'], template);
    await patch('machinedeployment/demo-md-0', {
      replicas: 2,
      template: { spec: { infrastructureRef: reference } },
    });
    await reach(2);
    for (const { metadata } of await list(sandbox, 'vspherevms')) {
      assert.equal((await sandbox.simulator.vm(metadata.name))!.instanceUuid, metadata.uid);
      assert.equal(metadata.annotations?.[annotations.instanceUuid], undefined);
    }
  });

  it('takes over without changing a VM', async () => {
    const vms = await sandbox.simulator.vms();
    assert.deepEqual(await swapTo(ours), []);
    assert.deepEqual(await sandbox.simulator.vms(), vms);
    for (const { metadata } of await list(sandbox, 'vspherevms')) {
      assert.equal(metadata.annotations[annotations.instanceUuid], metadata.uid);
    }
    // Such as a remark that Go CAPV's VSphereVM differs from the one that we would have made.
    const conditions = (await list(sandbox, 'vspheremachines,vspherevms')).flatMap(
      ({ status }) => status.conditions,
    );
    assert.deepEqual(
      conditions.filter(({ message }) => message),
      [],
    );
  });

  it('scales up', async () => {
    await scaleWorkers(sandbox, 3);
    await reach(3);
  });

  it("rolls the workers, which destroys Go CAPV's VMs", async () => {
    const old = machines.filter((machine) => !isControlPlane(machine));
    await patch('machinedeployment/demo-md-0', {
      replicas: 2,
      template: { spec: { infrastructureRef: { name: 'demo-worker' } } },
    });
    await reach(2, old);
  });

  it('goes back to Go CAPV, which only rewrites the metadata of our VMs', async () => {
    const madeByUs = machines.filter((each) => !isControlPlane(each)).map(({ metadata }) => metadata.name);
    const withoutMetadata = async () =>
      (await sandbox.simulator.vms()).map((vm) => ({
        ...vm,
        extraConfig: { ...vm.extraConfig, 'guestinfo.metadata': '' },
      }));
    const vms = await withoutMetadata();
    await swapTo(goCapv);
    // It clears Paused before it looks at the VM.
    await waitFor('one reconfiguration of each', async () => {
      const { mutations } = await sandbox.simulator.stats();
      assert.deepEqual(
        mutations.map(({ method, target }) => `${method} ${target}`).toSorted(),
        madeByUs.map((name) => `ReconfigVM_Task ${name}`).toSorted(),
      );
      return true;
    });
    assert.deepEqual(await withoutMetadata(), vms);
  });

  it('lets Go CAPV destroy a VM of ours', async () => {
    await scaleWorkers(sandbox, 1);
    await reach(1);
  });

  it('takes over again, and deletes the cluster, leaving vCenter as it was', async () => {
    assert.deepEqual(await swapTo(ours), []);
    await deleteWorkload(sandbox);
    assert.deepEqual(await sandbox.simulator.vms(), bystanders);
    assert.deepEqual(await sandbox.simulator.datastoreFiles(), filesAtStart);
    await waitFor('the garbage collector', async () => {
      assert.deepEqual(namesOf(await list(sandbox, CLUSTER_KINDS)), []);
      return true;
    });
  });
});
