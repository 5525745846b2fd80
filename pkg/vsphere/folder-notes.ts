import type { Connection } from './connection.ts';
import { retrieve, select, through } from './properties.ts';
import { isFault } from './soap/fault.ts';
import type { Ref } from './soap/schema.ts';

/** The notes of the VMs directly in a folder, read fresh. A folder that is gone holds none. */
export async function readNotesIn(
  { session, signal }: Connection,
  folderId: string,
): Promise<{ ref: Ref; notes?: string }[]> {
  const spec = {
    propSet: [select('VirtualMachine', ['config.annotation'])],
    objectSet: [through({ type: 'Folder', value: folderId }, 'childEntity')],
  };
  try {
    const vms = await session.run((login) => retrieve<'VirtualMachine'>(login, spec, signal));
    return vms.map(({ ref, properties }) => ({ ref, notes: properties['config.annotation'] }));
  } catch (error) {
    const detail = isFault(error, 'ManagedObjectNotFound') ? error.detail : {};
    if ('obj' in detail && (detail.obj as Ref).value === folderId) return [];
    throw error;
  }
}
