import { Gauge, type Registry } from 'prom-client';
import type { GroupStatus } from '../../api/v1beta2/anti-affinity.ts';

const labelNames = ['namespace', 'cluster', 'group', 'server', 'compute_cluster', 'mode', 'mechanism'];

const measures: Record<string, { help: string; of: (group: GroupStatus) => number }> = {
  members: { help: 'VMs that are to be on different hosts.', of: ({ memberCount }) => memberCount },
  usable_hosts: { help: 'Hosts that they can run on.', of: ({ usableHosts }) => usableHosts },
  violations: {
    help: 'Hosts that run more than one of them, unless the group is spread as evenly as it can be.',
    of: ({ violations = [] }) => violations.length,
  },
};

/** `read` gives each group with the key of its Cluster. It is asked at each scrape, so no series outlives its group. */
export function registerMetrics(registry: Registry, read: () => { key: string; group: GroupStatus }[]): void {
  for (const [name, { help, of }] of Object.entries(measures)) {
    const gauge: Gauge = new Gauge({
      name: `capv_anti_affinity_${name}`,
      help,
      labelNames,
      registers: [registry],
      collect() {
        gauge.reset();
        for (const { key, group } of read()) {
          const [namespace, cluster] = key.split('/');
          const { server, computeCluster, mode, mechanism } = group;
          const place = { server, compute_cluster: computeCluster };
          gauge.set({ namespace, cluster, group: group.name, ...place, mode, mechanism }, of(group));
        }
      },
    });
  }
}
