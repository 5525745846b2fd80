// Reads the disk chains of every VM of a vCenter, whoever made it. What cannot be read is recorded, and never left out.
import { chunk } from 'es-toolkit/array';
import { type Disk, disksOf } from '../vm/devices.ts';
import { inaccessible } from '../vm/removal-step.ts';
import type { Connection } from '../vsphere/connection/connection.ts';
import { asVSphereError } from '../vsphere/errors.ts';
import {
  type Kind,
  type Managed,
  propertiesOf,
  type PropertyPath,
  retrieveExisting,
  select,
} from '../vsphere/inventory/properties.ts';
import { isTaskRunning } from '../vsphere/inventory/view.ts';
import { displayName, vmOf } from '../vsphere/inventory/vm.ts';
import { listAll } from '../vsphere/operations/bulk.ts';
import { pathInDatastore } from '../vsphere/operations/datastore-files.ts';
import { makesVm, readRecentTasks } from '../vsphere/operations/tasks.ts';
import { type ListedItem, listVmItems } from '../vsphere/services/library.ts';
import type { Ref } from '../vsphere/soap/schema.ts';
import type { AnyVirtualDevice } from '../vsphere/soap/types.generated.ts';
import { noteOf } from './note.ts';

/** A datastore's URL is the same in every datacenter and vCenter that mounts it, while its name and id are not. */
export interface Store {
  id: string;
  name: string;
  url?: string;
  type?: string;
}

export interface StoredFile {
  /** The URL of its datastore, if that is known. */
  url?: string;
  path: string;
  /** vSAN and vVols give a disk an id, and may give its folder two names. */
  objectId?: string;
}

export interface HeldVm {
  id: string;
  name: string;
  isTemplate: boolean;
  /** False if some of its disks or snapshots may be missing from `disks`. */
  isWhole: boolean;
  /** What to restore, if vCenter cannot reach it. */
  outage?: string;
  host?: string;
  biosUuid?: string;
  instanceUuid?: string;
  /** Of the OVA that `images import` made it from. */
  sha256?: string;
  config?: StoredFile;
  /** Every file in the chain of every disk, those of its snapshots included. */
  disks: StoredFile[];
}

export interface Holdings {
  server: string;
  vms: HeldVm[];
  stores: Store[];
  /** The datastores of each host, by the host's id. One that cannot be read has no URL. */
  mounts: Map<string, Store[]>;
  items: ListedItem[];
  /** The ids of the VMs that are being cloned. */
  cloning: Set<string>;
  /** Why no image of this vCenter can be shown to be unused. */
  doubts: string[];
}

const perCall = 250;

/** Leaves out only what vCenter says is gone. An object that could not be read in full is not `isWhole`. */
async function* readAll<K extends Kind>(
  { session, signal }: Connection,
  kind: K,
  refs: readonly Ref[],
  paths: readonly PropertyPath<K>[],
): AsyncGenerator<Managed<K> & { isWhole: boolean }> {
  for (const part of chunk(refs, perCall)) {
    const spec = { propSet: [select(kind, paths)], objectSet: part.map((obj) => ({ obj })) };
    for (const content of await session.run((login) => retrieveExisting(login, spec, signal))) {
      const properties = propertiesOf(content) as Managed<K>['properties'];
      yield { ref: content.obj, properties, isWhole: !content.missingSet?.length };
    }
  }
}

