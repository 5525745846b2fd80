// A made-up stretched cluster and a made-up fleet, for the README's picture and the page's tests.
import type {
  ClusterTopology,
  Fleet,
  TopologyHost,
  TopologyMachine,
} from '../pkg/placement/topology/model.ts';

const siteNames = ['north', 'south'];
const range = (length: number): number[] => Array.from({ length }, (_, index) => index);

/** Of its three control plane machines, two share a host. */
export function sampleTopology(machineCount: number, hostsPerSite: number): ClusterTopology {
  const hostsOf = (site: string): string[] => range(hostsPerSite).map((n) => `esx-${site}-${n + 1}`);
  const machines = range(machineCount).map((n): TopologyMachine => {
    const controlPlane = n < 3;
    const zone = siteNames[controlPlane ? Math.floor(n / 2) : n % 2] ?? '';
    const suffix = (1_700_000 + n * 104_729).toString(36);
    return {
      name: controlPlane ? `prod-cp-${suffix}` : `prod-md-0-x7k2p-${suffix}`,
      controlPlane,
      zone,
      state: 'Running',
      vm: `vm-${n}`,
      host: hostsOf(zone)[controlPlane ? 0 : Math.floor(n / 2) % hostsPerSite],
      datastores: ['vsan'],
      cpus: 4,
      memoryMiB: 16_384,
      diskBytes: 2 ** 34,
    };
  });
  const hosts = siteNames.flatMap(hostsOf).map((id, n): TopologyHost => ({
    id,
    name: id,
    computeCluster: 'metro',
    cpuThreads: 64,
    cpuMHz: 160_000,
    freeCpuMHz: 80_000,
    memoryMiB: 524_288,
    freeMemoryMiB:
      400_000 - ((n * 37_000) % 150_000) - 16_384 * machines.filter(({ host }) => host === id).length,
    datastores: ['vsan'],
    networks: [],
  }));
  const namesOf = (test: (machine: TopologyMachine) => boolean): string[] =>
    machines.filter(test).map(({ name }) => name);
  const rule = { mechanism: 'DRSRule', required: false, enabled: true };
  return {
    namespace: 'default',
    cluster: 'prod',
    time: '2030-01-01T09:00:00Z',
    computeClusters: [{ id: 'metro', name: 'metro', server: 'vcenter.example.com', highAvailability: true }],
    sites: siteNames.map((name, index) => ({ name, preferred: index === 0, hosts: hostsOf(name) })),
    zones: siteNames.map((name) => ({ name, hosts: hostsOf(name) })),
    hosts,
    datastores: [{ id: 'vsan', name: 'vsanDatastore', freeBytes: 2 ** 44 }],
    machines,
    rules: [
      {
        ...rule,
        name: 'prod-control-plane',
        kind: 'Separate',
        machines: namesOf((each) => each.controlPlane),
        hosts: hosts.map(({ id }) => id),
      },
      ...siteNames.map((site) => ({
        ...rule,
        name: `${site}-affinity`,
        kind: 'RunOn' as const,
        machines: namesOf(({ zone }) => zone === site),
        hosts: hostsOf(site),
      })),
    ],
    warnings: [],
  };
}

/** Every thirteenth cluster has two control plane machines on one host. One host is in maintenance, and one VM gone. */
export function sampleFleet(clusterCount: number, machinesEach: number, hostsPerSite: number): Fleet {
  const first = sampleTopology(machinesEach, hostsPerSite);
  const hosts = first.hosts.map((host, n) => ({
    ...host,
    name: `${host.name}.example.com`,
    unusable: n === first.hosts.length - 1 ? 'in maintenance' : undefined,
  }));
  const clusters = range(clusterCount).map((index): ClusterTopology => {
    const cluster = `${['shop', 'search', 'billing', 'data-platform'][index % 4]}-${index + 1}`;
    const renamed = (name: string): string => name.replace('prod', cluster);
    const machines = first.machines.map((machine, n): TopologyMachine => {
      const name = renamed(machine.name);
      if (index === 5 && n === 7) return { ...machine, name, state: 'Gone', vm: undefined, host: undefined };
      const step = machine.controlPlane ? (index % 13 === 3 ? 0 : n) : Math.floor((n * n) / 7);
      const host = `esx-${machine.zone}-${((index * 5 + step) % (hostsPerSite - 1)) + 1}`;
      return { ...machine, name, host, vm: `vm-${index}-${n}` };
    });
    const rules = first.rules.map((rule) => ({
      ...rule,
      name: renamed(rule.name),
      machines: rule.machines.map(renamed),
    }));
    return { ...first, namespace: `team-${Math.floor(index / 5) + 1}`, cluster, hosts, machines, rules };
  });
  return { time: first.time, clusters };
}
