import type { CloneSpec } from '../../api/v1beta2/clone-spec.ts';

const minCpus = 2;
const defaultMemoryMiB = 2048;

/** What a clone gets. The size of the VM template plays no part. */
export function sizeOf(spec: Pick<CloneSpec, 'numCPUs' | 'memoryMiB'>): { cpus: number; memoryMiB: number } {
  return { cpus: Math.max(spec.numCPUs ?? 0, minCpus), memoryMiB: spec.memoryMiB || defaultMemoryMiB };
}