/** A file on a datastore that vCenter has no name for is given as `[] /vmfs/volumes/ID/PATH`. */
export function storedFileOf(file: string, stores: readonly Store[], datastoreId?: string): StoredFile {
  const name = /^\[(.*?)\]/.exec(file)?.[1];
  const urls = stores
    .filter((store) => (datastoreId === undefined ? store.name === name : store.id === datastoreId))
    .map(({ url }) => url);
  return {
    url: new Set(urls).size === 1 ? urls[0] : undefined,
    path: pathInDatastore(file).replace(/^(ds:\/\/)?\/vmfs\/volumes\/[^/]+\//, ''),
  };
}

export function chainsOf(devices: readonly AnyVirtualDevice[], stores: readonly Store[]): StoredFile[] {
  const chainOf = (backing: Disk['backing'] | object): StoredFile[] => {
    if (!backing || !('fileName' in backing)) return [];
    const file = storedFileOf(backing.fileName, stores, backing.datastore?.value);
    const objectId = backing.backingObjectId || undefined;
    return [{ ...file, objectId }, ...('parent' in backing ? chainOf(backing.parent) : [])];
  };
  return disksOf(devices).flatMap(({ backing }) => chainOf(backing));
}

interface Storage extends Pick<Holdings, 'stores' | 'mounts'> {
  /** The names of hosts and datastores, by id. */
  names: Map<string, string>;
}

async function readStorage(connection: Connection): Promise<Storage> {
  const stores = new Map<string, Store>();
  const paths = ['name', 'summary.url', 'summary.type'] as const;
  const datastores = await listAll(connection, 'Datastore');
  for await (const { ref, properties } of readAll(connection, 'Datastore', datastores, paths)) {
    const { name = ref.value, 'summary.url': url, 'summary.type': type } = properties;
    stores.set(ref.value, { id: ref.value, name: displayName(name), url: url || undefined, type });
  }
  const mounts = new Map<string, Store[]>();
  const names = new Map([...stores].map(([id, { name }]) => [id, name]));
  const hosts = await listAll(connection, 'HostSystem');
  for await (const { ref, properties, isWhole } of readAll(connection, 'HostSystem', hosts, [
    'name',
    'datastore',
  ])) {
    names.set(ref.value, displayName(properties.name ?? ref.value));
    const ids = isWhole ? (properties.datastore ?? []).map(({ value }) => value) : [`those of ${ref.value}`];
    mounts.set(
      ref.value,
      ids.map((id) => stores.get(id) ?? { id, name: id }),
    );
  }
  return { stores: [...stores.values()], mounts, names };
}

const vmPaths = [
  'name',
  'snapshot',
  'datastore',
  'config.annotation',
  'config.template',
  'config.uuid',
  'config.instanceUuid',
  'config.files.vmPathName',
  'config.hardware.device',
  'runtime.connectionState',
  'runtime.host',
] as const;

async function readHeldVms(connection: Connection, { stores, names }: Storage): Promise<HeldVm[]> {
  const vms: HeldVm[] = [];
  const unread = new Map<string, HeldVm>();
  const refs = await listAll(connection, 'VirtualMachine');
  for await (const object of readAll(connection, 'VirtualMachine', refs, vmPaths)) {
    const vm = vmOf(object);
    const note = noteOf(vm);
    // Datacenters may use one name for different datastores.
    const own = stores.filter(({ id }) => vm.datastores.some(({ value }) => value === id));
    const held: HeldVm = {
      id: vm.ref.value,
      name: vm.name,
      isTemplate: vm.template,
      isWhole: object.isWhole && vm.readable,
      outage: vm.readable ? undefined : inaccessible(vm, ({ value }) => names.get(value)).message,
      host: vm.host?.value,
      biosUuid: vm.biosUuid,
      instanceUuid: vm.instanceUuid,
      sha256: note?.stage === 'image' ? note.sha256 : undefined,
      config: vm.vmxFile === undefined ? undefined : storedFileOf(vm.vmxFile, own),
      disks: chainsOf(vm.devices, stores),
    };
    vms.push(held);
    for (const { ref } of vm.snapshots) unread.set(ref.value, held);
  }
  // A snapshot keeps a disk that the VM has since lost.
  const type = 'VirtualMachineSnapshot';
  const snapshots = [...unread.keys()].map((value) => ({ type, value }));
  for await (const { ref, properties } of readAll(connection, type, snapshots, ['config.hardware.device'])) {
    const devices = properties['config.hardware.device'];
    if (!devices) continue;
    unread.get(ref.value)?.disks.push(...chainsOf(devices, stores));
    unread.delete(ref.value);
  }
  for (const vm of unread.values()) vm.isWhole = false;
  return vms;
}

/** vCenter does not say that it leaves out what an account may not see. */
export async function readsEverything({ session, privileges }: Connection): Promise<boolean> {
  const root = await session.run(({ service }) => Promise.resolve(service.rootFolder));
  return (await privileges.readMissing([root], ['System.Read'])).get(root.value)?.length === 0;
}

export async function readHoldings(connection: Connection): Promise<Holdings> {
  const server = connection.origin;
  const doubts = (await readsEverything(connection))
    ? []
    : [`no account may read all of ${server}: give one the read-only role there, or name one with --server`];
  // A clone that ends after this is among the VMs, or its files are found on the datastores.
  const cloning = (await readRecentTasks(connection)).flatMap(({ properties: task }) =>
    isTaskRunning(task) && makesVm.test(task['info.descriptionId'] ?? '')
      ? (task['info.entity']?.value ?? [])
      : [],
  );
  const storage = await readStorage(connection);
  const vms = await readHeldVms(connection, storage);
  const items = await listVmItems(connection.rest).catch((error: unknown) => {
    doubts.push(`the content libraries of ${server} cannot be read: ${asVSphereError(error).message}`);
    return [];
  });
  const { stores, mounts } = storage;
  return { server, vms, stores, mounts, items, cloning: new Set(cloning), doubts };
}
