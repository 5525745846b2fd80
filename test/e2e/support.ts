import assert from 'node:assert/strict';
import { waitFor } from '../../hack/sandbox/processes.ts';
import type { FullSandbox, Sandbox } from '../../hack/sandbox/sandbox.ts';
import type { Managed, ObservedMachine } from '../../hack/sandbox/settle.ts';
import { runCommand } from '../integration/doctor/support.ts';

export const CLUSTER_KINDS =
  'clusters,machines,vsphereclusters,vspheremachines,vspherevms,vspheremachinetemplates';

/** What `capv-ts orphans list` says of the VMs in the sandbox's vCenter, as "VERDICT REASON". */
export async function unclaimedVms({ controlPlane, simulator }: Pick<Sandbox, 'controlPlane' | 'simulator'>) {
  const { server, thumbprint, username, password } = simulator;
  const flags = [
    `--kubeconfig=${controlPlane.kubeconfigPath}`,
    `--server=${server}`,
    `--thumbprint=${thumbprint}`,
  ];
  const env = { VSPHERE_USERNAME: username, VSPHERE_PASSWORD: password };
  const { code, stdout, stderr } = await runCommand(['orphans', 'list', '-o', 'json', ...flags], '', env);
  assert.equal(code, 0, stderr);
  const items: any[] = JSON.parse(stdout).items;
  return items.filter(({ kind }) => kind === 'VM').map(({ verdict, reason }) => `${verdict} ${reason}`);
}

export async function list({ kubectl }: FullSandbox, kinds: string): Promise<any[]> {
  return JSON.parse(await kubectl(['get', kinds, '--all-namespaces', '--output=json'])).items;
}

export function namesOf(objects: any[]) {
  return objects.map(({ kind, metadata }) => `${kind}/${metadata.name}`).toSorted();
}

export function providerIdsOf(machines: readonly ObservedMachine[]) {
  return machines.map(({ metadata, spec }) => `${metadata.name} ${spec.providerID}`).toSorted();
}

export function scaleWorkers({ kubectl, workload }: Managed, count: number) {
  return kubectl([
    'scale',
    `machinedeployment/${workload.name}-md-0`,
    `--namespace=${workload.namespace}`,
    `--replicas=${count}`,
  ]);
}

/** The VMs in the cluster's folder are those of these Machines, and no others. */
export async function assertVmsMatch({ simulator }: FullSandbox, machines: readonly ObservedMachine[]) {
  const vms = (await simulator.vms()).filter(({ path }) => path.startsWith(`${simulator.inventory.folder}/`));
  assert.deepEqual(
    vms.map(({ name, biosUuid }) => `${name} vsphere://${biosUuid}`).toSorted(),
    providerIdsOf(machines),
  );
}

/** Waits until a provider has worked on every object since it was unpaused, and found it ready. */
export function allReconciled(sandbox: FullSandbox) {
  return waitFor(
    'every object to be ready and not paused',
    async () => {
      const objects = await list(sandbox, 'vsphereclusters,vspheremachines,vspherevms');
      assert.notEqual(objects.length, 0);
      for (const { kind, metadata, status } of objects) {
        // Go CAPV 1.15 serves only v1beta1.
        const conditions = status?.v1beta2?.conditions ?? status?.conditions;
        const of = (type: string) => conditions?.find((each: any) => each.type === type)?.status;
        const settled = of('Ready') === 'True' && of('Paused') === 'False';
        assert.ok(settled, `${kind} ${metadata.name}: ${JSON.stringify(status)}`);
      }
      return true;
    },
    120_000,
    500,
  );
}

/** For suites in which each step builds on the one before. */
export function skipAfterFailure(this: Mocha.Context) {
  if (this.currentTest?.parent?.tests.some((test) => test.isFailed())) this.skip();
}

/** What `clusterctl upgrade plan` offers for our provider. */
export function nextVersionIn(plan: string) {
  return /^infrastructure-vsphere +capv-system +InfrastructureProvider +\S+ +(.*\S)/m.exec(plan)?.[1];
}
