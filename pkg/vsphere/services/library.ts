// Finds content library items. Nothing is cached, because a look-up is cheap beside the deploy that follows it.
import { z } from 'zod';
import { VSphereError } from '../errors.ts';
import type { Name } from '../inventory/finder.ts';
import { nullableList, pathSegment, type RestClient, unlessGone } from '../transport/rest.ts';

export interface LibraryItem {
  id: string;
  kind: 'ovf' | 'vm-template';
}

export const librariesPath = '/rest/com/vmware/content/library';
const ids = nullableList(z.string());
const itemModel = z.object({ library_id: z.string(), type: z.string().nullish() });

export function findIds(rest: RestClient, path: string, spec: object): Promise<string[]> {
  const call = {
    action: 'FindInLibrary',
    method: 'POST',
    path: `${path}?~action=find`,
    body: { spec },
  } as const;
  return rest.read(call, ids);
}

/** Gives the ids that have this name. If there is none, a name that has the form of an id is taken for one. */
async function find(
  rest: RestClient,
  path: string,
  spec: { name: string; library_id?: string },
): Promise<string[]> {
  const found = await findIds(rest, path, spec);
  return found.length === 0 && z.guid().safeParse(spec.name).success ? [spec.name.toLowerCase()] : found;
}

export function readById<T>(
  rest: RestClient,
  path: string,
  id: string,
  shape: z.ZodType<T>,
): Promise<T | undefined> {
  return unlessGone(
    rest.read({ action: 'ReadLibrary', method: 'GET', path: `${path}/id:${pathSegment(id)}` }, shape),
  );
}

async function libraryIdOf(rest: RestClient, { field, value: name = '' }: Name): Promise<string> {
  const found = await find(rest, librariesPath, { name });
  const [id] = found;
  if (found.length > 1) {
    const message = `${field} ${JSON.stringify(name)} matches ${found.length} content libraries. Set it to the id of one: ${found.toSorted().join(', ')}`;
    throw new VSphereError('ContentLibraryAmbiguous', message, { field });
  }
  if (id && (id !== name.toLowerCase() || (await readById(rest, librariesPath, id, z.object({}))))) return id;
  const message = `no content library ${JSON.stringify(name)}: correct ${field}, or let the account see it, which takes a global permission`;
  throw new VSphereError('ContentLibraryNotFound', message, { field });
}

/** The library and the item may each be given by name or by id. Names are unique within a library. */
export async function findLibraryItem(rest: RestClient, library: Name, item: Name): Promise<LibraryItem> {
  const libraryId = await libraryIdOf(rest, library);
  const [id] = await find(rest, `${librariesPath}/item`, { library_id: libraryId, name: item.value ?? '' });
  const model = id === undefined ? undefined : await readById(rest, `${librariesPath}/item`, id, itemModel);
  const named = `${JSON.stringify(item.value)} in content library ${JSON.stringify(library.value)}`;
  if (id === undefined || model?.library_id !== libraryId)
    throw new VSphereError('TemplateNotFound', `no item ${named}: correct ${item.field}, or upload it`, {
      field: item.field,
    });
  const kind = model.type?.toLowerCase();
  if (kind === 'ovf' || kind === 'vm-template') return { id, kind };
  const message = `item ${named} is of type ${JSON.stringify(model.type ?? '')}: set ${item.field} to an OVF template or a VM template`;
  throw new VSphereError('InvalidConfiguration', message, { field: item.field });
}

export interface ListedItem extends LibraryItem {
  name: string;
  library: { id: string; name: string; isPublished: boolean };
  /** The id of the VM template that holds the disks of an item of that kind. */
  vm?: string;
}

const libraryModel = z.object({
  name: z.string(),
  publish_info: z.object({ published: z.boolean().nullish() }).nullish(),
});

async function listLibraries(rest: RestClient): Promise<string[]> {
  return [
    ...(await findIds(rest, librariesPath, { type: 'LOCAL' })),
    ...(await findIds(rest, librariesPath, { type: 'SUBSCRIBED' })),
  ];
}

/** Lists the items that hold a VM, in every library that the account sees. */
export async function listVmItems(rest: RestClient): Promise<ListedItem[]> {
  const items: ListedItem[] = [];
  for (const libraryId of await listLibraries(rest)) {
    const model = await readById(rest, librariesPath, libraryId, libraryModel);
    if (!model) continue;
    const library = { id: libraryId, name: model.name, isPublished: model.publish_info?.published === true };
    for (const id of await findIds(rest, `${librariesPath}/item`, { library_id: libraryId })) {
      const item = await readById(rest, `${librariesPath}/item`, id, itemModel.extend({ name: z.string() }));
      const kind = item?.type?.toLowerCase();
      if (!item || (kind !== 'ovf' && kind !== 'vm-template')) continue;
      const vm = kind === 'ovf' ? undefined : await templateBehind(rest, id);
      items.push({ id, kind, name: item.name, library, vm });
    }
  }
  return items;
}

async function templateBehind(rest: RestClient, id: string): Promise<string | undefined> {
  const path = `/rest/vcenter/vm-template/library-items/${pathSegment(id)}`;
  const shape = z.object({ vm_template: z.string().nullish() }).nullish();
  const info = await unlessGone(rest.read({ action: 'ReadLibrary', method: 'GET', path }, shape));
  return info?.vm_template ?? undefined;
}
