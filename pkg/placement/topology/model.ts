// Where one cluster's machines are. With its violations, this is the JSON of `capv-ts topology`.
import type { MisplacedMachine } from '../../../api/v1beta2/zone-selection.ts';
import type { Datastore, Host } from '../snapshot.ts';

export interface ComputeCluster {
  id: string;
  name: string;
  server: string;
  /** Whether vSphere HA restarts the VMs of a failed host. */
  highAvailability: boolean;
}

export interface Site {
  name: string;
  /** Null while vCenter's vSAN service does not say. */
  preferred: boolean | null;
  hosts: string[];
}

export interface Zone {
  name: string;
  hosts: string[];
}

export interface TopologyHost extends Host {
  computeCluster: string;
}

export interface Machine {
  name: string;
  controlPlane: boolean;
  zone?: string;
  /** Unknown: it has had a VM, which vCenter does not show or cannot reach. */
  state: 'Running' | 'Stopped' | 'Unknown' | 'Pending';
  host?: string;
  datastores: string[];
  cpus: number;
  memoryMiB: number;
  /** What a replacement needs at once. */
  diskBytes: number;
  misplaced?: Pick<MisplacedMachine, 'reason' | 'message'>;
}

export interface Rule {
  name: string;
  kind: 'Separate' | 'KeepTogether' | 'RunOn' | 'Avoid';
  mechanism: string;
  /** Whether it can keep a VM from starting. */
  required: boolean;
  enabled: boolean;
  machines: string[];
  /** Those that RunOn and Avoid name. For the others, the hosts of the compute cluster. */
  hosts: string[];
}

/** Hosts and datastores are referred to by id, and machines by name. */
export interface Topology {
  namespace: string;
  cluster: string;
  time: string;
  computeClusters: ComputeCluster[];
  sites: Site[];
  zones: Zone[];
  hosts: TopologyHost[];
  datastores: Datastore[];
  machines: Machine[];
  rules: Rule[];
  /** What could not be read, and so is missing above. */
  warnings: string[];
}

export function isRunning({ state }: Machine): boolean {
  return state === 'Running';
}
