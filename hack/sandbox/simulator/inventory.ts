import type { ControlCall } from './control.ts';

/** What a clone inherits besides its size. Reservations and limits are in MHz and MiB. */
export interface NewHardware {
  readonly coresPerSocket?: number;
  readonly cpu?: { readonly reservation?: number; readonly limit?: number };
  readonly memory?: { readonly reservation?: number; readonly limit?: number };
  readonly memoryLocked?: boolean;
  readonly latencySensitive?: boolean;
  readonly bootOrder?: readonly ('disk' | 'ethernet' | 'cdrom')[];
  /** That of the boot disk; paravirtual SCSI by default. */
  readonly controller?: 'lsilogic' | 'nvme' | 'sata' | 'ide';
  /** A vGPU profile. */
  readonly vgpu?: string;
}

export interface NewVm {
  readonly name: string;
  /** An inventory path; /DC0/vm by default. */
  readonly folder?: string;
  readonly datastore?: string;
  /** A host or a cluster; by default the first host that mounts the datastore. */
  readonly host?: string;
  /** A standard network. */
  readonly network?: string;
  readonly cpus?: number;
  readonly memoryMiB?: number;
  readonly diskGiB?: number;
  readonly version?: string;
  readonly tpm?: boolean;
  readonly hardware?: NewHardware;
  readonly instanceUuid?: string;
  readonly biosUuid?: string;
  readonly extraConfig?: Readonly<Record<string, string>>;
}

export interface NewNetwork {
  readonly name: string;
  readonly kind?: 'standard' | 'distributed' | 'uplink' | 'opaque';
  /** An inventory path; /DC0/network by default. */
  readonly folder?: string;
  /** Those that reach it; by default all that the datacenter has now. */
  readonly clusters?: readonly string[];
}

/** What is left out stays as it is. A new datastore has 1 TiB free, is healthy, and is mounted by the first cluster. */
export interface DatastoreState {
  /** DC0 by default. */
  readonly datacenter?: string;
  readonly type?: 'VMFS' | 'NFS' | 'vsan';
  readonly capacityGiB?: number;
  readonly freeGiB?: number;
  readonly accessible?: boolean;
  readonly maintenance?: boolean;
  /** By the datacenter's first cluster. */
  readonly mounted?: boolean;
  /** All the hosts and clusters that mount it. */
  readonly mountedBy?: readonly string[];
}

/** What is left out stays as it is. A host starts with 512 cores of 2000 MHz and 16 TiB, all unused. */
export interface HostCapacity {
  readonly cores?: number;
  readonly coreMhz?: number;
  readonly memoryMiB?: number;
  /** Running VMs come on top, each with a quarter of a core per vCPU. */
  readonly usedCpuMhz?: number;
  /** Running VMs come on top, each with all its memory. */
  readonly usedMemoryMiB?: number;
}

/** In MHz or MiB. What is left out stays as it is. A pool starts expandable, with no reservation and no limit. */
export interface PoolAllocation {
  readonly reservation?: number;
  readonly expandable?: boolean;
  /** -1 means none. */
  readonly limit?: number;
}

/** Replaces the whole HA configuration. */
export interface HaSettings {
  /** True by default, as is `hostMonitoring`. */
  readonly enabled?: boolean;
  readonly hostMonitoring?: boolean;
  /** Turns admission control on, with this share of CPU and memory. */
  readonly reservedPercent?: number;
  /** Turns admission control on, counting slots. `memoryMiB` fixes their size. */
  readonly slots?: { readonly failoverLevel: number; readonly cpuMhz?: number; readonly memoryMiB?: number };
  /** Turns admission control on, with these hosts dedicated to failover. */
  readonly failoverHosts?: readonly string[];
  readonly isolationResponse?: 'none' | 'powerOff' | 'shutdown';
  /** Only these; an empty list turns datastore heartbeats off. */
  readonly heartbeatDatastores?: readonly string[];
  readonly options?: Readonly<Record<string, string>>;
}

/** A cluster starts with fully automated DRS, and with HA. */
export interface ClusterSettings {
  readonly drs?: 'off' | 'manual' | 'partiallyAutomated' | 'fullyAutomated';
  readonly ha?: HaSettings;
}

