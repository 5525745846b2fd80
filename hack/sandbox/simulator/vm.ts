export interface SimulatedNic {
  readonly key: number;
  /** The device type, such as VirtualVmxnet3. */
  readonly type: string;
  readonly network: string;
  readonly mac: string;
  readonly addresses: readonly string[];
}

export interface SimulatedDisk {
  readonly key: number;
  readonly controllerKey: number;
  readonly unitNumber: number;
  readonly file: string;
  readonly sizeGiB: number;
  /** The file that this one is a delta of. */
  readonly parent?: string;
  readonly thin: boolean;
  readonly eagerlyScrub: boolean;
  readonly uuid: string;
  readonly firstClassId?: string;
}

export interface Allocation {
  readonly reservation?: number;
  readonly limit?: number;
  readonly shares?: number;
  readonly sharesLevel?: string;
}

export interface SimulatedVm {
  readonly moref: string;
  readonly name: string;
  readonly path: string;
  /** An inventory path; templates have none. */
  readonly pool?: string;
  readonly host: string;
  readonly cluster: string;
  /** Disconnected while its host is down; `powerState` is then the last one known. */
  readonly connectionState: 'connected' | 'disconnected';
  readonly powerState: 'poweredOn' | 'poweredOff' | 'suspended';
  readonly template: boolean;
  readonly notes: string;
  readonly biosUuid: string;
  readonly instanceUuid: string;
  readonly cpus: number;
  readonly coresPerSocket: number;
  readonly memoryMiB: number;
  readonly flags: {
    readonly diskUuidEnabled: boolean;
    readonly nestedHVEnabled: boolean;
    readonly hasVAppConfig: boolean;
    readonly secureBoot: boolean;
    readonly ftEncryptionMode?: string;
    readonly migrateEncryption?: string;
  };
  readonly cpuAllocation: Allocation;
  readonly memoryAllocation: Allocation;
  readonly memoryLocked: boolean;
  /** Kinds of device, such as `disk`. */
  readonly bootOrder: readonly string[];
  /** Custom attributes, by name. */
  readonly attributes: Readonly<Record<string, string>>;
  readonly version: string;
  readonly extraConfig: Readonly<Record<string, string>>;
  readonly nics: readonly SimulatedNic[];
  readonly disks: readonly SimulatedDisk[];
  readonly snapshots: readonly string[];
  readonly toolsRunning: boolean;
  /** While it is on. Each power-on gives another id. */
  readonly guest?: { readonly id: number; readonly isAskedToStop: boolean };
  /** What the guest reports on all NICs, link-local addresses included. */
  readonly addresses: readonly string[];
  /** Tag ids. */
  readonly tags: readonly string[];
  /** A vGPU's profile, or "VENDOR:DEVICE LABEL" with the ids in hex. */
  readonly pciDevices: readonly string[];
  /** Storage policy names, under "home" and the keys of disks. */
  readonly policies: Readonly<Record<string, string>>;
  /** Stands for the secrets of its vTPM, if it has one. */
  readonly tpmSecret?: string;
  /** Set if the VM is encrypted. */
  readonly keyProvider?: string;
}
