// Says whether a VM is still in the folder, the resource pool and the datastores that its spec names.
import { unlessRefused } from '../../common/errors.ts';
import type { Difference, Expected } from '../../vm/drift.ts';
import type { Finder, Name } from '../../vsphere/inventory/finder.ts';
import { type Entity, lineageOf, matchesName, pathOf, segmentsOf } from '../../vsphere/inventory/paths.ts';
import type { Tree } from '../../vsphere/inventory/view.ts';
import type { Vm } from '../../vsphere/inventory/vm.ts';
import type { Ref } from '../../vsphere/soap/schema.ts';
import { finderFor } from '../names/destination.ts';

interface Place {
  subject: string;
  wanted: string | undefined;
  actual: Ref | undefined;
  find: (finder: Finder, name: Name) => Ref;
}

function endsWith(tree: Tree, entity: Entity, value: string): boolean {
  const [lineage, segments] = [lineageOf(tree, entity), segmentsOf(value)];
  return segments.every((segment, index) =>
    matchesName(segment, lineage[lineage.length - segments.length + index]?.properties.name),
  );
}

/** Storage DRS moves disks within a datastore cluster, even if the spec names just one of its members. */
function isSamePlace(tree: Tree, wanted: Ref, actual: Ref): boolean {
  const [named, found] = [wanted, actual].map(({ value }) => {
    const parent = tree.get<'Datastore'>(value)?.properties.parent;
    return parent?.type === 'StoragePod' ? parent.value : value;
  });
  return named === found;
}

export function movesOf(
  tree: Tree,
  datacenter: string | undefined,
  expected: Expected,
  vm: Vm,
): Difference[] {
  const pool = tree.get<'ResourcePool'>(vm.resourcePool?.value ?? '');
  const places: Place[] = [
    {
      subject: 'folder',
      wanted: expected.folder,
      actual: vm.folder,
      find: (finder, name) => finder.folder(name),
    },
    {
      subject: 'resource pool',
      wanted: expected.resourcePool,
      actual: vm.resourcePool,
      find: (finder, name) => finder.resourcePool(name).ref,
    },
    ...expected.disks.map(({ subject, datastore, disk: { backing } }): Place => ({
      subject: `datastore of the ${subject}`,
      wanted: datastore,
      actual: backing && 'datastore' in backing ? backing.datastore : undefined,
      find: (finder, name) => finder.datastore(name, pool),
    })),
  ];
  return places.flatMap(({ subject, wanted, actual, find }): Difference[] => {
    if (!wanted || !actual) return [];
    const entity = tree.get<'Folder'>(actual.value);
    // This is the usual case, and it saves a search of the whole inventory in each run.
    if (entity && endsWith(tree, entity, wanted)) return [];
    const named = unlessRefused(() =>
      find(finderFor(tree, { datacenter }), { field: subject, value: wanted }),
    );
    // A name stops resolving when something above it is renamed, or gets a namesake. That moves no VM.
    const last = segmentsOf(wanted).at(-1) ?? '';
    const isThere = named
      ? isSamePlace(tree, named, actual)
      : !entity || lineageOf(tree, entity).some(({ properties }) => matchesName(last, properties.name));
    if (isThere) return [];
    const found = entity ? pathOf(tree, entity) : actual.value;
    return [{ kind: 'Moved', subject, expected: JSON.stringify(wanted), actual: JSON.stringify(found) }];
  });
}
