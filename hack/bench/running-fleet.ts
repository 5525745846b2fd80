// Clusters whose VMs run already, made without a manager. That is far quicker, and every call is then a command's own.
import { randomUUID } from 'node:crypto';
import { annotations, labels } from '../../api/names.ts';
import { vsphereMachines } from '../../api/v1beta2/vsphere-machine.ts';
import { vsphereVMs } from '../../api/v1beta2/vsphere-vm.ts';
import { renderComponents } from '../../pkg/components/provider.ts';
import { referenceTo } from '../../pkg/resolve/relations.ts';
import { marks } from '../../pkg/vm/marks.ts';
import {
  type ClusterFixture,
  createCluster,
  createMachine,
  type MachineOptions,
} from '../sandbox/fixtures.ts';
import { installLight } from '../sandbox/light-install.ts';
import { MANAGER_USER } from '../sandbox/manager.ts';
import type { NewVm } from '../sandbox/simulator/inventory.ts';
import { createZone } from '../sandbox/zones.ts';
import { inParallel } from './loads.ts';
import type { Stack } from './stack.ts';
import { sum } from './traffic.ts';

const ZONES = ['zone-a', 'zone-b', 'zone-c'];
const HOSTS_PER_ZONE = 8;

const upTo = (count: number): number[] => Array.from({ length: count }, (_, index) => index);

/** Installs the kinds without their webhooks. Gives a kubeconfig that may do everything, and whose requests are audited. */
export async function installKinds({ client, controlPlane }: Stack): Promise<string> {
  const components = renderComponents()
    .split(/^---\n/m)
    .filter((document) => /^kind: (CustomResourceDefinition|Namespace|ServiceAccount)$/m.test(document))
    .join('---\n');
  await installLight(client, {}, { components });
  await controlPlane.kubectl([
    'create',
    'clusterrolebinding',
    'all',
    '--clusterrole=cluster-admin',
    `--user=${MANAGER_USER}`,
  ]);
  return controlPlane.kubeconfigFor('capv-system', 'capv-manager');
}

/** Leaves what the manager would: the three objects, and a marked VM on `vm.host`. */
export async function addRunningMachine(
  stack: Stack,
  cluster: ClusterFixture,
  options: MachineOptions,
  vm: NewVm,
): Promise<void> {
  const { client, simulator } = stack;
  const { namespace } = cluster;
  const { name } = vm;
  const [instanceUuid, biosUuid] = [randomUUID(), randomUUID()];
  const extraConfig = { [marks.owner]: `${namespace}/${name}`, [marks.instance]: instanceUuid };
  const id = await simulator.createVm({ ...vm, instanceUuid, biosUuid, extraConfig, poweredOn: true });
  const { vsphereMachine } = await createMachine(stack, cluster, { ...options, name, bootstrap: false });
  await client.patchStatus(
    vsphereMachines,
    { namespace, name },
    { status: { initialization: { provisioned: true } } },
  );
  const { template = '', network = { devices: [] }, ...spec } = vsphereMachine.spec;
  await client.create(vsphereVMs, {
    metadata: {
      namespace,
      name,
      labels: { [labels.clusterName]: cluster.name },
      annotations: { [annotations.instanceUuid]: instanceUuid, [annotations.vmId]: id },
      ownerReferences: [referenceTo(vsphereMachines, vsphereMachine)],
    },
    spec: {
      ...spec,
      template,
      network,
      server: simulator.server,
      thumbprint: simulator.thumbprint,
      biosUUID: biosUuid,
      failureDomain: options.failureDomain,
    },
  });
}

export async function addZones(stack: Stack): Promise<void> {
  for (const name of ZONES) {
    await stack.simulator.createCluster({ name, hosts: HOSTS_PER_ZONE });
    await createZone(stack, name, { computeCluster: name });
  }
}

/** Each cluster has its own namespace and Secret, a control plane machine in each zone, and a DRS rule for its workers in each. */
export async function addClusters(stack: Stack, prefix: string, count: number, size: number): Promise<void> {
  await inParallel(upTo(count), async (index) => {
    const cluster = await createCluster(stack, { name: `${prefix}-${index}` });
    const nameOf = (n: number): string => `${cluster.name}-${n}`;
    for (const n of upTo(size)) {
      const zone = ZONES[n % ZONES.length];
      const host = `${zone}_H${(index + Math.floor(n / ZONES.length)) % HOSTS_PER_ZONE}`;
      const options = {
        controlPlane: n < ZONES.length,
        failureDomain: zone,
        spec: { resourcePool: undefined },
      };
      await addRunningMachine(stack, cluster, options, { name: nameOf(n), host });
    }
    for (const [turn, zone] of ZONES.entries()) {
      const vms = upTo(size)
        .filter((n) => n >= ZONES.length && n % ZONES.length === turn)
        .map(nameOf);
      if (vms.length > 1) await stack.simulator.setRule(zone, cluster.name, { vms });
    }
  });
}

/** Counts the requests that both servers got while `work` ran. */
export async function callsOf(
  stack: Stack,
  work: () => Promise<unknown>,
): Promise<{ kubernetes: number; vcenter: number }> {
  await stack.simulator.resetStats();
  const before = stack.managerRequests().length;
  await work();
  return {
    vcenter: sum((await stack.simulator.stats()).calls),
    kubernetes: stack.managerRequests().length - before,
  };
}
