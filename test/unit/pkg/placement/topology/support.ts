import type { Quota, ZoneTarget } from '../../../../../pkg/placement/snapshot.ts';
import type {
  ClusterTopology,
  TopologyMachine,
  TopologyRule,
} from '../../../../../pkg/placement/topology/model.ts';
import type { Replacement } from '../../../../../pkg/placement/topology/rebuilds.ts';
import { type RunningVm, Surroundings } from '../../../../../pkg/placement/topology/surroundings.ts';
import { whatIfIn } from '../../../../../pkg/placement/topology/what-if.ts';
import { GiB, host } from '../support.ts';

/** From "cp1 cp2 w1" for each host. A name that starts with cp is of the control plane. */
export function topologyOf(
  layout: Record<string, string>,
  change: (topology: ClusterTopology) => unknown = () => {},
) {
  const machines = Object.entries(layout).flatMap(([id, names]) =>
    (names.match(/\S+/g) ?? []).map((name): TopologyMachine => ({
      name,
      controlPlane: name.startsWith('cp'),
      state: 'Running',
      vm: name,
      host: id,
      datastores: ['ds'],
      cpus: 2,
      memoryMiB: 4096,
      diskBytes: 4 * GiB,
    })),
  );
  const topology: ClusterTopology = {
    namespace: 'default',
    cluster: 'prod',
    time: '2030-01-01T00:00:00Z',
    computeClusters: [{ id: 'c', name: 'rack', server: 'vcenter', highAvailability: true }],
    sites: [],
    zones: [],
    hosts: Object.keys(layout).map((id) => ({ ...host(id), computeCluster: 'c' })),
    datastores: [{ id: 'ds', name: 'ds', freeBytes: 100 * GiB }],
    machines,
    rules: [],
    warnings: [],
  };
  change(topology);
  return topology;
}

export function rule(
  kind: TopologyRule['kind'],
  machines: string,
  hosts: string,
  changes: Partial<TopologyRule> = {},
): TopologyRule {
  const members = { machines: machines.split(' '), hosts: hosts.split(' ') };
  return { name: 'r', kind, mechanism: 'DRSRule', required: false, enabled: true, ...members, ...changes };
}

export function runningVm(name: string, on: string, changes: Partial<RunningVm> = {}): RunningVm {
  return {
    id: name,
    name,
    host: on,
    pool: 'pool',
    cpus: 2,
    reservedCpuMHz: 0,
    memoryMiB: 4096,
    mounts: ['ds'],
    networks: [{ name: 'net', ids: ['net'] }],
    ties: [],
    drs: 'fullyAutomated',
    restartPriority: 3,
    ...changes,
  };
}

export interface Around {
  others?: RunningVm[];
  /** Changes to the VMs of machines, by name. */
  vms?: Record<string, Partial<RunningVm>>;
  /** Memory in use that no VM accounts for, by host. */
  unseenMiB?: Record<string, number>;
  quotas?: Quota[];
  target?: Partial<ZoneTarget>;
  apart?: Replacement['apart'];
}

/** Each host keeps its free memory, and gets the size that its VMs need on top. */
export function surroundingsOf(topology: ClusterTopology, around: Around = {}): Surroundings {
  const { hosts, datastores, machines, rules, computeClusters } = topology;
  const restartPriority = computeClusters[0]!.highAvailability ? 3 : 0;
  const own = machines
    .filter(({ state }) => state === 'Running')
    .map(({ name, host: on, datastores: mounts }) =>
      runningVm(name, on!, { mounts, restartPriority, ...around.vms?.[name] }),
    );
  const vms = [...own, ...(around.others ?? [])];
  const usedOn = (id: string) =>
    vms.reduce((sum, vm) => sum + (vm.host === id ? vm.memoryMiB : 0), around.unseenMiB?.[id] ?? 0);
  return new Surroundings({
    hosts: hosts.map((each) => ({ ...each, memoryMiB: each.freeMemoryMiB + usedOn(each.id) })),
    datastores,
    vms,
    rules,
    quotas: around.quotas ?? [],
  });
}

/** Unless `around` says otherwise, a machine can be rebuilt on any host and datastore. */
export function whatIf(topology: ClusterTopology, around: Around = {}) {
  const datastores = topology.datastores.map(({ id }) => id);
  const target = { datastores, diskBytes: 4 * GiB, networks: [], pool: 'pool', ...around.target };
  const replacements = new Map(
    topology.machines.map(({ name }) => [name, { options: [{ target }], apart: around.apart }]),
  );
  return whatIfIn(surroundingsOf(topology, around))(topology, replacements);
}
