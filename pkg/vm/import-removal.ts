// Destroys what an import of an OVA made, and never a disk that was added to it.
import type { Connection } from '../vsphere/connection/connection.ts';
import { VSphereError } from '../vsphere/errors.ts';
import type { Vm } from '../vsphere/inventory/vm.ts';
import { readSnapshotDevices } from '../vsphere/operations/fresh.ts';
import { runTask } from '../vsphere/operations/tasks.ts';
import { disksOf, fileOf } from './devices.ts';
import { deployedDisks } from './own-disks.ts';
import { inaccessible } from './removal-step.ts';

/** An object must stay, and the message says why. */
export class RemovalHeld extends VSphereError {
  constructor(message: string) {
    super('RemovalHeld', message);
  }
}

/** Destroys our template or unfinished import, which must be freshly read. A template's disks cannot be detached. */
export async function destroyImport(connection: Connection, vm: Vm): Promise<void> {
  const name = JSON.stringify(vm.name);
  if (!vm.readable) throw new RemovalHeld(inaccessible(vm).message);
  if (vm.powerState !== 'poweredOff') throw new RemovalHeld(`someone has started ${name}: power it off`);
  const ofSnapshots = await Promise.all(vm.snapshots.map(({ ref }) => readSnapshotDevices(connection, ref)));
  for (const devices of [vm.devices, ...ofSnapshots]) {
    const imported = deployedDisks({ ...vm, devices });
    const added = disksOf(devices).filter((disk) => !imported.includes(disk));
    if (added.length > 0)
      throw new RemovalHeld(
        `${name} or a snapshot of it has been given ${added.map(fileOf).join(', ')}, which would be destroyed with it: detach that`,
      );
  }
  await runTask(connection, 'Destroy_Task', { _this: vm.ref });
}
