import type { VSphereVMSpec } from '../../api/v1beta2/vsphere-vm.ts';
import type { Reason } from '../common/reasons.ts';
import type { Vm } from '../vsphere/inventory/vm.ts';
import type { Ref } from '../vsphere/soap/schema.ts';
import type { AnyVirtualDevice } from '../vsphere/soap/types.generated.ts';
import { type Disk, fileOf } from './devices.ts';
import { foreignDisks } from './own-disks.ts';
import { type Answer, type Question, questionPending, stoppingAnswerTo } from './question.ts';

export type RemovalStep =
  /** `option` is a remedy that needs a VSphereVM, and so does not apply to an orphan. */
  | { kind: 'hold'; reason: Reason; message: string; option?: string }
  | { kind: 'shutDown' }
  /** The guest has been asked to shut down, and has this long left. */
  | { kind: 'awaitShutdown'; remainingMs: number }
  | { kind: 'powerOff' }
  | { kind: 'answer'; question: Question; answer: Answer }
  | { kind: 'removeSnapshot'; snapshot: Ref; name: string }
  | { kind: 'detach'; disks: Disk[] }
  | { kind: 'destroy' };

interface RemovalFacts {
  vm: Vm;
  snapshots: readonly { ref: Ref; name: string; devices: readonly AnyVirtualDevice[] }[];
  shutdownAgeMs?: number;
}

export type RemovalPolicy = Pick<
  VSphereVMSpec,
  'powerOffMode' | 'guestSoftPowerOffTimeoutSeconds' | 'dataDisks' | 'snapshotPolicy'
>;

const defaultSoftTimeoutSeconds = 300;

/** `nameOf` gives the name of a host or a datastore, if that is known. `remedy` is followed by those names. */
export function inaccessible(
  { name, host, datastores }: Vm,
  nameOf: (ref: Ref) => string | undefined = () => undefined,
  remedy = 'restore',
): { reason: Reason; message: string } {
  const places = [
    ...(host ? [`host ${nameOf(host) ?? host.value}`] : []),
    ...datastores.map((datastore) => `datastore ${nameOf(datastore) ?? datastore.value}`),
  ];
  return {
    reason: 'VMInaccessible',
    message: `vCenter cannot reach VM ${JSON.stringify(name)}: ${remedy} ${places.join(' or ') || 'its host or its datastore'}`,
  };
}

function stopStep(policy: RemovalPolicy, { vm, shutdownAgeMs }: RemovalFacts): RemovalStep {
  const { powerOffMode = 'hard', guestSoftPowerOffTimeoutSeconds = defaultSoftTimeoutSeconds } = policy;
  if (powerOffMode === 'hard' || vm.powerState === 'suspended') return { kind: 'powerOff' };
  // VMware Tools stop during a shutdown, so their state means nothing once it has been asked for.
  if (shutdownAgeMs !== undefined) {
    const remainingMs =
      powerOffMode === 'soft' ? Infinity : guestSoftPowerOffTimeoutSeconds * 1000 - shutdownAgeMs;
    return remainingMs > 0 ? { kind: 'awaitShutdown', remainingMs } : { kind: 'powerOff' };
  }
  if (vm.toolsRunning) return { kind: 'shutDown' };
  if (powerOffMode === 'trySoft') return { kind: 'powerOff' };
  const message =
    'spec.powerOffMode is soft, but VMware Tools are not running: set it to trySoft or hard, or stop the VM';
  return { kind: 'hold', reason: 'GuestToolsNotRunning', message };
}

/** The answer stops the VM as abruptly as a power-off, so it is given only where one would be allowed. */
function answerStep(policy: RemovalPolicy, facts: RemovalFacts, question: Question): RemovalStep {
  const { vm } = facts;
  const hold = { kind: 'hold', ...questionPending(vm, question) } as const;
  const answer = stoppingAnswerTo(question);
  if (!answer) return hold;
  // A guest that stands still cannot be asked to shut down.
  const stop = stopStep(policy, { ...facts, vm: { ...vm, toolsRunning: false } });
  if (vm.powerState === 'poweredOff' || stop.kind === 'powerOff') return { kind: 'answer', question, answer };
  return policy.powerOffMode === 'soft' ? { ...hold, option: 'set spec.powerOffMode to hard' } : stop;
}

/** A destroy deletes every disk that the VM or its snapshots refer to, so it comes last, when all are its own. */
export function removalStep(spec: RemovalPolicy, facts: RemovalFacts): RemovalStep {
  const { vm, snapshots } = facts;
  if (!vm.readable) return { kind: 'hold', ...inaccessible(vm) };
  if (vm.template) {
    const message = `VM ${JSON.stringify(vm.name)} is a template, and is not destroyed: convert it to a VM, or remove it by hand`;
    return { kind: 'hold', reason: 'VMIsTemplate', message };
  }
  if (vm.question) return answerStep(spec, facts, vm.question);
  if (vm.powerState !== 'poweredOff') return stopStep(spec, facts);
  for (const { ref, name, devices } of snapshots) {
    const files = foreignDisks(vm, devices, spec.dataDisks).map(fileOf);
    if (files.length === 0) continue;
    if (spec.snapshotPolicy === 'Remove') return { kind: 'removeSnapshot', snapshot: ref, name };
    const message = `snapshot ${JSON.stringify(name)} refers to ${files.join(', ')}, which would be destroyed with the VM: remove the snapshot`;
    const option = 'set spec.snapshotPolicy to Remove';
    return { kind: 'hold', reason: 'SnapshotHoldsVolume', message, option };
  }
  const disks = foreignDisks(vm, vm.devices, spec.dataDisks);
  return disks.length > 0 ? { kind: 'detach', disks } : { kind: 'destroy' };
}
