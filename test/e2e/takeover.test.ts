import assert from 'node:assert/strict';
import { annotations } from '../../api/names.ts';
import { lastLines, waitFor } from '../../hack/sandbox/processes.ts';
import { type FullSandbox, startSandbox } from '../../hack/sandbox/sandbox.ts';
import { deleteWorkload, isControlPlane, type ObservedMachine, settle } from '../../hack/sandbox/settle.ts';
import type { SimulatedVm } from '../../hack/sandbox/simulator.ts';
import {
  followGuide,
  installGoCapv,
  type RunningProvider,
  seriesOf,
  uninstall,
  upgrade,
} from '../../hack/sandbox/swap.ts';
import { diagnose } from '../../pkg/doctor/diagnose.ts';
import {
  allReconciled,
  assertVmsMatch,
  CLUSTER_KINDS,
  list,
  namesOf,
  nextVersionIn,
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
  let provider: RunningProvider;
  let bystanders: SimulatedVm[];
  let filesAtStart: string[];
  let machines: ObservedMachine[];

  const goCapv = { manager, components };
  const patch = (object: string, spec: object) =>
    sandbox.kubectl(['patch', object, '--type=merge', `--patch=${JSON.stringify({ spec })}`]);

  function forGoCapv(manifest: string) {
    // Only our admission drops the empty policy of our template.
    const edited = manifest.replaceAll(/^ *storagePolicyName: ""\n/gm, '');
    if (seriesOf(goCapv) === '1.16') return edited;
    return edited.replaceAll(
      'infrastructure.cluster.x-k8s.io/v1beta2',
      'infrastructure.cluster.x-k8s.io/v1beta1',
    );
  }

  async function reach(workers: number, without?: ObservedMachine[]) {
    machines = await settle(sandbox, { controlPlanes: 1, workers, without });
    await assertVmsMatch(sandbox, machines);
  }

  /** Returns the calls that changed something in vCenter, from the pause until the successor has seen every object. */
  async function swap(replace: () => Promise<void>) {
    const before = providerIdsOf(machines);
    await sandbox.simulator.resetStats();
    await followGuide(sandbox, 'Pause');
    await replace();
    await followGuide(sandbox, 'Resume');
    await allReconciled(sandbox);
    await reach(machines.length - 1);
    assert.deepEqual(providerIdsOf(machines), before);
    return (await sandbox.simulator.stats()).mutations;
  }

  async function assertDoctorAgrees(returnToGoCapv: boolean) {
    const kubeconfig = sandbox.controlPlane.kubeconfigPath;
    const report = await diagnose([], { managerNamespace: 'capv-system', kubeconfig, returnToGoCapv });
    assert.ok(report.ok, JSON.stringify(report));
  }

  async function takeOver() {
    const { clusterctl } = sandbox;
    const plan = await clusterctl.run(['upgrade', 'plan']);
    assert.equal(nextVersionIn(plan), clusterctl.provider.replace('vsphere:', ''));
    await upgrade(sandbox, provider, clusterctl.provider);
    await followGuide(sandbox, "Remove Go CAPV's roles");
    provider = sandbox.manager;
    await sandbox.manager.redeploy();
  }

  async function goBack() {
    if (seriesOf(goCapv) === '1.15') await followGuide(sandbox, 'Store v1beta1 again, for 1.15 only');
    await uninstall(sandbox);
    provider = await installGoCapv(sandbox, goCapv);
  }

  before(async () => {
    sandbox = await startSandbox({ profile: 'full' });
    bystanders = await sandbox.simulator.vms();
    filesAtStart = await sandbox.simulator.datastoreFiles();
    await uninstall(sandbox, ['--include-crd']);
    await waitFor(
      'our CRDs to go',
      async () => !(await sandbox.kubectl(['get', 'crds'])).includes('vsphere'),
    );
    provider = await installGoCapv(sandbox, goCapv);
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
    await sandbox.workload.create({ controlPlanes: 1, workers: 0, edit: forGoCapv });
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
    await assertDoctorAgrees(false);
    assert.deepEqual(await swap(takeOver), []);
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
    await waitFor('a verdict on drift', async () => {
      for (const { status } of await list(sandbox, 'vspheremachines,vspherevms')) {
        const verdict = status.conditions.find(({ type }: any) => type === 'VirtualMachineUnchanged');
        assert.equal(verdict?.reason, 'NoDrift', verdict?.message);
      }
      return true;
    });
  });

  it('leaves every object stored as v1beta2', async () => {
    await waitFor('the migration', async () => {
      for (const { metadata, status } of await list(sandbox, 'crds')) {
        if (metadata.name.startsWith('vsphere')) assert.deepEqual(status.storedVersions, ['v1beta2']);
      }
      return true;
    });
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
    await followGuide(sandbox, 'Remove what Go CAPV does not know');
    await assertDoctorAgrees(true);
    await swap(goBack);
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

  it('lets Go CAPV destroy a VM of ours, and make one more', async () => {
    await scaleWorkers(sandbox, 1);
    await reach(1);
    await scaleWorkers(sandbox, 2);
    await reach(2);
  });

  it('takes over again, and deletes the cluster, leaving vCenter as it was', async () => {
    assert.deepEqual(await swap(takeOver), []);
    await deleteWorkload(sandbox);
    assert.deepEqual(await sandbox.simulator.vms(), bystanders);
    assert.deepEqual(await sandbox.simulator.datastoreFiles(), filesAtStart);
    await waitFor('the garbage collector', async () => {
      assert.deepEqual(namesOf(await list(sandbox, CLUSTER_KINDS)), []);
      return true;
    });
  });
});
