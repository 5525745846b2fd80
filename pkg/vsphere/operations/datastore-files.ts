import { posix } from 'node:path';
import type { Connection } from '../connection/connection.ts';
import { NoAnswer, VSphereError } from '../errors.ts';
import { retrieveOne } from '../inventory/properties.ts';
import { displayName } from '../inventory/vm.ts';
import { Fault } from '../soap/fault.ts';
import type { HostDatastoreBrowserSearchResults } from '../soap/types.generated.ts';
import { waitForTask } from './tasks.ts';

export function pathInDatastore(file: string): string {
  return file.replace(/^\[[^\]]*\] */, '');
}

/** The parts of "[datastore] folder/name.vmdk" that outlast a rename of the datastore. */
export function splitFile(file: string): { folder: string; name: string } {
  const segments = pathInDatastore(file).split('/');
  return { folder: segments.slice(0, -1).join('/'), name: segments.at(-1) ?? '' };
}

/** Gives undefined if vCenter says that the folder is gone. Needs Datastore.Browse. */
async function search(
  connection: Connection,
  method: 'SearchDatastore_Task' | 'SearchDatastoreSubFolders_Task',
  { datastoreId, folder, patterns }: { datastoreId: string; folder: string; patterns: string[] },
): Promise<HostDatastoreBrowserSearchResults[] | undefined> {
  const { session, signal } = connection;
  const ref = { type: 'Datastore', value: datastoreId } as const;
  const datastore = await session.run((login) =>
    retrieveOne(login, ref, ['name', 'browser', 'summary.accessible'], signal),
  );
  const { name, browser: _this, 'summary.accessible': isAccessible } = datastore?.properties ?? {};
  if (!name || !_this || !isAccessible)
    throw new VSphereError('DatastoreNotFound', `datastore ${name ?? datastoreId} cannot be reached`);
  const datastorePath = `[${displayName(name)}] ${folder}`.trim();
  const parameters = { _this, datastorePath, searchSpec: { matchPattern: patterns } };
  // The search is a task, but it changes nothing, so it does not go through `act`.
  const task = await session.run(({ call }) => call(method, parameters, { signal }));
  const info = await waitForTask(connection, task);
  const error = info?.['info.error'];
  if (error?.fault._type === 'FileNotFound') return undefined;
  if (error) throw new Fault(method, error);
  const result = info?.['info.result'] as HostDatastoreBrowserSearchResults | undefined;
  if (!result) throw new NoAnswer(`${connection.origin} did not say what is in ${datastorePath}`);
  return [result].flat();
}

/** The names of the disk files in a folder, and none if vCenter says that the folder is gone. */
export async function readDiskFiles(
  connection: Connection,
  datastoreId: string,
  folder: string,
): Promise<string[]> {
  const found = await search(connection, 'SearchDatastore_Task', {
    datastoreId,
    folder,
    patterns: ['*.vmdk'],
  });
  return (found ?? []).flatMap(({ file = [] }) => file.map(({ path }) => path));
}

/** The configuration and disk files of every VM and template on a datastore, registered or not, as FOLDER/NAME. */
export async function readVmFiles(connection: Connection, datastoreId: string): Promise<string[]> {
  const everywhere = { datastoreId, folder: '', patterns: ['*.vmx', '*.vmtx', '*.vmdk'] };
  const found = await search(connection, 'SearchDatastoreSubFolders_Task', everywhere);
  if (!found) throw new NoAnswer('a folder was removed during the search: try again');
  return found.flatMap(({ folderPath = '', file = [] }) =>
    file.map(({ path }) => posix.join(pathInDatastore(folderPath), path)),
  );
}
