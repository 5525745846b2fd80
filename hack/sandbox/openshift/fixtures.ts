// Machine API's objects, as OpenShift's installer and administrators write them.
import { lastLines, messageOf, waitFor } from '../processes.ts';
import type { AnyObject } from '../resources.ts';
import { ADDRESS_POOL } from './address-pool.ts';
import type { OpenShift } from './openshift.ts';
import { MACHINE_API_NAMESPACE, mapiMachines, mapiMachineSets } from './resources.ts';

type Cluster = Pick<OpenShift, 'infraId' | 'simulator'>;

export interface MachineOptions {
  /** Takes addresses from ADDRESS_POOL. */
  readonly staticAddresses?: boolean;
  /** Both replace fields: of the providerSpec, and of the Machine's spec. */
  readonly providerSpec?: object;
  readonly machineSpec?: object;
}

export interface WorkerSetOptions extends MachineOptions {
  readonly replicas?: number;
  readonly annotations?: Record<string, string>;
  /** Replaces fields of the set's spec. */
  readonly spec?: object;
}

const LABEL = 'machine.openshift.io/cluster-api';

/** INFRA_ID-NAME. */
export function workerSet(cluster: Cluster, name: string, options: WorkerSetOptions = {}): AnyObject {
  const setName = `${cluster.infraId}-${name}`;
  const ofCluster = { [`${LABEL}-cluster`]: cluster.infraId };
  const matchLabels = { ...ofCluster, [`${LABEL}-machineset`]: setName };
  return {
    metadata: {
      namespace: MACHINE_API_NAMESPACE,
      name: setName,
      labels: ofCluster,
      annotations: options.annotations,
    },
    spec: {
      replicas: options.replicas ?? 1,
      selector: { matchLabels },
      template: {
        metadata: { labels: { ...matchLabels, ...labelsOf(cluster, 'worker') } },
        spec: machineSpec(cluster, 'worker', options),
      },
      ...options.spec,
    },
  };
}

/** INFRA_ID-master-SUFFIX. */
export function master(cluster: Cluster, suffix: number | string, options: MachineOptions = {}): AnyObject {
  return {
    metadata: {
      namespace: MACHINE_API_NAMESPACE,
      name: `${cluster.infraId}-master-${suffix}`,
      labels: labelsOf(cluster, 'master'),
    },
    spec: machineSpec(cluster, 'master', options),
  };
}

/** Does not wait: see `runningMachines`. */
export function createWorkerSet(
  cluster: OpenShift,
  name: string,
  options?: WorkerSetOptions,
): Promise<AnyObject> {
  return cluster.client.create(mapiMachineSets, workerSet(cluster, name, options));
}

/** Three of them. Does not wait: see `runningMachines`. */
export function createMasters(cluster: OpenShift, options?: MachineOptions): Promise<AnyObject[]> {
  return Promise.all(
    [0, 1, 2].map((index) => cluster.client.create(mapiMachines, master(cluster, index, options))),
  );
}

/** Waits until exactly `count` Machines are called INFRA_ID-PREFIX..., and all of them are Running. */
export async function runningMachines(cluster: OpenShift, count: number, prefix = ''): Promise<AnyObject[]> {
  let phases: Record<string, string | undefined> = {};
  async function probe(): Promise<AnyObject[] | false> {
    const { items } = await cluster.client.list(mapiMachines, { namespace: MACHINE_API_NAMESPACE });
    const machines = items.filter(({ metadata }) => metadata.name.startsWith(`${cluster.infraId}-${prefix}`));
    phases = Object.fromEntries(
      machines.map(({ metadata, status }) => [metadata.name, (status as { phase?: string })?.phase]),
    );
    return (
      machines.length === count && Object.values(phases).every((phase) => phase === 'Running') && machines
    );
  }
  return waitFor(`${count} Machines to run`, probe, 90_000, 250).catch((error: unknown) => {
    const errors = cluster
      .log()
      .split('\n')
      .filter((line) => line.startsWith('E'));
    const state = JSON.stringify({ phases, problems: cluster.problems() });
    throw new Error(`${messageOf(error)}: ${state}\n${lastLines(errors.join('\n'))}`, { cause: error });
  });
}

function labelsOf({ infraId }: Cluster, role: string): Record<string, string> {
  return { [`${LABEL}-cluster`]: infraId, [`${LABEL}-machine-role`]: role, [`${LABEL}-machine-type`]: role };
}

function machineSpec({ infraId, simulator }: Cluster, role: string, options: MachineOptions): object {
  const { datacenter, cluster, datastore, network } = simulator.inventory;
  const addressing = options.staticAddresses && {
    addressesFromPools: [ADDRESS_POOL],
    nameservers: ['192.0.2.2'],
  };
  const value = {
    apiVersion: 'machine.openshift.io/v1beta1',
    kind: 'VSphereMachineProviderSpec',
    credentialsSecret: { name: 'vsphere-cloud-credentials' },
    userDataSecret: { name: `${role}-user-data` },
    template: `${infraId}-rhcos`,
    numCPUs: 4,
    numCoresPerSocket: 2,
    memoryMiB: 8192,
    diskGiB: 120,
    network: { devices: [{ networkName: network, ...addressing }] },
    workspace: {
      server: '127.0.0.1',
      datacenter,
      datastore: `/${datacenter}/datastore/${datastore}`,
      folder: `/${datacenter}/vm/${infraId}`,
      resourcePool: `/${datacenter}/host/${cluster}/Resources`,
    },
    ...options.providerSpec,
  };
  return { providerSpec: { value }, ...options.machineSpec };
}
