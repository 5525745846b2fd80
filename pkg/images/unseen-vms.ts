// A VM that is hidden from the account, unregistered, or in another vCenter is in no list. Its files give it away.
import { posix } from 'node:path';
import { uniqBy } from 'es-toolkit/array';
import PQueue from 'p-queue';
import { listOf } from '../../api/list-of.ts';
import { groupBy } from '../common/collections.ts';
import type { Connection } from '../vsphere/connection/connection.ts';
import { asVSphereError } from '../vsphere/errors.ts';
import { readVmFiles } from '../vsphere/operations/datastore-files.ts';
import type { Holdings, Store } from './holdings.ts';

const concurrentSearches = 4;

/** A storage array's snapshots are copies, and vCenter deploys its own vCLS VMs in full. */
const harmless = /^(\.snapshot\/|\.zfs\/|vCLS[- ])/;
const uuidFolder = /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}\//;

/** Gives the configuration files that belong to none of the `known` VMs of that datastore. */
export function unaccountedFor(
  { type = '' }: Store,
  files: readonly string[],
  known: readonly string[],
): string[] {
  // A template's file ends in .vmtx, which its settings do not always say.
  const stemOf = (path: string): string => path.replace(/\.vmt?x$/, '');
  const nameOf = (path: string): string => posix.basename(stemOf(path));
  const stems = new Set(known.map(stemOf));
  const others = files.filter(
    (file) => /\.vmt?x$/.test(file) && !stems.has(stemOf(file)) && !harmless.test(file),
  );
  if (!/^(vsan|vvol)/i.test(type)) return others;
  // These datastores may show a folder under the VM's name, while the VM's settings have the folder's id.
  const isAlias = (file: string): boolean => !uuidFolder.test(file) && !/^(rfc4122|naa)\./.test(file);
  const listed = new Set(files.map(stemOf).filter((stem) => stems.has(stem) && isAlias(stem)));
  const withAlias = new Map(
    groupBy(
      known.filter((path) => !listed.has(stemOf(path))),
      nameOf,
    ),
  );
  return others.filter((file) => !(isAlias(file) && withAlias.get(nameOf(file))?.pop()));
}

/**
 * Gives the disks that are not `known` and may have a parent. A disk has none if its data is in a flat file or on a raw
 * device. vSAN and vVols show no such files, so there any disk may.
 */
export function possibleChildren(files: readonly string[], known: readonly string[]): string[] {
  const [all, read] = [new Set(files), new Set(known)];
  const disks = files
    .filter((file) => file.endsWith('.vmdk') && !harmless.test(file) && !file.startsWith('contentlib-'))
    .filter((file) => {
      const stem = /^(.*)-(flat|rdmp?|delta|sesparse|ctk)\.vmdk$/.exec(file)?.[1];
      return stem === undefined || !all.has(`${stem}.vmdk`);
    });
  // An NFS array's native snapshot has a flat file too.
  const standsAlone = (disk: string): boolean =>
    !/-\d{6}\.vmdk$/.test(disk) &&
    ['flat', 'rdm', 'rdmp'].some((kind) => all.has(disk.replace(/\.vmdk$/, `-${kind}.vmdk`)));
  return disks.filter((disk) => !read.has(disk) && !standsAlone(disk));
}

/** Each is a sentence about one datastore. */
export interface Findings {
  vms?: string;
  disks?: string;
  failure?: string;
}

/** Stale VMs and stale disks are both common. A linked clone leaves one of each, though perhaps on two datastores. */
export function doubtsFrom(findings: readonly Findings[]): string[] {
  const all = (key: keyof Findings): string[] => findings.flatMap((each) => each[key] ?? []);
  const [vms, disks] = [all('vms'), all('disks')];
  return [...all('failure'), ...(vms.length > 0 && disks.length > 0 ? [...vms, ...disks] : [])];
}

/**
 * Gives a function that says why unseen VMs may depend on disks on these datastores. A linked clone can be on any
 * datastore of a host that reaches its parent, so all of those are searched, each only once.
 */
export function unseenVmsIn(
  vcenters: readonly { connection: Connection; holdings: Holdings }[],
): (urls: readonly string[]) => Promise<string[]> {
  const queue = new PQueue({ concurrency: concurrentSearches });
  const vms = vcenters.flatMap(({ holdings }) => holdings.vms);
  const files = vms.flatMap(({ config, disks }) => (config ? [config, ...disks] : disks));
  const known = new Map(groupBy(files, ({ url }) => url));
  const searches = new Map<string, Promise<Findings>>();
  const search = async (connection: Connection, store: Store): Promise<Findings> => {
    const where = `datastore ${store.name} of ${connection.origin}`;
    const holds = (what: string, paths: string[]): string | undefined =>
      paths.length > 0 ? `${where} holds ${what}: ${listOf(paths)}` : undefined;
    try {
      const paths = (known.get(store.url ?? '') ?? []).map(({ path }) => path);
      const found = await queue.add(() => readVmFiles(connection, store.id));
      return {
        vms: holds(
          'VMs that are unregistered, hidden from the account or in another vCenter',
          unaccountedFor(store, found, paths),
        ),
        disks: holds('disks of no known VM, which may be linked to an image', possibleChildren(found, paths)),
      };
    } catch (error) {
      return { failure: `${where} cannot be searched for VMs: ${asVSphereError(error).message}` };
    }
  };
  return async (urls) => {
    const near = vcenters.flatMap(({ connection, holdings }) =>
      [...holdings.mounts.values()]
        .filter((stores) => stores.some(({ url }) => url === undefined || urls.includes(url)))
        .flat()
        .map((store) => ({ connection, store, key: store.url ?? `${connection.origin} ${store.id}` })),
    );
    if (!urls.every((url) => near.some(({ key }) => key === url)))
      return ['the account sees no host that mounts its datastore'];
    const results = uniqBy(near, ({ key }) => key).map(({ connection, store, key }) => {
      const result = searches.get(key) ?? search(connection, store);
      searches.set(key, result);
      return result;
    });
    return doubtsFrom(await Promise.all(results));
  };
}
