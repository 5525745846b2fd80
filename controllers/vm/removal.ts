// Destroys a VM. Every decision here rests on a read from vCenter made just before it, never on the cache.
import { finalizers } from '../../api/names.ts';
import { vsphereVMs } from '../../api/v1beta2/vsphere-vm.ts';
import type { KubeClient } from '../../pkg/kube/client.ts';
import type { EventRecorder } from '../../pkg/kube/events.ts';
import { deviceChange } from '../../pkg/vm/clone-spec.ts';
import { fileOf } from '../../pkg/vm/devices.ts';
import { identify, type Ownership } from '../../pkg/vm/ownership.ts';
import { Problem } from '../../pkg/vm/problem.ts';
import { inaccessible, type RemovalStep, removalStep } from '../../pkg/vm/removal-step.ts';
import { readSnapshotDevices, readVms } from '../../pkg/vsphere/fresh.ts';
import { Fault } from '../../pkg/vsphere/soap/fault.ts';
import type { Ref } from '../../pkg/vsphere/soap/schema.ts';
import { runTask } from '../../pkg/vsphere/tasks.ts';
import type { Vm } from '../../pkg/vsphere/vm.ts';
import type { Why } from '../conditions.ts';
import { readUnpaused } from '../unpaused.ts';
import { search } from './locate.ts';
import type { Memo } from './memo.ts';
import type { Run } from './run.ts';

export interface RemovalDependencies {
  client: KubeClient;
  events: EventRecorder;
}

/** A hold normally ends with a change that the cache shows; this is for one that it does not. */
const recheckMs = 5 * 60_000;

const shuttingDown = { reason: 'Deleting', message: 'Waiting for the guest to shut down' };

function until(why: Why, afterMs: number = recheckMs): Memo['removal'] {
  return {
    reason: why.reason,
    message: why.message,
    recheckAt: performance.now() + Math.min(afterMs, recheckMs),
  };
}

async function confirmDeletion(client: KubeClient, { object, connection: { signal } }: Run): Promise<void> {
  const current = await readUnpaused({ client, signal }, vsphereVMs, object);
  if (!current?.metadata.finalizers?.includes(finalizers.vm))
    throw new Problem('Deleting', 'Removal stopped: the VSphereVM is paused or gone');
}

async function observe(run: Run, refs: readonly Ref[]): Promise<Ownership> {
  const { claim, connection, memo } = run;
  // Without a recorded instance UUID, another datacenter may hold a better match.
  if (claim.instanceUuid && (claim.biosUuid || !memo.mayHaveCloned)) {
    const ownership = identify(claim, await readVms(connection, refs));
    if (ownership.kind === 'owned') return ownership;
  }
  return identify(claim, await readVms(connection, await search(run)));
}

async function decide({ object, memo, connection }: Run, vm: Vm): Promise<RemovalStep> {
  const snapshots = [];
  for (const { name, ref } of vm.readable && vm.powerState === 'poweredOff' ? vm.snapshots : []) {
    snapshots.push({ ref, name, devices: await readSnapshotDevices(connection, ref) });
  }
  return removalStep(object.spec, {
    vm,
    snapshots,
    shutdownAgeMs: memo.shutdownAt && Date.now() - memo.shutdownAt,
  });
}

/** Gives nothing when there is a next step to take. */
async function take(
  { client, events }: RemovalDependencies,
  run: Run,
  vm: Vm,
  step: RemovalStep,
): Promise<Memo['removal']> {
  const { object, memo, connection, log } = run;
  if (step.kind === 'hold') return until(step);
  if (step.kind === 'awaitShutdown') return until(shuttingDown, step.remainingMs);
  await confirmDeletion(client, run);
  log.info('removing the VM', { step: step.kind, vm: vm.ref.value });
  const _this = vm.ref;
  switch (step.kind) {
    case 'shutDown':
      await connection.act('ShutdownGuest', { _this }).catch((error: unknown) => {
        // A guest that refuses is like one that does not answer: the time limit runs.
        if (!(error instanceof Fault) || object.spec.powerOffMode !== 'trySoft') throw error;
      });
      memo.shutdownAt = Date.now();
      return undefined;
    case 'powerOff':
      await runTask(connection, 'PowerOffVM_Task', { _this });
      memo.wasForcedOff = true;
      return undefined;
    case 'removeSnapshot': {
      // Its changes are merged into the disks, so a volume keeps its latest contents.
      await runTask(connection, 'RemoveSnapshot_Task', {
        _this: step.snapshot,
        removeChildren: false,
        consolidate: true,
      });
      const message = `Removed snapshot ${JSON.stringify(step.name)}, as spec.snapshotPolicy says, so that its volumes can be kept`;
      events.record(object, { type: 'Normal', reason: 'SnapshotRemoved', message });
      return undefined;
    }
    case 'detach': {
      // With no fileOperation the files stay. changeVersion makes it fail if the disks changed since the read.
      const changes = step.disks.map((device) => deviceChange({ operation: 'remove', device }));
      await runTask(connection, 'ReconfigVM_Task', {
        _this,
        spec: { changeVersion: vm.changeVersion, deviceChange: changes },
      });
      const message = `Detached and kept disks that are not known to be the VM's own: ${step.disks.map(fileOf).join(', ')}`;
      log.info('kept disks', { files: step.disks.map(fileOf) });
      events.record(object, { type: 'Normal', reason: 'DisksKept', message });
      return undefined;
    }
    case 'destroy':
      await runTask(connection, 'Destroy_Task', { _this });
      return 'gone';
  }
}

/** Goes as far as it can, and says where it stopped. */
export async function removeVm(
  dependencies: RemovalDependencies,
  run: Run,
  known: { candidates: readonly Ref[]; obscured: readonly Ref[] },
): Promise<Memo['removal']> {
  const taken = new Set<string>();
  for (let refs = known.candidates; ;) {
    const ownership = await observe(run, refs);
    if (ownership.kind === 'ambiguous')
      return until({ reason: 'OwnershipConflict', message: ownership.message });
    if (ownership.kind !== 'owned') {
      const suspects = await readVms(run.connection, known.obscured);
      const hidden = suspects.find((vm) => !vm.instanceUuid || identify(run.claim, [vm]).kind === 'owned');
      return hidden ? until(inaccessible(hidden.name)) : 'gone';
    }
    const { vm } = ownership;
    const step = await decide(run, vm);
    const id = step.kind === 'removeSnapshot' ? step.snapshot.value : step.kind;
    if (taken.has(id))
      throw new Problem('TaskFailed', `something else undid the step "${step.kind}" on the VM`);
    taken.add(id);
    const end = await take(dependencies, run, vm, step);
    if (end) return end;
    refs = [vm.ref];
  }
}
