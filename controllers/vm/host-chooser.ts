import type { ComputeCluster } from '../../pkg/vsphere/inventory/finder.ts';
import type { Ref } from '../../pkg/vsphere/soap/schema.ts';
import type { Why } from '../conditions.ts';
import type { Run } from './run.ts';

/**
 * Gives one of `hosts` for a VM that is yet to be made, a reason to wait, or nothing for no opinion.
 * It is asked on every run until the clone has begun, and has to stand by its answer: a new one starts over.
 */
export type HostChooser = (run: Run, cluster: ComputeCluster, hosts: readonly Ref[]) => Ref | Why | undefined;
