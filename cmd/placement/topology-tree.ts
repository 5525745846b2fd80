import type { ClusterTopology, Fleet } from '../../pkg/placement/topology/model.ts';
import { overviewOf } from '../../pkg/placement/topology/overview.ts';
import {
  type AreaNode,
  type HostNode,
  type MachineNode,
  type TopologyTree,
  treeOf,
} from '../../pkg/placement/topology/tree.ts';
import { counted, type Paint } from '../common/output.ts';
import { table } from '../common/table.ts';
import { effectOf, freeMemoryOf, roleAndSizeOf, rolesOf, runningOf, someOf } from './wording.ts';

interface Branch {
  text: string;
  children?: Branch[];
}

function drawn(branches: Branch[]): string[] {
  return branches.flatMap(({ text, children = [] }, index) => {
    const [fork, stem] = index === branches.length - 1 ? ['└─ ', '   '] : ['├─ ', '│  '];
    return [fork + text, ...drawn(children).map((line) => stem + line)];
  });
}

function hostBranches(
  sites: TopologyTree['sites'],
  paint: Paint,
  childrenOf: (node: HostNode) => Branch[],
): Branch[] {
  const areaBranch = ({ title, computeCluster, hosts }: AreaNode): Branch => ({
    text: `${paint('bold', title)}  ${paint('dim', `in ${computeCluster}`)}`,
    children: hosts.map((node) => {
      const { host } = node;
      const state = host.unusable ? paint('red', host.unusable) : paint('dim', freeMemoryOf(host));
      return { text: `${paint('reset', host.name)}  ${state}`, children: childrenOf(node) };
    }),
  });
  return sites.flatMap(({ title, areas }) =>
    title === undefined
      ? areas.map(areaBranch)
      : { text: paint('bold', title), children: areas.map(areaBranch) },
  );
}

function section(paint: Paint, title: string, lines: string[]): string[] {
  return [
    '',
    paint('bold', lines.length > 0 ? title : `No ${title.toLowerCase()}`),
    ...lines.map((line) => `  ${line}`),
  ];
}

export function topologyTree(topology: ClusterTopology, paint: Paint): string[] {
  const { sites, hostless, violations } = treeOf(topology);
  const machineBranch = ({ machine, remarks, violations: marks }: MachineNode): Branch => ({
    text: [
      paint(machine.controlPlane ? 'cyan' : 'reset', machine.name),
      paint('dim', roleAndSizeOf(machine)),
      ...remarks.map((remark) => paint('yellow', remark)),
      ...marks.map((mark) => paint('red', `[${mark}]`)),
    ].join('  '),
  });
  const branches = hostBranches(sites, paint, ({ machines }) => machines.map(machineBranch));
  if (hostless.length > 0)
    branches.push({ text: paint('bold', 'On no host'), children: hostless.map(machineBranch) });

  const { namespace, cluster, machines, rules } = topology;
  return [
    paint('bold', `Cluster ${namespace}/${cluster}: ${counted(machines.length, 'machine')}`),
    ...drawn(branches),
    ...section(
      paint,
      'Rules',
      rules.map((rule) => paint('reset', `${rule.name} (${rule.mechanism}): ${effectOf(rule, topology)}`)),
    ),
    ...section(
      paint,
      'Violations',
      violations.map(({ message, machines: names }, index) =>
        paint('red', `[${index + 1}] ${message}: ${someOf(names)}`),
      ),
    ),
  ];
}

export function fleetTree(fleet: Fleet, paint: Paint): string[] {
  const { clusters, sites } = overviewOf(fleet);
  const clustersOn = ({ host }: HostNode): Branch[] =>
    clusters.flatMap(({ name, machinesOn }) => {
      const machines = machinesOn.get(host.id);
      return machines ? { text: `${paint('reset', name)}  ${paint('dim', rolesOf(machines))}` } : [];
    });
  const machines = fleet.clusters.flatMap((each) => each.machines);
  return [
    paint('bold', `${counted(clusters.length, 'cluster')}: ${counted(machines.length, 'machine')}`),
    ...drawn(hostBranches(sites, paint, clustersOn)),
    '',
    ...table([
      ['CLUSTER', 'CONTROL PLANE RUNNING', 'WORKERS RUNNING', 'HOSTS', 'VIOLATIONS'].map((title) =>
        paint('bold', title),
      ),
      ...clusters.map(({ name, topology, machinesOn, violations }) => [
        paint('reset', name),
        ...(topology.warnings.length > 0
          ? [paint('red', 'cannot be read in full')]
          : [
              runningOf(topology, true),
              runningOf(topology, false),
              `${machinesOn.size}`,
              `${violations.length}`,
            ]),
      ]),
    ]),
    ...section(
      paint,
      'Violations',
      clusters.flatMap(({ name, violations }) =>
        violations.map(({ message, machines: names }) =>
          paint('red', `${name}: ${message}: ${someOf(names)}`),
        ),
      ),
    ),
  ];
}
