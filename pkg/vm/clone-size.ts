import type { CloneSpec } from '../../api/v1beta2/clone-spec.ts';
import { computeOf } from './compute.ts';
import { sizeOf } from './size.ts';

/** The size and reservations that a clone ends up with, its template's included. Throws if the two contradict each other. */
export function sizeOfClone(
  spec: CloneSpec,
  source: Parameters<typeof computeOf>[1],
): { cpus: number; memoryMiB: number; reservedCpuMHz: number; reservedMemoryMiB: number } {
  const { hardware = {} } = source;
  const asked = computeOf(spec, source);
  const estimate = sizeOf(spec);
  const memoryMiB = Number(asked.memoryMB ?? hardware.memoryMiB ?? estimate.memoryMiB);
  const isLocked = asked.memoryReservationLockedToMax ?? hardware.isMemoryLocked;
  return {
    cpus: asked.numCPUs ?? hardware.cpus ?? estimate.cpus,
    memoryMiB,
    reservedCpuMHz: Number(asked.cpuAllocation?.reservation ?? hardware.cpu?.reservation ?? 0),
    reservedMemoryMiB: isLocked
      ? memoryMiB
      : Number(asked.memoryAllocation?.reservation ?? hardware.memory?.reservation ?? 0),
  };
}
