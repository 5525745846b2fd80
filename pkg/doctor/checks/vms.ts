// Looks for each VM in vCenter itself, because a status is stale while the manager is stopped or the cluster is paused.
import { conditionTypes } from '../../../api/names.ts';
import { vsphereVMs } from '../../../api/v1beta2/vsphere-vm.ts';
import { findCondition } from '../../kube/conditions.ts';
import type { Ownership } from '../../vm/ownership.ts';
import type { Examination, ExistingVm } from '../examination/examination.ts';
import { isAnyStopped } from '../examination/managers.ts';
import type { Check, CheckOutcome, Finding } from './check.ts';
import { idleOf } from './status.ts';
import { isForTakeover } from './takeover.ts';

function faultOf(ownership: Ownership): Finding | undefined {
  if (ownership.kind === 'absent') {
    const message =
      'vCenter does not show the VM, which was destroyed, unregistered or hidden from the account: bring it back, or delete the Machine to have it replaced';
    return { severity: 'failure', reason: 'NotFoundByBIOSUUID', message };
  }
  if (ownership.kind !== 'owned')
    return { severity: 'failure', reason: 'OwnershipConflict', message: ownership.message };
  if (!ownership.vm.readable) {
    const message = 'vCenter cannot reach the host or the files of the VM: restore them';
    return { severity: 'failure', reason: 'VMInaccessible', message };
  }
  const message = 'the VM is not running: power it on, or delete the Machine to have it replaced';
  return ownership.vm.powerState === 'poweredOn'
    ? undefined
    : { severity: 'warning', reason: 'PoweredOff', message };
}

async function ofVm(examination: Examination, { object, ownership }: ExistingVm): Promise<CheckOutcome> {
  if (!ownership) return 'skipped';
  const fault = faultOf(ownership);
  if (!fault) return [];
  // The machine may have been deleted since the objects were listed.
  const latest = await examination.reader.get(vsphereVMs, object.metadata);
  if (!latest || latest.metadata.deletionTimestamp) return 'skipped';
  const isKept = !idleOf(examination, latest, isAnyStopped(await examination.managers()));
  const isUp = findCondition(object.status?.conditions, conditionTypes.provisioned)?.status === 'True';
  // The manager knows more of the cause, and the check of the status repeats what it says.
  return isKept && !isUp ? 'skipped' : [{ ...fault, object }];
}

export const vmsCheck: Check = {
  name: 'vms',
  run: (examination) =>
    examination.vms
      .filter(
        ({ object }) => examination.isLive && object.spec.biosUUID && !object.metadata.deletionTimestamp,
      )
      .filter((vm) => !isForTakeover(vm))
      .map((vm) => ofVm(examination, vm)),
};
