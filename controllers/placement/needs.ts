// What a machine asks of a zone.
import type { Machine } from '../../api/cluster-api.ts';
import { toMHz } from '../../api/quantity.ts';
import type { CloneSpec } from '../../api/v1beta2/clone-spec.ts';
import type { VSphereCluster } from '../../api/v1beta2/vsphere-cluster.ts';
import type { VSphereMachineSpec } from '../../api/v1beta2/vsphere-machine.ts';
import type { Need, Size } from '../../pkg/placement/snapshot.ts';
import { Problem } from '../../pkg/vm/problem.ts';
import { sizeOf } from '../../pkg/vm/size.ts';
import { desiredSpec } from '../machine/desired-vm.ts';
import { isControlPlane } from '../relations.ts';
import type { SizedTarget } from './targets.ts';
import type { ZoneReading } from './zone-reading.ts';

export interface SizedNeed extends Need {
  targetIn(zone: string): SizedTarget | string;
}

export function sizeFor(spec: Partial<CloneSpec>): Size {
  return { ...sizeOf(spec), reservedCpuMHz: toMHz(spec.resources?.requests?.cpu ?? 0) };
}

/** `targetIn` throws NotCached like a view. */
export function needOf(
  { spec, machine, cluster }: { spec: VSphereMachineSpec; machine: Machine; cluster: VSphereCluster },
  readings: ReadonlyMap<string, ZoneReading>,
  refusals: ReadonlyMap<string, string> | undefined,
): SizedNeed {
  const controlPlane = isControlPlane(machine);
  return {
    ...sizeFor(spec),
    controlPlane,
    refusals,
    targetIn(name) {
      const live = readings.get(name)?.live;
      if (!live) return 'it is not available';
      if (controlPlane && live.usable.zone.spec.controlPlane === false)
        return 'its spec.controlPlane is false';
      try {
        return live.targets.of(desiredSpec({ spec }, machine, cluster, { zone: live.usable }));
      } catch (error) {
        if (error instanceof Problem) return error.message;
        throw error;
      }
    },
  };
}
