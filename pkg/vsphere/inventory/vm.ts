import { createHash } from 'node:crypto';
import type { Ref } from '../soap/schema.ts';
import type {
  GuestNicInfo,
  OptionValue,
  VirtualMachinePowerState,
  VirtualMachineQuestionInfo,
  VirtualMachineSnapshotTree,
} from '../soap/types.generated.ts';
import { type Hardware, hardwareOf, hardwarePaths } from './hardware.ts';
import type { Managed, PropertyPath } from './properties.ts';

export interface VmSnapshot {
  ref: Ref;
  name: string;
  /** The names from the root snapshot down, joined by slashes. */
  path: string;
  current: boolean;
  createdAt: Date;
}

export interface Vm extends Hardware {
  ref: Ref;
  name: string;
  /** False while vCenter cannot reach the VM's host or files. The other fields then say nothing. */
  readable: boolean;
  instanceUuid?: string;
  biosUuid?: string;
  template: boolean;
  changeVersion?: string;
  /** The VM's configuration file, as `[DATASTORE] FOLDER/NAME.vmx`. */
  vmxFile?: string;
  /** What the vSphere Client shows as Notes. */
  notes?: string;
  /** extraConfig, with its keys in lower case, and without those that `withoutPayloads` drops. */
  settings: Record<string, string>;
  /** Set while the settings hold bootstrap data: the `digestOfPayload` of it. */
  bootstrapDigest?: string;
  /** Set if the guest has overwritten its bootstrap data, as Ignition does at the first boot. */
  isBootstrapErased?: boolean;
  snapshots: VmSnapshot[];
  powerState?: VirtualMachinePowerState;
  /** While there is one, the VM stands still and cannot be started or stopped. */
  question?: VirtualMachineQuestionInfo;
  host?: Ref;
  /** A VM in a vApp has none. */
  folder?: Ref;
  /** A template has none. */
  resourcePool?: Ref;
  datastores: Ref[];
  toolsRunning: boolean;
  primaryAddress?: string;
  /** Only a fresh read has these. For a VM from the cache, ask the connection's `guests`. */
  guestNics: GuestNicInfo[];
  /** The primary address, if `guestNics` has interfaces but not this address. */
  unlistedAddress?: string;
}

export const watchedVmPaths: readonly PropertyPath<'VirtualMachine'>[] = [
  'name',
  'parent',
  'snapshot',
  'datastore',
  'resourcePool',
  'config.instanceUuid',
  'config.uuid',
  'config.template',
  'config.changeVersion',
  'config.annotation',
  'config.extraConfig',
  'config.files.vmPathName',
  ...hardwarePaths,
  'runtime.powerState',
  'runtime.connectionState',
  'runtime.host',
  'runtime.question',
  'guest.ipAddress',
  'guest.toolsRunningStatus',
];

export const vmPaths: readonly PropertyPath<'VirtualMachine'>[] = [...watchedVmPaths, 'guest.net'];

const keptGuestinfo = new Set([
  'guestinfo.metadata',
  'guestinfo.hostname',
  'guestinfo.afterburn.initrd.network-kargs',
]);

const payloadKeys = ['guestinfo.userdata', 'guestinfo.ignition.config.data'];

/** This key stands in the cache for the bootstrap data. No VM has a key of this form. */
const digestKey = ' digest';

/** Anything shorter is what a guest leaves in place of the data: Ignition writes `{}`, and cloud-init `---`. */
const minPayloadLength = 16;

export function digestOfPayload(value: string): string {
  return createHash('sha256').update(value).digest('hex');
}

/** The letter case of a key means nothing to vSphere, and VMware Tools write both `guestinfo.` and `guestInfo.`. */
export function withLowerCaseKey({ key, value }: OptionValue): OptionValue {
  return { key: key.toLowerCase(), value };
}

/** Bootstrap data, and whatever a guest publishes, can be large and secret. Only a digest of the former is kept. */
export function withoutPayloads(reported: readonly OptionValue[]): OptionValue[] {
  const options = reported.map(withLowerCaseKey);
  const payload = options.find(({ key, value }) => payloadKeys.includes(key) && value)?.value;
  const kept = options.filter(({ key }) => !key.startsWith('guestinfo.') || keptGuestinfo.has(key));
  if (typeof payload !== 'string') return kept;
  return [
    ...kept,
    { key: digestKey, value: payload.length < minPayloadLength ? '' : digestOfPayload(payload) },
  ];
}

/** Tools list a limited number of interfaces, and those of pods can crowd out the one that has the primary address. */
export function unlistedAddressOf(properties: Managed<'VirtualMachine'>['properties']): string | undefined {
  const { 'guest.net': nics = [], 'guest.ipAddress': primary = '' } = properties;
  const isListed = nics.some(({ ipAddress = [] }) => ipAddress.includes(primary));
  return primary && nics.length > 0 && !isListed ? primary : undefined;
}

/** vCenter escapes %, / and \ in the names that it reports. */
export function displayName(name: string): string {
  return name.replaceAll(/%(25|2f|5c)/gi, decodeURIComponent);
}

function snapshotsOf(
  trees: readonly VirtualMachineSnapshotTree[],
  above: string,
  current?: Ref,
): VmSnapshot[] {
  return trees.flatMap((tree) => {
    const name = displayName(tree.name);
    const snapshot = {
      ref: tree.snapshot,
      name,
      path: above + name,
      current: tree.snapshot.value === current?.value,
      createdAt: tree.createTime,
    };
    return [snapshot, ...snapshotsOf(tree.childSnapshotList ?? [], `${snapshot.path}/`, current)];
  });
}

export function vmOf({ ref, properties }: Managed<'VirtualMachine'>): Vm {
  const devices = properties['config.hardware.device'];
  const { [digestKey]: bootstrapDigest, ...settings } = Object.fromEntries(
    withoutPayloads(properties['config.extraConfig'] ?? []).map(({ key, value }) => [
      key,
      typeof value === 'string' ? value : '',
    ]),
  );
  return {
    ref,
    name: displayName(properties.name ?? ref.value),
    readable: properties['runtime.connectionState'] === 'connected' && devices !== undefined,
    instanceUuid: properties['config.instanceUuid']?.toLowerCase(),
    biosUuid: properties['config.uuid']?.toLowerCase(),
    template: properties['config.template'] ?? false,
    changeVersion: properties['config.changeVersion'],
    vmxFile: properties['config.files.vmPathName'],
    notes: properties['config.annotation'],
    settings,
    bootstrapDigest: bootstrapDigest || undefined,
    isBootstrapErased: bootstrapDigest === '',
    ...hardwareOf(properties),
    snapshots: snapshotsOf(
      properties.snapshot?.rootSnapshotList ?? [],
      '',
      properties.snapshot?.currentSnapshot,
    ),
    powerState: properties['runtime.powerState'],
    question: properties['runtime.question'],
    host: properties['runtime.host'],
    folder: properties.parent,
    resourcePool: properties.resourcePool,
    datastores: properties.datastore ?? [],
    toolsRunning: properties['guest.toolsRunningStatus'] === 'guestToolsRunning',
    primaryAddress: properties['guest.ipAddress'],
    guestNics: properties['guest.net'] ?? [],
    unlistedAddress: unlistedAddressOf(properties),
  };
}
