// Tells a VM's own disks from volumes that were attached later. An uncertain disk counts as a volume.
import type { CloneSpec } from '../../api/v1beta2/clone-spec.ts';
import type { Vm } from '../vsphere/inventory/vm.ts';
import type { AnyVirtualDevice } from '../vsphere/soap/types.generated.ts';
import { deployNoteOf } from './deploy-note.ts';
import { type Disk, disksOf, fileOf, scsiControllerUnit } from './devices.ts';
import { gibOf } from './disk-changes.ts';
import { marks } from './marks.ts';

type DataDisks = NonNullable<CloneSpec['dataDisks']>;

function slotOf({ controllerKey, unitNumber }: Disk): string {
  return `${controllerKey}:${unitNumber}`;
}

/** Gives a disk's UUID and then its file. A snapshot puts a delta in front, so the whole chain is listed. */
function idsOf(backing: Disk['backing'] | object): string[] {
  if (!backing) return [];
  return [
    ...('uuid' in backing && backing.uuid ? [backing.uuid] : []),
    ...('fileName' in backing ? [`file:${encodeURIComponent(backing.fileName)}`] : []),
    ...('parent' in backing ? idsOf(backing.parent) : []),
  ];
}

function parse(record: string): Map<string, string | undefined> {
  return new Map(
    record.split(',').map((entry) => {
      const [slot = '', id] = entry.split('=');
      return [slot, id];
    }),
  );
}

/** At the time of the clone call, the disks have slots but no UUIDs yet. */
export function diskRecordOf(disks: readonly Disk[]): string {
  return disks.map(slotOf).join(',');
}

export function recordedCount({ settings }: Vm): number {
  return settings[marks.disks]?.split(',').length ?? 0;
}

/** Adds the UUIDs to the record, once, so that a volume that later takes a freed slot is not taken for the VM's own. */
export function sealedRecord(vm: Vm): string | undefined {
  const record = vm.settings[marks.disks];
  if (!record || record.includes('=')) return undefined;
  const disks = disksOf(vm.devices);
  return Array.from(parse(record).keys(), (slot) => {
    const disk = disks.find((candidate) => slotOf(candidate) === slot && !candidate.vDiskId);
    return `${slot}=${idsOf(disk?.backing)[0] ?? 'none'}`;
  }).join(',');
}

function baseNameOf(path: string): string {
  return path.split(/[/\]]/).at(-1)?.trim() ?? '';
}

function sharesFolder(disk: Disk, path = ''): boolean {
  const folderOf = (file: string): string => file.replace(/[^/\]]*$/, '');
  return folderOf(fileOf(disk)) === folderOf(path);
}

/** vCenter names a VM's disks NAME.vmdk and NAME_1.vmdk, and their deltas like NAME-000001.vmdk. */
function hasName(disk: Disk, name: string): boolean {
  const file = baseNameOf(fileOf(disk));
  return name !== '' && file.startsWith(name) && /^(_\d+)?(-\d{6})?\.vmdk$/.test(file.slice(name.length));
}

/** A VM that is renamed keeps its files, so its .vmx file has the name that it had when they were made. */
function formerNameOf({ vmxFile = '' }: Vm): string {
  return baseNameOf(vmxFile).replace(/\.vmx$/, '');
}

/** Another VM may have taken the former name, so that counts only for a disk beside the .vmx file. */
function isNamedAfter(vm: Vm, disk: Disk): boolean {
  return hasName(disk, vm.name) || (sharesFolder(disk, vm.vmxFile) && hasName(disk, formerNameOf(vm)));
}

function looksLikeBootDisk(vm: Vm, disk: Disk): boolean {
  const isNamed = hasName(disk, vm.name) || hasName(disk, formerNameOf(vm));
  return isNamed && disk.unitNumber === 0 && !disk.vDiskId;
}

/** Storage vMotion renames volumes after the VM, so the boot disk is certain only if no other disk could be it. */
function isBootDisk(vm: Vm, disk: Disk): boolean {
  const [first, ...others] = disksOf(vm.devices);
  return (
    first !== undefined &&
    slotOf(first) === slotOf(disk) &&
    looksLikeBootDisk(vm, disk) &&
    isNamedAfter(vm, disk) &&
    !others.some((other) => looksLikeBootDisk(vm, other))
  );
}

/** The VM must never have run. A deploy puts all of a VM's disks in one folder. */
export function deployedDisks(vm: Vm): Disk[] {
  const disks = disksOf(vm.devices);
  const [first] = disks;
  return disks.filter((disk) => first && !disk.vDiskId && sharesFolder(disk, fileOf(first)));
}

/** A copy of a deployed VM has the note too and may have run. But it has another name, or an owner mark with its name. */
function isFreshDeploy(vm: Vm): boolean {
  const namesIt = (owner: string | undefined): boolean => owner?.split('/')[1] === vm.name;
  return namesIt(deployNoteOf(vm)?.owner) && !namesIt(vm.settings[marks.owner]);
}

function isOwn(vm: Vm, disk: Disk): boolean {
  if (disk.vDiskId) return false;
  if (isFreshDeploy(vm)) return deployedDisks(vm).some((own) => fileOf(own) === fileOf(disk));
  const record = vm.settings[marks.disks];
  // Someone else made this VM.
  if (!record) return isBootDisk(vm, disk);
  const recorded = parse(record);
  const id = recorded.get(slotOf(disk));
  return recorded.has(slotOf(disk)) && (id === undefined || idsOf(disk.backing).includes(id));
}

/**
 * Gives the disks that the VM was made with: the template's, and then the data disks. One that is gone leaves a gap.
 * Of a VM that someone else made, only the boot disk is known.
 */
export function originalDisks(vm: Vm): (Disk | undefined)[] {
  const own = disksOf(vm.devices).filter((disk) => isOwn(vm, disk));
  const record = vm.settings[marks.disks];
  return record ? Array.from(parse(record).keys(), (slot) => own.find((disk) => slotOf(disk) === slot)) : own;
}

/** Go CAPV puts data disks on the units after the boot disk. If one differs, someone has changed them, and none counts. */
function dataDisksOf(vm: Vm, disks: readonly Disk[], wanted: DataDisks): Disk[] {
  const boot = disks.find((disk) => isBootDisk(vm, disk));
  if (!boot || vm.settings[marks.disks]) return [];
  const found = wanted.flatMap(({ sizeGiB }, index) => {
    const unit = index + 1 < scsiControllerUnit ? index + 1 : index + 2;
    return disks.filter(
      (disk) =>
        slotOf(disk) === slotOf({ ...boot, unitNumber: unit }) &&
        gibOf(disk) === sizeGiB &&
        sharesFolder(disk, fileOf(boot)) &&
        isNamedAfter(vm, disk) &&
        !disk.vDiskId,
    );
  });
  return found.length === wanted.length ? found : [];
}

/** `devices` are the VM's, or those of one of its snapshots. `dataDisks` are those of its spec. */
export function foreignDisks(
  vm: Vm,
  devices: readonly AnyVirtualDevice[],
  dataDisks: DataDisks = [],
): Disk[] {
  const disks = disksOf(devices);
  const inherited = dataDisksOf(vm, disks, dataDisks);
  return disks.filter((disk) => !isOwn(vm, disk) && !inherited.includes(disk));
}
