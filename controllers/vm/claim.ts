import { annotations, noInstanceUuid } from '../../api/names.ts';
import type { VSphereVM } from '../../api/v1beta2/vsphere-vm.ts';
import { keyOf } from '../../pkg/kube/objects.ts';
import type { Claim } from '../../pkg/vm/ownership.ts';

export function recordedInstanceUuid({ metadata }: VSphereVM): string | undefined {
  const value = metadata.annotations?.[annotations.instanceUuid];
  return value === noInstanceUuid ? undefined : value?.toLowerCase();
}

/** Provable without vCenter. A missing annotation proves nothing: Go CAPV clones without writing one. */
export function wasNeverCloned({ metadata, spec, status }: VSphereVM): boolean {
  const isUnrecorded = metadata.annotations?.[annotations.instanceUuid] === noInstanceUuid;
  return isUnrecorded && !spec.biosUUID && !status?.taskRef && !status?.vmRef;
}

/** Anyone can copy an annotation onto an old object, so its UID and its status count for more than record and age. */
function seniority(vm: VSphereVM): string {
  const recorded = recordedInstanceUuid(vm);
  const proofs = [recorded && recorded === vm.metadata.uid, vm.status?.vmRef, recorded];
  return `${proofs.map((proof) => (proof ? 0 : 1)).join('')} ${vm.metadata.creationTimestamp} ${keyOf(vm)}`;
}

/** `namesakes` are the VSphereVMs with the same BIOS UUID. */
export function claimOf(vm: VSphereVM, namesakes: readonly VSphereVM[]): Claim {
  const instanceUuid = recordedInstanceUuid(vm);
  const rival = namesakes.find((other) => {
    const theirs = recordedInstanceUuid(other);
    const isAnotherVm = theirs !== undefined && instanceUuid !== undefined && theirs !== instanceUuid;
    return !isAnotherVm && seniority(other) < seniority(vm);
  });
  return {
    owner: keyOf(vm),
    uid: vm.metadata.uid ?? '',
    instanceUuid,
    biosUuid: vm.spec.biosUUID?.toLowerCase(),
    rival: rival && keyOf(rival),
  };
}

/** vCenter's id of the VM that was last found for it. */
export function lastFoundId({ status }: VSphereVM): string | undefined {
  return status?.vmRef?.replace(/^VirtualMachine:/, '');
}
