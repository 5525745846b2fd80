// Tells a VM's own disks from volumes that were attached later. When in doubt, a disk is not its own.
import type { AnyVirtualDevice } from '../vsphere/soap/types.generated.ts';
import type { Vm } from '../vsphere/vm.ts';
import { type Disk, disksOf, fileOf } from './devices.ts';
import { marks } from './marks.ts';

function slotOf({ controllerKey, unitNumber }: Disk): string {
  return `${controllerKey}:${unitNumber}`;
}

/** A snapshot puts a delta in front of the recorded disk, so the whole chain counts. */
function uuidsOf(backing: Disk['backing'] | object): string[] {
  if (!backing) return [];
  const own = 'uuid' in backing && backing.uuid ? [backing.uuid] : [];
  return [...own, ...('parent' in backing ? uuidsOf(backing.parent) : [])];
}

function parse(record: string): Map<string, string | undefined> {
  return new Map(
    record.split(',').map((entry) => {
      const [slot = '', uuid] = entry.split('=');
      return [slot, uuid];
    }),
  );
}

/** For the clone call, when the disks have places but no UUIDs yet. */
export function recordOf(disks: readonly Disk[]): string {
  return disks.map(slotOf).join(',');
}

/** The record with UUIDs added, so that a volume that later takes a freed slot is not mistaken. Done once. */
export function sealedRecord(vm: Vm): string | undefined {
  const record = vm.settings[marks.disks];
  if (!record || record.includes('=')) return undefined;
  const disks = disksOf(vm.devices);
  return Array.from(parse(record).keys(), (slot) => {
    const disk = disks.find((candidate) => slotOf(candidate) === slot && !candidate.vDiskId);
    return `${slot}=${disk ? (uuidsOf(disk.backing)[0] ?? '') : 'none'}`;
  }).join(',');
}

function isOwn(vm: Vm, disk: Disk): boolean {
  if (disk.vDiskId) return false;
  const record = vm.settings[marks.disks];
  if (!record) {
    // Someone else made this VM. Storage vMotion renames volumes after the VM, so only the boot disk is sure.
    const [boot] = disksOf(vm.devices);
    const fileName = fileOf(disk).split(/[/\]]/).at(-1)?.trim() ?? '';
    return (
      boot !== undefined &&
      slotOf(boot) === slotOf(disk) &&
      disk.unitNumber === 0 &&
      fileName.startsWith(vm.name)
    );
  }
  const recorded = parse(record);
  const uuid = recorded.get(slotOf(disk));
  return recorded.has(slotOf(disk)) && (!uuid || uuidsOf(disk.backing).includes(uuid));
}

/** `devices` are the VM's, or those of one of its snapshots. */
export function foreignDisks(vm: Vm, devices: readonly AnyVirtualDevice[]): Disk[] {
  return disksOf(devices).filter((disk) => !isOwn(vm, disk));
}
