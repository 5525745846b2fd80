// Destroys an installation's VMs, and never a disk that is not their own.
import { Problem } from '../../../../common/errors.ts';
import { fileOf } from '../../../../vm/devices.ts';
import { RemovalHeld } from '../../../../vm/import-removal.ts';
import { removeVm } from '../../../../vm/removal.ts';
import { inaccessible } from '../../../../vm/removal-step.ts';
import type { Connection } from '../../../../vsphere/connection/connection.ts';
import type { Ref } from '../../../../vsphere/soap/schema.ts';

/** Destroys a VM that has the installation's tag, and reports each disk that it detaches and keeps. */
export async function destroyVm(
  connection: Connection,
  ref: Ref,
  onKeptDisk: (file: string) => void,
): Promise<void> {
  const removal = await removeVm(connection, ref, {
    isMeant: () => true,
    onDone(action) {
      if (action.kind === 'detach') for (const disk of action.disks) onKeptDisk(fileOf(disk));
    },
  }).catch((error: unknown) => {
    throw error instanceof Problem ? new RemovalHeld(error.message) : error;
  });
  if (removal.kind === 'hold') throw new RemovalHeld(removal.message);
  if (removal.kind === 'inaccessible') throw new RemovalHeld(inaccessible(removal.vm).message);
}
