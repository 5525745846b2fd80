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

/** Gives the files that belong to none of the `known` VMs of that datastore. */
export function unaccountedFor(
  { type = '' }: Store,
  files: readonly string[],
  known: readonly string[],
): string[] {
  // A template's file ends in .vmtx, which its settings do not always say.
  const stemOf = (path: string): string => path.replace(/\.vmt?x$/, '');
  const nameOf = (path: string): string => posix.basename(stemOf(path));
  const stems = new Set(known.map(stemOf));
  const others = files.filter((file) => !stems.has(stemOf(file)) && !harmless.test(file));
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
 * Gives a function that says why unseen VMs may depend on disks on these datastores. A linked clone can be on any
 * datastore of a host that reaches its parent, so all of those are searched, each only once.
 */
export function unseenVmsIn(
  vcenters: readonly { connection: Connection; holdings: Holdings }[],
): (urls: readonly string[]) => Promise<string[]> {
  const queue = new PQueue({ concurrency: concurrentSearches });
  const configs = vcenters.flatMap(({ holdings }) => holdings.vms.flatMap(({ config }) => config ?? []));
  const known = new Map(groupBy(configs, ({ url }) => url));
  const searches = new Map<string, Promise<string[]>>();
  const search = async (connection: Connection, store: Store): Promise<string[]> => {
    const where = `datastore ${store.name} of ${connection.origin}`;
    try {
      const paths = (known.get(store.url ?? '') ?? []).map(({ path }) => path);
      const files = unaccountedFor(store, await queue.add(() => readVmFiles(connection, store.id)), paths);
      return files.length > 0
        ? [
            `${where} holds VMs that are unregistered, hidden from the account or in another vCenter: ${listOf(files)}`,
          ]
        : [];
    } catch (error) {
      return [`${where} cannot be searched for VMs: ${asVSphereError(error).message}`];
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
    return (await Promise.all(results)).flat();
  };
}
