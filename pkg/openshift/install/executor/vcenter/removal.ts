// Removes what `findOwned` lists. An object that stays keeps the tag that proves it ours, and does not stop the rest.
import type { VCenter } from '../../../../resolve/command/vcenters.ts';
import { destroyImport, RemovalHeld } from '../../../../vm/import-removal.ts';
import type { Connection } from '../../../../vsphere/connection/connection.ts';
import { readFolder, readVms } from '../../../../vsphere/operations/fresh.ts';
import { runTask } from '../../../../vsphere/operations/tasks.ts';
import { deleteVolume, readVolumes } from '../../../../vsphere/operations/volumes.ts';
import { Fault } from '../../../../vsphere/soap/fault.ts';
import type { Ref } from '../../../../vsphere/soap/schema.ts';
import { importedFrom } from './import-note.ts';
import { findOwned, type OwnedObject } from './owned.ts';
import { destroyVm } from './vm-removal.ts';

export interface RemovalResult extends OwnedObject {
  /** Why the object is still there. */
  kept?: string;
  /** Set if the object stays by design, so that another run would change nothing. */
  isShared?: boolean;
  /** The files of the disks that were detached from a VM, and not deleted with it. */
  keptDisks?: string[];
}

export type OnRemoval = (result: RemovalResult) => void;

function vmRef({ id }: OwnedObject): Ref {
  return { type: 'VirtualMachine', value: id };
}

/** A refusal becomes the result, but losing the connection to vCenter throws. */
async function attempt(object: OwnedObject, remove: () => Promise<void>): Promise<RemovalResult> {
  try {
    await remove();
    return object;
  } catch (error) {
    if (error instanceof RemovalHeld || error instanceof Fault) return { ...object, kept: error.message };
    throw error;
  }
}

/** A running Machine API replaces deleted VMs, so this stops all VMs first, and looks again after each round. */
export async function removeVms(vcenter: VCenter, infraId: string, report: OnRemoval): Promise<void> {
  const { connection } = vcenter;
  for (const tried = new Set<string>(); ;) {
    const vms = (await findOwned(vcenter, infraId)).filter(({ kind, id }) => kind === 'vm' && !tried.has(id));
    if (vms.length === 0) return;
    const running = (await readVms(connection, vms.map(vmRef))).filter(
      (vm) => vm.readable && vm.powerState === 'poweredOn',
    );
    // A VM that fails to power off here is tried again below, where the failure is reported.
    await Promise.allSettled(
      running.map(({ ref }) => runTask(connection, 'PowerOffVM_Task', { _this: ref })),
    );
    for (const vm of vms) {
      tried.add(vm.id);
      const keptDisks: string[] = [];
      const result = await attempt(vm, () =>
        destroyVm(connection, vmRef(vm), (file) => keptDisks.push(file)),
      );
      report(keptDisks.length > 0 ? { ...result, keptDisks } : result);
    }
  }
}

async function removeTemplate(connection: Connection, infraId: string, object: OwnedObject): Promise<void> {
  const [vm] = await readVms(connection, [vmRef(object)]);
  if (!vm) return;
  if (vm.readable && !importedFrom(vm, infraId))
    throw new RemovalHeld(
      'this installation did not import it under that name: delete it, or take the tag off it',
    );
  await destroyImport(connection, vm);
}

async function removeFolder(connection: Connection, _: string, { id }: OwnedObject): Promise<void> {
  const _this = { type: 'Folder', value: id };
  const folder = await readFolder(connection, _this);
  if (!folder) return;
  if (folder.children.length > 0)
    throw new RemovalHeld('it is not empty: move out what it holds, or take the tag off it');
  // Destroy_Task would delete the files of a VM that has just been moved in, or that the account cannot see.
  await runTask(connection, 'UnregisterAndDestroy_Task', { _this });
}

async function removeVolume(connection: Connection, infraId: string, { id }: OwnedObject): Promise<void> {
  const [volume] = await readVolumes(connection, infraId, id);
  if (!volume) return;
  const other = volume.clusters.find((cluster) => cluster !== infraId);
  if (other) throw new RemovalHeld(`the cluster ${JSON.stringify(other)} uses it too`);
  await deleteVolume(connection, id);
}

/** Runs after `removeVms`, and removes templates, folders, and volumes if asked to. */
export async function removeRest(
  vcenter: VCenter,
  infraId: string,
  { volumes }: { volumes: boolean },
  report: OnRemoval,
): Promise<void> {
  const owned = await findOwned(vcenter, infraId, { volumes });
  const removers = { template: removeTemplate, folder: removeFolder, volume: removeVolume };
  for (const [kind, remove] of Object.entries(removers)) {
    for (const object of owned.filter((each) => each.kind === kind))
      report(await attempt(object, () => remove(vcenter.connection, infraId, object)));
  }
}
