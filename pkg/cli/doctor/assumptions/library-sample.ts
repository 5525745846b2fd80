// A sample of a vCenter's content library items.
import { z } from 'zod';
import { findLibraryItem, librariesPath } from '../../../vsphere/library.ts';
import { listOf, pathSegment, type RestClient, unlessGone } from '../../../vsphere/rest.ts';
import { spread } from './attempt.ts';

const maxLibraries = 5;
const maxItemsEach = 4;
const itemModel = z.object({ name: z.string(), library_id: z.string(), type: z.string().nullish() });

function find(rest: RestClient, path: string, spec: object): Promise<string[]> {
  const call = {
    action: 'FindInLibrary',
    method: 'POST',
    path: `${path}?~action=find`,
    body: { spec },
  } as const;
  return rest.read(call, listOf(z.string()));
}

export async function listLibraryItems(rest: RestClient): Promise<string[]> {
  const libraries = [
    ...(await find(rest, librariesPath, { type: 'LOCAL' })),
    ...(await find(rest, librariesPath, { type: 'SUBSCRIBED' })),
  ];
  const items: string[] = [];
  for (const id of spread(libraries, maxLibraries))
    items.push(...spread(await find(rest, `${librariesPath}/item`, { library_id: id }), maxItemsEach));
  return items;
}

/** Whether the manager finds the item by its name. Undefined for one that holds no VM. */
export async function isFoundByName(rest: RestClient, id: string): Promise<boolean | undefined> {
  const path = `${librariesPath}/item/id:${pathSegment(id)}`;
  const item = await unlessGone(rest.read({ action: 'ReadLibrary', method: 'GET', path }, itemModel));
  if (!item || !/ov[af]|template|vmtx/i.test(item.type ?? '')) return undefined;
  const found = await findLibraryItem(
    rest,
    { field: 'library', value: item.library_id },
    { field: 'item', value: item.name },
  );
  return found.id === id;
}
