// Destroys VMs and imported templates, and never a disk that is not their own.
import { deviceChange } from '../../../vm/clone-spec.ts';
import { disksOf, fileOf } from '../../../vm/devices.ts';
import { deployedDisks } from '../../../vm/own-disks.ts';
import { inaccessible, type RemovalFacts, removalStep } from '../../../vm/removal-step.ts';
import type { Connection } from '../../../vsphere/connection.ts';
import { VSphereError } from '../../../vsphere/errors.ts';
import { readSnapshotDevices, readVms } from '../../../vsphere/fresh.ts';
import type { Ref } from '../../../vsphere/soap/schema.ts';
import { runTask } from '../../../vsphere/tasks.ts';
import type { Vm } from '../../../vsphere/vm.ts';

/** Something stays, and the message says why. */
export class Kept extends VSphereError {
  constructor(message: string) {
    super('RemovalHeld', message);
  }
}

function readSnapshots(
  connection: Connection,
  { readable, snapshots }: Vm,
): Promise<RemovalFacts['snapshots']> {
  return Promise.all(
    (readable ? snapshots : []).map(async ({ ref, name }) => ({
      ref,
      name,
      devices: await readSnapshotDevices(connection, ref),
    })),
  );
}

/** Tells of each disk that it detaches and keeps. */
export async function destroyVm(
  connection: Connection,
  _this: Ref,
  onKeptDisk: (file: string) => void,
): Promise<void> {
  const taken = new Set<string>();
  for (;;) {
    const [vm] = await readVms(connection, [_this]);
    if (!vm) return;
    // With this policy the step names the snapshot. Removing it is left to its owner.
    const step = removalStep(
      { powerOffMode: 'hard', snapshotPolicy: 'Remove' },
      { vm, snapshots: await readSnapshots(connection, vm) },
    );
    if (step.kind === 'hold') throw new Kept(step.message);
    if (step.kind === 'removeSnapshot')
      throw new Kept(
        `its snapshot ${JSON.stringify(step.name)} refers to a volume, which would be destroyed with it: remove the snapshot`,
      );
    if (taken.has(step.kind)) throw new Kept(`something else undid the step "${step.kind}"`);
    taken.add(step.kind);
    if (step.kind === 'detach') {
      const changes = step.disks.map((device) => deviceChange({ operation: 'remove', device }));
      await runTask(connection, 'ReconfigVM_Task', {
        _this,
        spec: { changeVersion: vm.changeVersion, deviceChange: changes },
      });
      for (const disk of step.disks) onKeptDisk(fileOf(disk));
    } else await runTask(connection, step.kind === 'destroy' ? 'Destroy_Task' : 'PowerOffVM_Task', { _this });
  }
}

/** For a template of ours, or an unfinished import, that has just been read. No disk can be detached from a template. */
export async function destroyImport(connection: Connection, vm: Vm): Promise<void> {
  const name = JSON.stringify(vm.name);
  if (!vm.readable) throw new Kept(inaccessible(vm.name).message);
  if (vm.powerState !== 'poweredOff') throw new Kept(`someone has started ${name}: power it off`);
  for (const { devices } of [vm, ...(await readSnapshots(connection, vm))]) {
    const imported = deployedDisks({ ...vm, devices: [...devices] });
    const added = disksOf(devices).filter((disk) => !imported.includes(disk));
    if (added.length > 0)
      throw new Kept(
        `${name} or a snapshot of it has been given ${added.map(fileOf).join(', ')}, which would be destroyed with it: detach that`,
      );
  }
  await runTask(connection, 'Destroy_Task', { _this: vm.ref });
}
