// Finds what the names in objects mean in one vCenter, by the rules that a machine's clone follows.
import { unlessRefused } from '../common/errors.ts';
import type { VCenter } from '../resolve/command/vcenters.ts';
import { Finder } from '../vsphere/inventory/finder.ts';
import { pathOf } from '../vsphere/inventory/paths.ts';
import type { Tree } from '../vsphere/inventory/view.ts';
import type { ListedItem } from '../vsphere/services/library.ts';
import type { Ref } from '../vsphere/soap/schema.ts';
import { isSameServer } from '../vsphere/transport/address.ts';
import type { Holdings } from './holdings.ts';
import type { Lookup, Reference } from './references.ts';

export interface Meanings {
  /** The ids of the VMs and library items that each reference finds. One that cannot mean this vCenter is absent. */
  found: Map<Reference, string[]>;
  /** The inventory path of each VM, by its id. */
  paths: Map<string, string>;
}

/** Gives every template of the name, because which of them a machine gets depends on where it is put. */
function templatesOf(tree: Tree, { datacenter = '*', template }: Lookup): string[] {
  const datacenters = datacenter === '*' ? tree.all('Datacenter').map(({ ref }) => ref.value) : [datacenter];
  return datacenters.flatMap((value) => {
    const tied: Ref[] = [];
    const noteTie = (candidate: Ref): boolean => tied.push(candidate) > 0;
    const only = unlessRefused(() =>
      new Finder(tree, { field: 'datacenter', value }).template({ field: 'template', value: template }, [
        noteTie,
      ]),
    );
    return [...tied, ...(only ? [only] : [])].map((ref) => ref.value);
  });
}

/** vCenter finds libraries and items in any letter case. */
function itemsOf(items: readonly ListedItem[], library: string, item: string): string[] {
  const isCalled = ({ id, name }: { id: string; name: string }, text: string): boolean =>
    [id, name].some((each) => each.toLowerCase() === text.toLowerCase());
  return items.filter((each) => isCalled(each.library, library) && isCalled(each, item)).map(({ id }) => id);
}

/** `addresses` are all those under which objects know this vCenter. */
export function readMeanings(
  vcenter: VCenter,
  { items }: Holdings,
  addresses: readonly string[],
  references: readonly Reference[],
): Promise<Meanings> {
  return vcenter.read((view) => {
    for (const { ref } of view.all('Datacenter')) view.require(ref);
    const known = new Map<string, string[] | undefined>();
    const find = (lookup: Lookup): string[] | undefined => {
      const { server, contentLibrary, template } = lookup;
      if (server !== undefined && !addresses.some((address) => isSameServer(address, server)))
        return undefined;
      return contentLibrary === undefined
        ? templatesOf(view, lookup)
        : itemsOf(items, contentLibrary, template);
    };
    const found: Meanings['found'] = new Map();
    for (const reference of references) {
      const lists = reference.lookups.map((lookup) => {
        const key = JSON.stringify(lookup);
        if (!known.has(key)) known.set(key, find(lookup));
        return known.get(key);
      });
      if (lists.some(Boolean)) found.set(reference, [...new Set(lists.flatMap((ids) => ids ?? []))]);
    }
    return {
      found,
      paths: new Map(view.all('VirtualMachine').map((vm) => [vm.ref.value, pathOf(view, vm)])),
    };
  });
}
