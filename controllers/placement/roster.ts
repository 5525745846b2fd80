// Which Machines a placement chooses zones for, and what has become of each.
import { checkSelector } from '../../api/admission/selector.ts';
import type { Machine } from '../../api/cluster-api.ts';
import type { VSphereMachine } from '../../api/v1beta2/vsphere-machine.ts';
import type { VSpherePlacement } from '../../api/v1beta2/vsphere-placement.ts';
import type { VSphereVM } from '../../api/v1beta2/vsphere-vm.ts';
import { selectsZones } from '../../api/v1beta2/zone-selection.ts';
import { type KubeObject, keyOf } from '../../pkg/kube/objects.ts';
import { matchesSelector } from '../../pkg/kube/selector.ts';
import type { Shared } from '../feature.ts';
import { oldestFirst } from '../oldest-first.ts';
import { besides } from '../relations.ts';

export interface Subject {
  machine: Machine;
  /** Both are absent early and late in a Machine's life. */
  vsphereMachine?: VSphereMachine;
  vm?: VSphereVM;
}

export function clusterOf(object: KubeObject & { spec: { clusterName: string } }): string {
  return besides(object, object.spec.clusterName) ?? '';
}

export function isActive({ metadata, spec }: VSpherePlacement): boolean {
  return (
    !metadata.deletionTimestamp && selectsZones(spec) && checkSelector(spec.machineSelector, '').length === 0
  );
}

export function choosesFor(placement: VSpherePlacement, labels: Record<string, string> | undefined): boolean {
  return isActive(placement) && matchesSelector(placement.spec.machineSelector, labels);
}

export class Roster {
  readonly #machinesOf: (cluster: string) => Machine[];
  readonly #relations: Shared['relations'];

  constructor({ caches, relations }: Shared) {
    this.#machinesOf = caches.machines.index(clusterOf);
    this.#relations = relations;
  }

  /** Of several that select a Machine with these labels, the oldest. */
  placementFor(cluster: string, labels: Record<string, string> | undefined): VSpherePlacement | undefined {
    return this.#relations
      .placementsOfCluster(cluster)
      .filter((placement) => choosesFor(placement, labels))
      .sort(oldestFirst)[0];
  }

  subjectsOf(placement: VSpherePlacement): Subject[] {
    const cluster = clusterOf(placement);
    return this.#machinesOf(cluster)
      .filter(({ spec }) => spec.infrastructureRef.kind === 'VSphereMachine')
      .filter(
        ({ metadata }) =>
          this.placementFor(cluster, metadata.labels)?.metadata.uid === placement.metadata.uid,
      )
      .map((machine) => {
        const [vsphereMachine] = this.#relations.machinesOwnedBy(keyOf(machine));
        return {
          machine,
          vsphereMachine,
          vm: vsphereMachine && this.#relations.vmsOfMachine(keyOf(vsphereMachine))[0],
        };
      });
  }
}
