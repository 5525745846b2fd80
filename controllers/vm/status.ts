// What a VSphereVM reports.
import { conditionTypes } from '../../api/names.ts';
import type { VSphereVM } from '../../api/v1beta2/vsphere-vm.ts';
import type { Cause } from '../../pkg/common/errors.ts';
import { findCondition, type WantedCondition } from '../../pkg/kube/conditions.ts';
import { fails, holds, vCenterCondition, withReady } from '../runtime/conditions.ts';
import type { Report } from '../runtime/lifecycle.ts';
import { type Operation, remainingMs } from '../runtime/operations.ts';

export type VmReport = Report<VSphereVM>;

// Short steps share a stage: each change of message costs a write here and one on the VSphereMachine.
export const stages = {
  cloning: { reason: 'WaitingForClone', message: 'Waiting for vCenter to clone and start the VM' },
  booting: {
    reason: 'WaitingForIPAllocation',
    message:
      'Waiting for the VM to boot and report an IP address, which needs VMware Tools and DHCP or a static address',
  },
  restarting: { reason: 'PoweringOn', message: 'The VM was found stopped, and is being powered on' },
  deleting: { reason: 'Deleting', message: 'Removing the VM' },
} satisfies Record<string, Cause>;

export function isCloning(conditions: readonly WantedCondition[] | undefined): boolean {
  return findCondition(conditions, conditionTypes.provisioned)?.reason === stages.cloning.reason;
}

export function waiting(why: Cause): VmReport {
  return { conditions: withReady(fails(conditionTypes.provisioned, why), vCenterCondition()) };
}

/** For a step that does not ask vCenter, and so cannot say that it is available. */
export function waitingWithoutLogin(why: Cause): VmReport {
  return { conditions: withReady(fails(conditionTypes.provisioned, why)), without: [conditionTypes.vCenter] };
}

export function blocked(why: Cause): VmReport {
  return { ...waiting(why), warning: why };
}

export function provisioned(remarks: readonly string[]): VmReport {
  return {
    conditions: withReady(
      holds(conditionTypes.provisioned, 'Provisioned', remarks.join(' ')),
      vCenterCondition(),
    ),
  };
}

export function awaiting(operation: Operation, stage: Cause): VmReport {
  return {
    ...(operation.failure ? blocked(operation.failure) : waiting(stage)),
    requeueAfterMs: remainingMs(operation),
  };
}

/** Reports that something besides the VM itself is amiss. Ready stays as it is. */
export function lacking(type: string, why: Cause, operation?: Operation): VmReport {
  return {
    conditions: [fails(type, why)],
    warning: why,
    requeueAfterMs: operation && remainingMs(operation),
  };
}

/** A VM that was running is taken to run on: not reaching vCenter says nothing about it. */
export function withoutVCenter(object: VSphereVM, why: Cause): VmReport {
  const known = findCondition(object.status?.conditions, conditionTypes.provisioned);
  const runsOn = known?.status === 'True' && !object.metadata.deletionTimestamp;
  return {
    conditions: withReady(runsOn ? known : fails(conditionTypes.provisioned, why), vCenterCondition(why)),
    // The VSphereCluster has the event; one more for each of its running VMs would only be noise.
    warning: runsOn ? undefined : why,
  };
}
