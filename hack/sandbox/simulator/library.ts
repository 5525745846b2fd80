import type { Simulator } from '../simulator.ts';
import type { NewHardware } from './inventory.ts';

export interface NewLibraryItem {
  /** The library's id. */
  readonly library: string;
  readonly name: string;
  readonly type: 'ovf' | 'vm-template' | 'iso';
  /** After a first disk of 20 GiB. */
  readonly moreDisksGiB?: readonly number[];
  readonly extraConfig?: Readonly<Record<string, string>>;
  readonly hardware?: NewHardware;
}

/** Returns its id. */
export function createLibrary(
  { call }: Simulator,
  name: string,
  { published = false } = {},
): Promise<string> {
  return call('createLibrary', { name, published });
}

/** For injections on this item alone: `deployPath` for those on tasks, `deployCall` for the others. */
export async function createLibraryItem(
  { call }: Simulator,
  item: NewLibraryItem,
): Promise<{ id: string; deployPath: string; deployCall: string }> {
  const id = await call<string>('createLibraryItem', item);
  const deployPath =
    item.type === 'ovf'
      ? `/rest/com/vmware/vcenter/ovf/library-item/id:${id}`
      : `/rest/vcenter/vm-template/library-items/${id}`;
  return { id, deployPath, deployCall: `POST ${deployPath}?${item.type === 'ovf' ? '~' : ''}action=deploy` };
}
