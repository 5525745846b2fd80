// Makes sure that one datastore holds an OVA as a template. Every step is safe to repeat.
import { setTimeout as sleep } from 'node:timers/promises';
import type { VCenter } from '../resolve/command/vcenters.ts';
import { type ImportNames, type ImportPlace, importPlaceOf } from '../resolve/names/import-place.ts';
import { disksOf, fileOf } from '../vm/devices.ts';
import { destroyImport } from '../vm/import-removal.ts';
import type { Connection } from '../vsphere/connection/connection.ts';
import { VSphereError } from '../vsphere/errors.ts';
import { Finder, type Name } from '../vsphere/inventory/finder.ts';
import { isBelow } from '../vsphere/inventory/paths.ts';
import type { Vm } from '../vsphere/inventory/vm.ts';
import { createChild } from '../vsphere/operations/children.ts';
import { readChild, readVms } from '../vsphere/operations/fresh.ts';
import { runTask, waitForTasks } from '../vsphere/operations/tasks.ts';
import type { Ova } from '../vsphere/ova/archive.ts';
import {
  awaitEarlierImport,
  type DiskType,
  type Import,
  type ImportOptions,
  importOva,
} from '../vsphere/ova/import.ts';
import type { Ref } from '../vsphere/soap/schema.ts';
import { type ImageNote, noteOf, noteText } from './note.ts';

export interface Publication extends ImportNames {
  ova: Ova;
  folder: Name;
  diskType?: DiskType;
  snapshot: boolean;
}

export interface Published {
  result: 'Imported' | 'Resumed' | 'Present';
  vm: Ref;
  datastore?: string;
  hasSnapshot: boolean;
}

/** The name that Go CAPV's instructions give the snapshot. */
const snapshotName = 'root';

const nextStepMs = 3000;

function taken(what: string, why: string): VSphereError {
  return new VSphereError('OwnershipConflict', `${what} ${why}. It was left alone`);
}

/** Machines find a template by its name in the whole datacenter, so a second image of that name would change what they get. */
export function objectionTo(vm: Vm, sha256: string): string | undefined {
  if (!vm.readable) return 'has this name, and vCenter cannot reach it: restore it, or choose another --name';
  const note = noteOf(vm);
  if (!note) return 'has this name, and "images import" did not make it: choose another --name';
  if (vm.powerState !== 'poweredOff')
    return 'has this name, and someone has started it: choose another --name';
  if (note.stage === 'image')
    return note.sha256 === sha256 ? undefined : 'was imported from another file: choose another --name';
  return vm.template || vm.snapshots.length > 0
    ? 'is an unfinished import that someone has put to use: choose another --name'
    : undefined;
}

function isUnfinished(vm: Vm): boolean {
  return noteOf(vm)?.stage === 'importing';
}

function isOn({ devices }: Vm, datastores: readonly Ref[]): boolean {
  const backing = disksOf(devices)[0]?.backing;
  const id = backing && 'datastore' in backing ? backing.datastore?.value : undefined;
  return datastores.some(({ value }) => value === id);
}

/** A run whose upload has just ended is about to record that, and its VM must not be taken for a leftover. */
async function awaitOtherRun(connection: Connection, vms: readonly Vm[]): Promise<void> {
  await sleep(nextStepMs);
  await waitForTasks(connection, (task) => vms.some(({ ref }) => ref.value === task['info.entity']?.value));
}

/** The steps after the upload need these, and it would be a pity to find that out only then. */
async function checkPrivileges(connection: Connection, folder: Ref, snapshot: boolean): Promise<void> {
  const needed = [
    'VirtualMachine.Config.Annotation',
    'VirtualMachine.Provisioning.MarkAsTemplate',
    ...(snapshot ? ['VirtualMachine.State.CreateSnapshot'] : []),
  ];
  const missing = (await connection.privileges.readMissing([folder], needed)).get(folder.value) ?? [];
  if (missing.length > 0)
    throw new VSphereError(
      'PermissionDenied',
      `the account lacks ${missing.join(', ')} on the folder: grant what "capv-ts privileges images-import" lists, or give another account with --server`,
    );
}

/** A folder holds a name only once, so a copy for another datastore goes into a folder of its own. */
async function freeFolder(connection: Connection, home: Ref, name: string, datastore: string): Promise<Ref> {
  const holder = await readChild(connection, home, name);
  if (!holder) return home;
  if (holder.type !== 'VirtualMachine')
    throw taken(`the folder ${holder.value}`, 'has this name: choose another --name');
  return createChild(connection, {
    kind: 'Folder',
    parent: home,
    name: `images-on-${datastore}`.slice(0, 80),
  });
}

