// What a machine asks of a zone.
import type { Machine } from '../../api/external/cluster-api.ts';
import { toMHz } from '../../api/quantity.ts';
import type { CloneSpec } from '../../api/v1beta2/clone-spec.ts';
import type { VSphereCluster } from '../../api/v1beta2/vsphere-cluster.ts';
import type { VSphereMachineSpec } from '../../api/v1beta2/vsphere-machine.ts';
import { Problem } from '../../pkg/common/errors.ts';
import type { Need, Size } from '../../pkg/placement/snapshot.ts';
import type { SizedTarget } from '../../pkg/resolve/placement/targets.ts';
import type { ZoneReading } from '../../pkg/resolve/placement/zone-reading.ts';
import { isControlPlane } from '../../pkg/resolve/relations.ts';
import { desiredSpec } from '../../pkg/resolve/vm/desired.ts';
import { sizeOf } from '../../pkg/vm/size.ts';

export interface SizedNeed extends Need {
  targetIn(zone: string): SizedTarget | string;
}

interface Asked extends Pick<Need, 'group'> {
  spec: VSphereMachineSpec;
  machine: Machine;
  cluster: VSphereCluster;
}

export function sizeFor(spec: Partial<CloneSpec>): Size {
  return { ...sizeOf(spec), reservedCpuMHz: toMHz(spec.resources?.requests?.cpu ?? 0) };
}

/** `targetIn` throws NotCached until the zone's inventory has arrived. */
export function needOf(
  { spec, machine, cluster, group }: Asked,
  readings: ReadonlyMap<string, ZoneReading>,
  refusals: ReadonlyMap<string, string> | undefined,
): SizedNeed {
  const controlPlane = isControlPlane(machine);
  return {
    ...sizeFor(spec),
    controlPlane,
    group,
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
