// The topology as the tree that people read. Zones may share hosts, yet each host appears once.
import { groupBy } from '../../common/collections.ts';
import type { ClusterTopology, Ground, TopologyHost, TopologyMachine } from './model.ts';
import { type Violation, violationsOf } from './violations.ts';

export interface MachineNode {
  machine: TopologyMachine;
  /** Positions in `violations`, from 1. */
  violations: number[];
  /** What the tree's shape does not say: a state other than Running, or a zone that is not simply its area's. */
  remarks: string[];
}

export interface HostNode {
  host: TopologyHost;
  machines: MachineNode[];
}

/** Hosts of one compute cluster that are in the same zones. */
export interface AreaNode {
  title: string;
  computeCluster: string;
  hosts: HostNode[];
}

export interface TopologyTree {
  /** Hosts outside any stretched cluster come under a site with no title. */
  sites: { title: string | undefined; areas: AreaNode[] }[];
  hostless: MachineNode[];
  violations: Violation[];
}

const noZone = 'No zone';
export const naturally = new Intl.Collator('en', { numeric: true }).compare;

export function treeOf(topology: ClusterTopology, { emptyHosts = true } = {}): TopologyTree {
  const violations = violationsOf(topology);
  const machines = topology.machines.toSorted(
    (a, b) => Number(b.controlPlane) - Number(a.controlPlane) || naturally(a.name, b.name),
  );
  const machinesOn = new Map(groupBy(machines, ({ host }) => host));
  const machineNode = (machine: TopologyMachine, zones: string[]): MachineNode => ({
    machine,
    violations: violations.flatMap(({ machines: names }, index) =>
      names.includes(machine.name) ? index + 1 : [],
    ),
    remarks: [
      ...(machine.state === 'Running' ? [] : [machine.state.toLowerCase()]),
      ...(machine.etcdUnhealthy ? ['etcd unhealthy'] : []),
      ...(machine.runsIn === undefined ? [] : [`matched to ${machine.runsIn}`]),
      ...(machine.zone === undefined || machine.zone === zones.join() ? [] : [`zone ${machine.zone}`]),
    ],
  });
  const hosts = topology.hosts.filter(({ id }) => emptyHosts || machinesOn.has(id));
  return {
    sites: sitesOf({ ...topology, hosts }, ({ id }, zones) =>
      (machinesOn.get(id) ?? []).map((machine) => machineNode(machine, zones)),
    ),
    hostless: machines
      .filter(({ host }) => !hosts.some(({ id }) => id === host))
      .map((machine) => machineNode(machine, [])),
    violations,
  };
}

export function sitesOf(
  ground: Ground,
  machinesOn: (host: TopologyHost, zones: string[]) => MachineNode[] = () => [],
): TopologyTree['sites'] {
  const zonesOf = ({ id }: TopologyHost): string[] =>
    ground.zones.filter(({ hosts }) => hosts.includes(id)).map(({ name }) => name);
  const labelOf = (zone: string): string =>
    ground.zones.some(({ name, cordoned }) => name === zone && cordoned) ? `${zone} (cordoned)` : zone;
  const areasOf = (hosts: TopologyHost[]): AreaNode[] =>
    ground.computeClusters
      .flatMap(({ id, name }) =>
        groupBy(hosts, (host) =>
          host.computeCluster === id ? zonesOf(host).map(labelOf).join(', ') : undefined,
        ).map(([zones, members]) => ({
          title: zones ? `${zones.includes(',') ? 'Zones' : 'Zone'} ${zones}` : noZone,
          computeCluster: name,
          hosts: members.map((host) => ({ host, machines: machinesOn(host, zonesOf(host)) })),
        })),
      )
      .sort((a, b) => Number(a.title === noZone) - Number(b.title === noZone) || naturally(a.title, b.title));

  const hosts = ground.hosts.toSorted((a, b) => naturally(a.name, b.name));
  const sites = ground.sites
    .toSorted((a, b) => Number(b.preferred) - Number(a.preferred) || naturally(a.name, b.name))
    .map((site) => ({
      title: `Site ${site.name}${site.preferred ? ' (preferred)' : ''}`,
      areas: areasOf(hosts.filter(({ id }) => site.hosts.includes(id))),
    }));
  const elsewhere = hosts.filter(({ id }) => !ground.sites.some((site) => site.hosts.includes(id)));
  return [...sites, { title: undefined, areas: areasOf(elsewhere) }].filter(({ areas }) => areas.length > 0);
}