export interface NewCluster extends ClusterSettings {
  readonly name: string;
  /** An inventory path; /DC0/host by default. */
  readonly folder?: string;
  /** Names, or how many of NAME_H0, NAME_H1 and so on; 3 by default. */
  readonly hosts?: number | readonly string[];
  /** Of each host. */
  readonly capacity?: HostCapacity;
  /** Made if missing; LocalDS_0 by default. */
  readonly datastores?: readonly string[];
  /** VM Network and the datacenter's port group by default. */
  readonly networks?: readonly string[];
}

export interface CreatedCluster {
  readonly moref: string;
  readonly name: string;
  readonly path: string;
  /** The inventory path of the root pool. */
  readonly resourcePool: string;
  readonly hosts: readonly string[];
}

export interface PolicyOptions {
  readonly encrypts?: boolean;
  /** The rest are vSAN's capabilities. In a stretched cluster, 1 mirrors data across the sites. */
  readonly hostFailuresToTolerate?: number;
  readonly subFailuresToTolerate?: number;
  readonly locality?: 'None' | 'Preferred Fault Domain' | 'Secondary Fault Domain';
}

export interface Site {
  readonly name: string;
  readonly hosts: readonly string[];
}

export interface Stretch {
  readonly preferred: Site;
  readonly secondary: Site;
  /** Made if missing, and mounted by the whole cluster; vsanDatastore by default. */
  readonly datastore?: string;
}

/** The create calls that return a string return the new object's id. */
export interface InventoryCalls {
  createFolder(parent: string, name: string): Promise<string>;
  createPool(parent: string, name: string): Promise<string>;
  setPool(
    name: string,
    settings: { readonly cpu?: PoolAllocation; readonly memory?: PoolAllocation },
  ): Promise<void>;
  createNetwork(network: NewNetwork): Promise<string>;
  createTemplate(template: NewVm & { readonly snapshot?: string }): Promise<string>;
  createVm(vm: NewVm & { readonly poweredOn?: boolean }): Promise<string>;
  /** Stopped linked clones PREFIX-0 and so on, a hundred to a folder, in the pool `workloads` unless one is given. */
  createVms(crowd: {
    readonly prefix: string;
    readonly count: number;
    readonly pool?: string;
  }): Promise<void>;
  createCluster(cluster: NewCluster): Promise<CreatedCluster>;
  setCluster(name: string, settings: ClusterSettings): Promise<void>;
  /** Turns vSAN on, with two sites and the stand-alone host NAME-witness. */
  stretchCluster(name: string, stretch: Stretch): Promise<void>;
  setHost(name: string, capacity: HostCapacity): Promise<void>;
  /** Creates or changes a datastore. */
  setDatastore(name: string, state?: DatastoreState): Promise<void>;
  /** Creates or changes a storage policy, which fits the datastores with these names. */
  setPolicy(name: string, datastores: readonly string[], options?: PolicyOptions): Promise<void>;
  /** Defines a custom attribute for one type of object, or for all. */
  defineAttribute(name: string, type?: string): Promise<void>;
}

export function inventoryCalls(call: ControlCall): InventoryCalls {
  return {
    createFolder: (parent, name) => call('createFolder', { parent, name }),
    createPool: (parent, name) => call('createPool', { parent, name }),
    setPool: (name, settings) => call('setPool', { name, ...settings }),
    createNetwork: (network) => call('createNetwork', network),
    createTemplate: (template) => call('createVm', { ...template, template: true }),
    createVm: (vm) => call('createVm', vm),
    createVms: (crowd) => call('createVms', crowd),
    async createCluster({ name, folder = '/DC0/host', hosts: wanted = 3, ...rest }) {
      const hosts =
        typeof wanted === 'number' ? Array.from({ length: wanted }, (_, i) => `${name}_H${i}`) : wanted;
      const moref = await call<string>('createCluster', { name, folder, hosts, ...rest });
      const path = `${folder}/${name}`;
      return { moref, name, path, resourcePool: `${path}/Resources`, hosts };
    },
    setCluster: (name, settings) => call('setCluster', { name, ...settings }),
    stretchCluster: (cluster, stretch) => call('stretchCluster', { cluster, ...stretch }),
    setHost: (name, capacity) => call('setHost', { name, ...capacity }),
    setDatastore: (name, state) => call('setDatastore', { name, ...state }),
    setPolicy: (name, datastores, policy) => call('setPolicy', { name, datastores, ...policy }),
    defineAttribute: (name, type) => call('defineAttribute', { name, type }),
  };
}
