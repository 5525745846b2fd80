// A fleet as people read it: a line for each cluster, and what each has on each host.
import { groupBy } from '../../common/collections.ts';
import { type ClusterTopology, clusterNameOf, type Fleet, groundOf, type TopologyMachine } from './model.ts';
import { type Quorum, quorumOf } from './quorum.ts';
import { sitesOf, type TopologyTree } from './tree.ts';
import { type Violation, violationsOf } from './violations.ts';

export interface ClusterSummary {
  name: string;
  topology: ClusterTopology;
  quorum: Quorum;
  violations: Violation[];
  /** The keys are host ids. */
  machinesOn: ReadonlyMap<string, TopologyMachine[]>;
}

export interface Overview {
  clusters: ClusterSummary[];
  /** The hosts, without machines. */
  sites: TopologyTree['sites'];
}

export function overviewOf(fleet: Fleet): Overview {
  return {
    clusters: fleet.clusters.map((topology) => ({
      name: clusterNameOf(topology),
      topology,
      quorum: quorumOf(topology),
      violations: violationsOf(topology),
      machinesOn: new Map(groupBy(topology.machines, ({ host }) => host)),
    })),
    sites: sitesOf(groundOf(fleet)),
  };
}