async function upload(
  connection: Connection,
  { ova, name, diskType }: Publication,
  place: ImportPlace & { folder: Ref },
  options: ImportOptions,
): Promise<Ref> {
  let own: string | undefined;
  const notesAt = (stage: ImageNote['stage']): string =>
    [own, noteText(name, { stage, sha256: ova.sha256 })].filter(Boolean).join('\n');
  const adjust: Import['adjust'] = (config) => {
    own = config.annotation;
    return { ...config, annotation: notesAt('importing') };
  };
  const vm = await importOva(connection, ova, { ...place, name, diskType, adjust }, options);
  await runTask(connection, 'ReconfigVM_Task', { _this: vm, spec: { annotation: notesAt('image') } });
  return vm;
}

/** A template takes no snapshot, so that comes first. */
async function makeTemplate(connection: Connection, vm: Vm, snapshot: boolean): Promise<void> {
  const _this = vm.ref;
  if (snapshot && vm.snapshots.length === 0) {
    const description = 'Linked clones depend on this snapshot.';
    const parameters = { _this, name: snapshotName, description, memory: false, quiesce: false };
    await runTask(connection, 'CreateSnapshot_Task', parameters);
  }
  await connection.act('MarkAsTemplate', { _this });
}

/** `earlier` are the copies that this run has made in the vCenter, which its watch may not show yet. */
export async function publish(
  vcenter: VCenter,
  wanted: Publication,
  earlier: readonly Ref[],
  options: ImportOptions,
): Promise<Published> {
  const { connection } = vcenter;
  const { name, ova, snapshot } = wanted;
  const { place, home, watched } = await vcenter.read((view) => {
    const finder = new Finder(view, wanted.datacenter);
    return {
      place: importPlaceOf(view, wanted),
      home: finder.folder(wanted.folder),
      watched: view.vmsNamed(name).flatMap((vm) => (isBelow(view, finder.datacenter.ref, vm) ? vm.ref : [])),
    };
  });
  const readNamesakes = async (): Promise<Vm[]> => {
    const holder = await readChild(connection, home, name);
    return readVms(connection, [
      ...watched,
      ...earlier,
      ...(holder?.type === 'VirtualMachine' ? [holder] : []),
    ]);
  };
  let namesakes = await readNamesakes();
  if (namesakes.some((vm) => isUnfinished(vm) || !vm.readable)) {
    await awaitEarlierImport(connection, options);
    namesakes = await readNamesakes();
    const left = namesakes.filter((vm) => !vm.template);
    if (left.length > 0) {
      await awaitOtherRun(connection, left);
      namesakes = await readNamesakes();
    }
  }
  for (const vm of namesakes) {
    const objection = objectionTo(vm, ova.sha256);
    if (objection) throw taken(`the ${vm.template ? 'template' : 'VM'} ${vm.ref.value}`, objection);
  }
  const outcome = (result: Published['result'], { ref, devices, snapshots }: Vm): Published => ({
    result,
    vm: ref,
    datastore: /^\[(.*?)\]/.exec(disksOf(devices).map(fileOf)[0] ?? '')?.[1],
    hasSnapshot: snapshots.length > 0 || (result !== 'Present' && snapshot),
  });
  const copies = namesakes.filter((vm) => !isUnfinished(vm) && isOn(vm, place.datastores));
  const present = copies.find((vm) => vm.template);
  if (present) return outcome('Present', present);

  await checkPrivileges(connection, home, snapshot);
  options.signal?.throwIfAborted();
  const [uploaded] = copies;
  if (uploaded) {
    await makeTemplate(connection, uploaded, snapshot);
    return outcome('Resumed', uploaded);
  }
  // Nothing tells whether the disks of an unfinished import are complete.
  for (const vm of namesakes.filter(isUnfinished)) await destroyImport(connection, vm);
  const folder = await freeFolder(connection, home, name, place.datastoreName);
  const [vm] = await readVms(connection, [await upload(connection, wanted, { ...place, folder }, options)]);
  if (!vm)
    throw new VSphereError('TaskFailed', 'someone removed the VM after its import: run the command again');
  await makeTemplate(connection, vm, snapshot);
  return outcome('Imported', vm);
}
