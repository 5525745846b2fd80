// Imports the RHCOS template of one failure domain.
import type { VCenter } from '../../../../resolve/command/vcenters.ts';
import { type ImportPlace, importPlaceOf } from '../../../../resolve/names/import-place.ts';
import { destroyImport } from '../../../../vm/import-removal.ts';
import { inaccessible } from '../../../../vm/removal-step.ts';
import type { Connection } from '../../../../vsphere/connection/connection.ts';
import { VSphereError } from '../../../../vsphere/errors.ts';
import type { Name } from '../../../../vsphere/inventory/finder.ts';
import type { InventoryView } from '../../../../vsphere/inventory/view.ts';
import type { Vm } from '../../../../vsphere/inventory/vm.ts';
import { readChild, readVms } from '../../../../vsphere/operations/fresh.ts';
import type { Ova } from '../../../../vsphere/ova/archive.ts';
import {
  awaitEarlierImport,
  type DiskType,
  type Import,
  type ImportOptions,
  importOva,
} from '../../../../vsphere/ova/import.ts';
import type { Ref } from '../../../../vsphere/soap/schema.ts';
import { importedFrom, importNote } from './import-note.ts';
import { findIntent, type Intent, recordIntent } from './intents.ts';
import type { InstallationTag } from './tag.ts';

export interface TemplateImport {
  /** The OVA is needed only while the template does not exist. */
  ova?: Ova;
  name: string;
  folder: Ref;
  datacenter: Name;
  computeCluster: Name;
  resourcePool: Name;
  datastore: Name;
  network: Name;
  diskType?: DiskType;
}

function placeOf(view: InventoryView, wanted: TemplateImport): ImportPlace {
  const place = importPlaceOf(view, wanted);
  if (!place.isInDatastoreCluster) return place;
  throw new VSphereError(
    'DatastoreNotFound',
    `${wanted.datastore.field} ${JSON.stringify(wanted.datastore.value)} is a datastore cluster, which takes no OVA: name one of its datastores`,
  );
}

/** Throws if another's VM or folder has the template's name. */
async function readOwn(
  connection: Connection,
  infraId: string,
  { folder, name }: TemplateImport,
): Promise<Vm | undefined> {
  const holder = await readChild(connection, folder, name);
  if (!holder) return undefined;
  if (holder.type === 'VirtualMachine') {
    const [vm] = await readVms(connection, [holder]);
    if (!vm || importedFrom(vm, infraId)) return vm;
    if (!vm.readable) throw new VSphereError('VMInaccessible', inaccessible(vm).message);
  }
  throw conflict(
    name,
    'is there already, and this installation did not import it: rename it, or name it as topology.template',
  );
}

function conflict(name: string, what: string): VSphereError {
  return new VSphereError('OwnershipConflict', `the template ${JSON.stringify(name)} ${what}`);
}

/** Marking the VM as a template comes last, so a template is always whole and tagged. */
export async function ensureTemplate(
  vcenter: VCenter,
  tag: InstallationTag,
  wanted: TemplateImport,
  options: ImportOptions = {},
): Promise<'imported' | 'present'> {
  const { connection } = vcenter;
  const { infraId, tagId } = tag;
  const { ova, name, folder, diskType } = wanted;
  const intent: Intent = { kind: 'template', name, parent: folder };
  const earlier = await findIntent(connection, tag, intent);
  if (earlier) await awaitEarlierImport(connection, options);
  const found = await readOwn(connection, infraId, wanted);
  if (found?.template) {
    if (ova && importedFrom(found, infraId) !== ova.sha256)
      throw conflict(
        name,
        `was imported from another file than ${JSON.stringify(ova.path)}: give the same OVA, or delete the template`,
      );
    if (earlier) await connection.tags.deleteTag(earlier);
    return 'present';
  }
  if (found && !earlier) throw conflict(name, 'has been converted to a VM: convert it back, or delete it');
  if (!ova)
    throw new VSphereError(
      'TemplateNotFound',
      `the template ${JSON.stringify(name)} is still to be imported: give the RHCOS OVA`,
    );

  const place = await vcenter.read((view) => placeOf(view, wanted));
  // An unfinished import is destroyed, because nothing tells whether its disks are complete.
  if (found) await destroyImport(connection, found);
  const intentId = earlier ?? (await recordIntent(connection, tag, intent));
  const adjust: Import['adjust'] = (config) => ({
    ...config,
    annotation: [config.annotation, importNote(infraId, name, ova.sha256)].filter(Boolean).join('\n'),
    // OpenShift's installer turns secure boot off too: some of its images ask for it, and then do not boot.
    bootOptions: config.bootOptions?.efiSecureBootEnabled
      ? { ...config.bootOptions, efiSecureBootEnabled: false }
      : config.bootOptions,
  });
  const vm = await importOva(connection, ova, { ...place, name, folder, diskType, adjust }, options);
  await connection.tags.attach(vm, [tagId]);
  await connection.act('MarkAsTemplate', { _this: vm });
  await connection.tags.deleteTag(intentId);
  return 'imported';
}
