// Says how a VM differs from what it was made to be. Where that is not known for certain, nothing is compared.
import { round } from 'es-toolkit/math';
import { omitBy } from 'es-toolkit/object';
import { listOf } from '../../api/list-of.ts';
import { keyOf } from '../../api/objects.ts';
import type { VSphereVM } from '../../api/v1beta2/vsphere-vm.ts';
import { clock } from '../common/clock.ts';
import type { Vm, VmSnapshot } from '../vsphere/inventory/vm.ts';
import { cloneStatusOf } from './clone-outcome.ts';
import type { Disk } from './devices.ts';
import { gibOf, isPlaced, wantedSizes } from './disk-changes.ts';
import { guestNameOf } from './guest-data.ts';
import { disksPending, marks } from './marks.ts';
import { originalDisks } from './own-disks.ts';
import { statedSizeOf } from './size.ts';
import { fieldsEditedSinceClone } from './spec-record.ts';

/** The gravest comes first. A snapshot may be a backup program's, so it hides no other kind. */
export const driftKinds = ['BIOSUUIDChanged', 'Resized', 'Moved', 'Renamed', 'Snapshotted'] as const;

export interface Difference {
  kind: (typeof driftKinds)[number];
  subject: string;
  expected: string;
  actual: string;
}

export interface ExpectedDisk {
  subject: string;
  disk: Disk;
  gib?: number;
  datastore?: string;
}

/** What the VM was given. A field is unset if that is unknown, or if any value is allowed. */
export interface Expected {
  name?: string;
  biosUuid?: string;
  template?: string;
  cpus?: number;
  memoryMiB?: number;
  folder?: string;
  resourcePool?: string;
  disks: ExpectedDisk[];
}

type Spec = VSphereVM['spec'];

/** Such a VM may be a linked clone whatever its spec says, since a converted spec has today's default mode. */
function hasDelta(vm: Vm): boolean {
  const backing = originalDisks(vm)[0]?.backing;
  return backing !== undefined && 'parent' in backing && backing.parent !== undefined;
}

function expectedDisks(spec: Spec, vm: Vm, isFullClone: boolean): ExpectedDisk[] {
  const disks = originalDisks(vm);
  const hasDataDisks = vm.settings[marks.disks] && vm.settings[marks.placed] !== disksPending;
  const dataDisks = (hasDataDisks && spec.dataDisks) || [];
  const inherited = disks.length - dataDisks.length;
  const sizes = isFullClone ? wantedSizes(spec) : [];
  return disks.flatMap((disk, index) => {
    if (!disk) return [];
    const data = dataDisks[index - inherited];
    if (data) {
      const { datastore } = isPlaced(data) ? data : spec;
      return { subject: `data disk ${JSON.stringify(data.name)}`, disk, gib: data.sizeGiB, datastore };
    }
    const subject = index === 0 ? 'boot disk' : `disk ${index + 1}`;
    return { subject, disk, gib: sizes[index]?.gib || undefined, datastore: spec.datastore };
  });
}

export function expectedOf(object: VSphereVM, vm: Vm): Expected {
  const { metadata, status } = object;
  // An edit that came too late for the clone is reported as such. The VM has not changed.
  const edited = fieldsEditedSinceClone(object.spec, vm);
  const isAsCloned = (field: keyof Spec): boolean => !edited.includes(`spec.${field}`);
  const spec = omitBy(object.spec, (_, field) => !isAsCloned(field)) as Spec;
  // Our defaults say nothing about a VM that someone else made, and an adopted VM may never have had this name.
  const isOurMake = vm.settings[marks.owner] === keyOf(object);
  const hadName = isOurMake || vm.instanceUuid === metadata.uid || guestNameOf(vm) === metadata.name;
  const size = statedSizeOf(spec);
  const isKnown = (field: keyof Spec): boolean => Boolean(spec[field]) || (isOurMake && isAsCloned(field));
  const cloneMode =
    cloneStatusOf(vm).cloneMode ?? status?.cloneMode ?? (hasDelta(vm) ? undefined : spec.cloneMode);
  return {
    name: hadName ? metadata.name : undefined,
    biosUuid: spec.biosUUID?.toLowerCase(),
    template: spec.template,
    cpus: isKnown('numCPUs') ? size.cpus : undefined,
    memoryMiB: isKnown('memoryMiB') ? size.memoryMiB : undefined,
    // vCenter gives these names to the roots, where a VM goes by default.
    folder: isKnown('folder') ? (spec.folder ?? 'vm') : undefined,
    resourcePool: isKnown('resourcePool') ? (spec.resourcePool ?? 'Resources') : undefined,
    disks: isAsCloned('dataDisks') ? expectedDisks(spec, vm, cloneMode === 'fullClone') : [],
  };
}

/** Backup programs give these names to the snapshot that they hold while they read a VM. */
const backupName = /^(veeam|__gx_backup__|nbu_snapshot|avamar|rubrik|cohesity|nakivo|_vcb-backup_)/i;
const longestBackupMs = 24 * 3_600_000;

/** Gives the time until a backup's snapshot counts as left behind, and nothing for one that counts already. */
export function graceMsOf({ name, createdAt }: VmSnapshot): number | undefined {
  const leftMs = backupName.test(name) ? createdAt.getTime() + longestBackupMs - clock.epochMs() : 0;
  return leftMs > 0 ? Math.min(leftMs, longestBackupMs) : undefined;
}

/** Gives every difference but those of place, which need the inventory. */
export function differencesOf(expected: Expected, vm: Vm): Difference[] {
  const compare = <T>(
    kind: Difference['kind'],
    subject: string,
    [wanted, found]: [T | undefined, T | undefined],
    shown: (value: T) => string = String,
  ): Difference[] =>
    wanted === undefined || found === undefined || wanted === found
      ? []
      : [{ kind, subject, expected: shown(wanted), actual: shown(found) }];
  const snapshots = vm.snapshots.filter((each) => !graceMsOf(each)).map(({ name }) => JSON.stringify(name));
  return [
    ...compare('BIOSUUIDChanged', 'BIOS UUID', [expected.biosUuid, vm.biosUuid]),
    ...compare('Resized', 'CPUs', [expected.cpus, vm.hardware?.cpus]),
    ...compare('Resized', 'memory', [expected.memoryMiB, vm.hardware?.memoryMiB], (mib) => `${mib} MiB`),
    ...expected.disks.flatMap(({ subject, disk, gib }) =>
      compare('Resized', subject, [gib, round(gibOf(disk), 2)], (size) => `${size} GiB`),
    ),
    ...compare('Renamed', 'name', [expected.name, vm.name], JSON.stringify),
    ...compare('Snapshotted', 'snapshots', ['none', listOf(snapshots) || 'none']),
  ];
}
