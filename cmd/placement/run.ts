import { findHost, maintenanceOf } from '../../pkg/placement/topology/maintenance.ts';
import {
  type ClusterTopology,
  clusterNameOf,
  type TopologyHost,
} from '../../pkg/placement/topology/model.ts';
import { isAtRisk } from '../../pkg/placement/topology/quorum.ts';
import { violationsOf } from '../../pkg/placement/topology/violations.ts';
import { whatIfIn } from '../../pkg/placement/topology/what-if.ts';
import {
  type ClusterFlags,
  type Management,
  withEveryNamespace,
  withManagementCluster,
} from '../../pkg/resolve/command/management-cluster.ts';
import { explain } from '../../pkg/resolve/placement/explain.ts';
import {
  chosenClusters,
  type ClusterReading,
  fleetOf,
  readClusters,
} from '../../pkg/resolve/topology/read.ts';
import { Replacements } from '../../pkg/resolve/topology/replacements.ts';
import { readSurroundings } from '../../pkg/resolve/topology/surroundings.ts';
import { print, write } from '../common/output.ts';
import { explanationText } from './decision-table.ts';
import { fleetPage } from './fleet-page.ts';
import { maintenanceTable } from './maintenance-table.ts';
import { topologyPage } from './topology-page.ts';
import { fleetTree, topologyTree } from './topology-tree.ts';
import { fleetWhatIfTable, type JudgedCluster, whatIfTable } from './what-if-table.ts';

export type PlacementFlags = ClusterFlags & { output: string; allNamespaces?: boolean; host?: string };

export function runExplain(machine: string, flags: PlacementFlags): Promise<number> {
  return withManagementCluster(flags, async (management, namespace) => {
    const explanation = explain(management, namespace, machine);
    await print(flags.output, explanation, (paint) => explanationText(explanation, paint));
    return 0;
  });
}

/** Without a name, this reads every cluster of the namespace that -n gives, or else of all namespaces. */
function withClusters(
  name: string | undefined,
  flags: PlacementFlags,
  work: (readings: ClusterReading[], management: Management) => Promise<number>,
): Promise<number> {
  const read = async (management: Management, namespace?: string): Promise<number> =>
    work(await readClusters(management, chosenClusters(management, namespace, name)), management);
  return name === undefined && !flags.namespace
    ? withEveryNamespace(flags, read)
    : withManagementCluster(flags, read);
}

function withViolations(topology: ClusterTopology): object {
  return { ...topology, violations: violationsOf(topology) };
}

export function runTopology(cluster: string | undefined, flags: PlacementFlags): Promise<number> {
  return withClusters(cluster, flags, async (readings) => {
    const fleet = fleetOf(readings);
    const [one] = cluster === undefined ? [] : fleet.clusters;
    if (flags.output === 'html') await write(one ? topologyPage(one) : fleetPage(fleet));
    else if (one) await print(flags.output, withViolations(one), (paint) => topologyTree(one, paint));
    else {
      const data = { ...fleet, clusters: fleet.clusters.map(withViolations) };
      await print(flags.output, data, (paint) => fleetTree(fleet, paint));
    }
    requireWhole(one?.warnings ?? warningsOf(readings), 'the topology is incomplete');
    return 0;
  });
}

async function judge(readings: ClusterReading[], management: Management): Promise<JudgedCluster[]> {
  const replacements = new Replacements(management);
  const [surroundings, whole] = await Promise.all([
    readSurroundings(readings),
    Promise.all(
      readings
        .filter(({ topology }) => topology.warnings.length === 0)
        .map(async (each) => ({ topology: each.topology, options: await replacements.of(each) })),
    ),
  ]);
  const whatIf = whatIfIn(surroundings);
  return whole.map(({ topology, options }) => {
    const { namespace, cluster } = topology;
    return { namespace, cluster, ...whatIf(topology, options) };
  });
}

export function runWhatIf(cluster: string | undefined, flags: PlacementFlags): Promise<number> {
  return withClusters(cluster, flags, async (readings, management) => {
    if (cluster !== undefined) {
      const warnings = readings.flatMap(({ topology }) => topology.warnings);
      requireWhole(warnings, 'failures cannot be judged from a part of the cluster');
    }
    const clusters = await judge(readings, management);
    const [one] = cluster === undefined ? [] : clusters;
    const warnings = warningsOf(readings);
    if (one) await print(flags.output, one, (paint) => whatIfTable(one, paint));
    else await print(flags.output, { clusters, warnings }, (paint) => fleetWhatIfTable(clusters, paint));
    requireWhole(warnings, 'some clusters were not judged');
    return clusters.some(isAtRisk) ? 1 : 0;
  });
}

export function runMaintenance(name: string, flags: PlacementFlags): Promise<number> {
  return withClusters(undefined, flags, async (readings) => {
    const fleet = fleetOf(readings);
    const warnings = warningsOf(readings);
    let host: TopologyHost;
    try {
      host = findHost(fleet, name);
    } catch (error) {
      // The host may belong to the part that could not be read.
      requireWhole(warnings, `--host ${JSON.stringify(name)} was not found in what could be read`);
      throw error;
    }
    const result = maintenanceOf(fleet, await readSurroundings(readings, host), host);
    await print(flags.output, { ...result, warnings }, (paint) => maintenanceTable(result, paint));
    requireWhole(warnings, 'the answer may lack clusters that use the host');
    return result.canEnter ? 0 : 1;
  });
}

function warningsOf(readings: ClusterReading[]): string[] {
  return readings.flatMap(({ topology }) =>
    topology.warnings.map((warning) => `${clusterNameOf(topology)}: ${warning}`),
  );
}

function requireWhole(warnings: string[], consequence: string): void {
  if (warnings.length > 0) throw new Error([`${consequence}:`, ...warnings].join('\n  '));
}
