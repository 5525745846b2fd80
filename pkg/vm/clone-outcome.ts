import type { CloneSpec } from '../../api/v1beta2/clone-spec.ts';
import type { VSphereVMStatus } from '../../api/v1beta2/vsphere-vm.ts';
import type { Vm } from '../vsphere/vm.ts';
import { disksOf } from './devices.ts';
import { gibOf, wantedSizes } from './disk-changes.ts';
import { marks, noSnapshot } from './marks.ts';

/** How we cloned the VM. Empty for one that someone else made. */
export function cloneStatusOf(vm: Vm): Pick<VSphereVMStatus, 'cloneMode' | 'snapshot'> {
  const snapshot = vm.settings[marks.snapshot];
  if (!snapshot) return {};
  return snapshot === noSnapshot ? { cloneMode: 'fullClone' } : { cloneMode: 'linkedClone', snapshot };
}

/** Where the clone differs from what the spec seems to ask for. */
export function cloneRemarks(spec: CloneSpec, vm: Vm): string[] {
  const { cloneMode } = cloneStatusOf(vm);
  if (cloneMode === 'fullClone' && spec.cloneMode !== 'fullClone' && spec.snapshot) {
    return [
      `The template had no snapshot ${JSON.stringify(spec.snapshot)}, so this is a full clone: correct spec.snapshot.`,
    ];
  }
  if (cloneMode !== 'linkedClone') return [];
  const sizes = disksOf(vm.devices).map(gibOf);
  return wantedSizes(spec)
    .filter(({ gib }, index) => gib && gib !== sizes[index])
    .map(
      ({ field, gib }) =>
        `A linked clone keeps the template's disk size, so ${field} (${gib}) has no effect: set spec.cloneMode to fullClone.`,
    );
}
