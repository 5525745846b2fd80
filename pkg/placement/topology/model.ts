// Where one cluster's machines are. With its violations, this is the JSON of `capv-ts topology`.
import { uniqBy } from 'es-toolkit/array';
import type { MisplacedMachine } from '../../../api/v1beta2/zone-selection.ts';
import type { Datastore, PlacementHost } from '../snapshot.ts';

interface TopologyComputeCluster {
  id: string;
  name: string;
  server: string;
  /** Whether vSphere HA restarts the VMs of a failed host. */
  highAvailability: boolean;
}

interface TopologySite {
  name: string;
  /** This is null while vCenter's vSAN service does not name the preferred site. */
  preferred: boolean | null;
  hosts: string[];
}

export interface TopologyZone {
  name: string;
  hosts: string[];
  cordoned?: boolean;
}

export interface TopologyHost extends PlacementHost {
  computeCluster: string;
}

export interface TopologyMachine {
  name: string;
  controlPlane: boolean;
  zone?: string;
  /** For a machine without a zone, the zone that it is matched to by its host. */
  runsIn?: string;
  /** Set if Cluster API reports that the machine's etcd member is not healthy. */
  etcdUnhealthy?: boolean;
  /** Gone means that vCenter says that the VM no longer exists. Unknown means that it does not show it, or cannot reach it. */
  state: 'Running' | 'Stopped' | 'Gone' | 'Unknown' | 'Pending';
  /** The VM's id. Without one, the sizes below are only what the spec asks for. */
  vm?: string;
  host?: string;
  datastores: string[];
  cpus: number;
  memoryMiB: number;
  /** The disk space that a replacement needs at once. */
  diskBytes: number;
  misplaced?: Pick<MisplacedMachine, 'reason' | 'message'>;
}

export interface TopologyRule {
  name: string;
  kind: 'Separate' | 'KeepTogether' | 'RunOn' | 'Avoid';
  mechanism: string;
  /** Whether it can keep a VM from starting. */
  required: boolean;
  enabled: boolean;
  machines: string[];
  /** The hosts that a RunOn or Avoid rule names. For other kinds, the hosts of the compute cluster. */
  hosts: string[];
}

/** Hosts and datastores are referred to by id, and machines by name. */
export interface ClusterTopology {
  namespace: string;
  cluster: string;
  time: string;
  computeClusters: TopologyComputeCluster[];
  sites: TopologySite[];
  zones: TopologyZone[];
  hosts: TopologyHost[];
  datastores: Datastore[];
  machines: TopologyMachine[];
  rules: TopologyRule[];
  /** What could not be read, and so is missing above. */
  warnings: string[];
}

export type Ground = Pick<ClusterTopology, 'computeClusters' | 'sites' | 'zones' | 'hosts' | 'datastores'>;

export interface Fleet {
  time: string;
  clusters: ClusterTopology[];
}

export function clusterNameOf({
  namespace,
  cluster,
}: Pick<ClusterTopology, 'namespace' | 'cluster'>): string {
  return `${namespace}/${cluster}`;
}

/** What the clusters run on. What they share is listed once. */
export function groundOf({ clusters }: Fleet): Ground {
  const all = <T>(listOf: (each: ClusterTopology) => T[], keyOf: (item: T) => string): T[] =>
    uniqBy(clusters.flatMap(listOf), keyOf);
  return {
    computeClusters: all(
      (each) => each.computeClusters,
      ({ id }) => id,
    ),
    sites: all(
      (each) => each.sites,
      ({ hosts }) => hosts.join(),
    ),
    zones: all(
      (each) => each.zones,
      ({ name }) => name,
    ),
    hosts: all(
      (each) => each.hosts,
      ({ id }) => id,
    ),
    datastores: all(
      (each) => each.datastores,
      ({ id }) => id,
    ),
  };
}

export function isMachineRunning({ state }: TopologyMachine): boolean {
  return state === 'Running';
}
