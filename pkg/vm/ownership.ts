import type { Vm } from '../vsphere/vm.ts';
import { deployNoteOf } from './deploy-note.ts';
import { marks } from './marks.ts';

/** What a VSphereVM says about its VM. UUIDs are in lower case. A name is never part of it. */
export interface Claim {
  /** NAMESPACE/NAME. */
  owner: string;
  /** The instance UUID that Go CAPV gives a VM, and so the one to expect when none is recorded. */
  uid: string;
  instanceUuid?: string;
  biosUuid?: string;
  /** A VSphereVM that names the same BIOS UUID, with a better right to it. */
  rival?: string;
}

export type Ownership =
  | { kind: 'owned'; vm: Vm }
  | { kind: 'absent' }
  /** The VM that the claim points at is someone else's. */
  | { kind: 'foreign'; message: string }
  /** Several VMs fit equally well. */
  | { kind: 'ambiguous'; message: string };

function label(vm: Vm): string {
  return `${JSON.stringify(vm.name)} (${vm.ref.value})`;
}

/** The note counts only until the BIOS UUID is recorded: later copies of the VM have it too. */
export function wasDeployedFor(claim: Claim, vm: Pick<Vm, 'notes'>): boolean {
  const note = deployNoteOf(vm);
  return !claim.biosUuid && note?.owner === claim.owner && note.instanceUuid === claim.instanceUuid;
}

function otherOwner(claim: Claim, vm: Vm): string | undefined {
  // Until it is set up, a deployed VM has the marks of its image.
  if (wasDeployedFor(claim, vm)) return undefined;
  const marked = vm.settings[marks.owner];
  if (marked) return marked === claim.owner ? undefined : `belongs to VSphereVM ${marked}`;
  if (vm.instanceUuid === claim.uid) return undefined;
  if (claim.biosUuid === undefined || vm.biosUuid !== claim.biosUuid) {
    return 'was not made for this VSphereVM, and spec.biosUUID does not name it';
  }
  return claim.rival && `belongs to VSphereVM ${claim.rival}`;
}

export function identify(claim: Claim, vms: readonly Vm[]): Ownership {
  const sharesBios = (vm: Vm): boolean => claim.biosUuid !== undefined && vm.biosUuid === claim.biosUuid;
  const byInstance = vms.filter((vm) => vm.instanceUuid === (claim.instanceUuid ?? claim.uid));
  // Replicas and restored copies keep the BIOS UUID and the marks, so a recorded instance UUID is final.
  const otherwise = vms.filter((vm) => (claim.instanceUuid ? wasDeployedFor(claim, vm) : sharesBios(vm)));
  const pointedAt = byInstance.length > 0 ? byInstance : otherwise;
  const [first] = pointedAt;
  if (!first) return { kind: 'absent' };

  const eligible = pointedAt.filter((vm) => !otherOwner(claim, vm));
  const [vm, ...others] = eligible.some(sharesBios) ? eligible.filter(sharesBios) : eligible;
  if (!vm) {
    const message = `VM ${label(first)} ${otherOwner(claim, first)}, so it is left alone: delete this VSphereVM`;
    return { kind: 'foreign', message };
  }
  if (others.length === 0) return { kind: 'owned', vm };
  const labels = [vm, ...others].map(label).join(', ');
  return {
    kind: 'ambiguous',
    message: `${labels} have the same UUID, so none is touched: unregister the copies`,
  };
}
