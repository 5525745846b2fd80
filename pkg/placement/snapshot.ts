// The input of the placement engine. Ids are opaque, and must be unique across vCenters.
import type { ZoneScore, ZoneSelection, ZoneSelectionStatus } from '../../api/v1beta2/zone-selection.ts';

/** The `unusable` of a healthy host on which only vSphere HA may start a VM. */
export const reservedForFailover = 'reserved for HA failover';

export interface PlacementHost {
  id: string;
  name: string;
  /** Why it takes no VM, such as "in maintenance". */
  unusable?: string;
  cpuThreads: number;
  cpuMHz: number;
  freeCpuMHz: number;
  memoryMiB: number;
  freeMemoryMiB: number;
  datastores: readonly string[];
  networks: readonly string[];
}

export interface Datastore {
  id: string;
  name: string;
  /** Why it takes no VM, such as "not accessible". */
  unusable?: string;
  freeBytes: number;
}

export interface Zone {
  name: string;
  labels: Readonly<Record<string, string>>;
  /** The claims are undefined while they cannot be read, which is not the same as having none. */
  claims: Readonly<Record<string, string>> | undefined;
  scores: readonly ZoneScore[];
  cordoned?: boolean;
  /** Why it takes no VM for now: it is not ready, or its vCenter is not synced. */
  unavailable?: string;
  hosts: readonly string[];
  /** The datastores whose free space makes the zone's storage score. */
  datastores: readonly string[];
}

export interface Size {
  cpus: number;
  /** The CPU reservation. Without one, CPU time may be overcommitted. */
  reservedCpuMHz: number;
  memoryMiB: number;
  /** The memory reservation, without the VM's overhead. */
  reservedMemoryMiB?: number;
}

/** A bound on the VMs of some resource pools together, whichever hosts they are on. */
export interface Quota {
  /** The id of the pool or compute cluster that sets it. Each has at most one quota for each measure. */
  owner: string;
  kind: 'Pool' | 'FailoverReserve';
  name: string;
  /** The pools whose VMs count against it. */
  pools: readonly string[];
  /** Memory is in MiB, and CPU in MHz. */
  measure: 'Memory' | 'ReservedMemory' | 'ReservedCPU' | 'Slots';
  free: number;
  /** A VM that is larger than a slot of a fixed size takes several. */
  slot?: { cpuMHz: number; memoryMiB: number };
  /** Set if slots grow to hold the largest VM: how many are in use, and the hosts that HA has not set aside. */
  growth?: { used: number; hosts: readonly { cpuMHz: number; memoryMiB: number }[] };
  /** How much of `free` goes with each host that is lost, by the host's id. */
  byHost?: Readonly<Record<string, number>>;
}

/** A rule that can keep a VM from starting. For Separate, `hosts` has the host of each other member. */
export interface HostRule {
  name: string;
  kind: 'Separate' | 'RunOn' | 'Avoid';
  hosts: readonly string[];
}

/** What a VM asks of the place where it is to run, be it a new VM or one that moves. */
export interface Demand extends Size {
  /** The host must have one id of each, since port groups of several switches can share a name. */
  networks: readonly { name: string; ids: readonly string[] }[];
  /** The host must mount all of these, which hold files that exist already. */
  mounts?: readonly string[];
  /** New files need room on any one of these datastores. */
  space?: { datastores: readonly string[]; bytes: number };
  rules?: readonly HostRule[];
  /** The pool whose quotas apply. None applies to a VM that vMotion moves or HA restarts, since it is counted already. */
  pool?: string;
}

/** What a VM takes, and from where. */
export interface Footprint extends Size {
  host: string;
  /** This is empty if the VM takes no space. */
  datastore: string;
  diskBytes: number;
  pool?: string;
}

/** A machine's settings as one zone would resolve them. */
export interface ZoneTarget extends Pick<Demand, 'networks' | 'rules' | 'pool'> {
  /** Narrows the zone's hosts, as when the machine's own pool picks the compute cluster. */
  hosts?: readonly string[];
  /** The VM needs any one of these datastores. */
  datastores: readonly string[];
  diskBytes: number;
  /** The size with what the VM inherits from the zone's template. */
  size?: Size;
  /** Where the template is. An item of a content library has no such place. */
  template?: { name: string; host: string; datastores: readonly string[] };
}

export interface Need extends Size {
  controlPlane: boolean;
  /** Returns a string that says why, if the machine cannot be built in that zone. */
  targetIn(zone: string): ZoneTarget | string;
  /** Its group under Required anti-affinity, with the host of each peer. */
  group?: Omit<HostRule, 'kind'>;
  /** Zones in which a clone failed for lack of room, with vCenter's words. */
  refusals?: ReadonlyMap<string, string>;
}

/** A machine that a placement selects. */
export interface PlacementMember {
  name: string;
  controlPlane: boolean;
  /** A machine that waits for a zone, or was built without one, has none. */
  zone?: string;
  /** The zone whose hosts run a machine that has none. It is only reported, and counts toward no spread. */
  runsIn?: string;
  /** Waiting has no decision yet, and Leaving is being deleted. */
  state: 'Waiting' | 'Unavailable' | 'Available' | 'Leaving';
  /** Its Machine names the failure domain. */
  pinned: boolean;
  /** Where it runs or is reserved. `diskBytes` is the most that it can grow to. */
  footprint?: Footprint;
}

export interface Placement {
  /** The key is unique across namespaces. */
  key: string;
  createdAt: number;
  spec: ZoneSelection;
  status: ZoneSelectionStatus;
  members: readonly PlacementMember[];
}

export interface PlacementSnapshot {
  now: number;
  zones: readonly Zone[];
  hosts: readonly PlacementHost[];
  datastores: readonly Datastore[];
  quotas?: readonly Quota[];
  /** Machines in flight, of any placement, that the free figures do not show yet. */
  reservations: readonly Footprint[];
  /** Every placement that selects zones. It may include the one being decided. */
  placements: readonly Placement[];
}
