// Which Machines a placement chooses zones for, and what has become of each.
import { checkSelector } from '../../api/admission/selector.ts';
import type { Machine, MachineGroup } from '../../api/external/cluster-api.ts';
import { labels as labelKeys } from '../../api/names.ts';
import { keyOf, type KubeObject } from '../../api/objects.ts';
import type { VSphereMachine } from '../../api/v1beta2/vsphere-machine.ts';
import type { VSpherePlacement } from '../../api/v1beta2/vsphere-placement.ts';
import type { VSphereVM } from '../../api/v1beta2/vsphere-vm.ts';
import { matchesSelector } from '../../pkg/kube/selector.ts';
import { choosesFor } from '../../pkg/resolve/placement/selection.ts';
import { oldestFirst, siblingKey } from '../../pkg/resolve/relations.ts';
import type { Shared } from '../runtime/shared.ts';

type Labels = Record<string, string> | undefined;

export interface MachineObjects {
  machine: Machine;
  /** This and `vm` are absent early and late in a Machine's life. */
  vsphereMachine?: VSphereMachine;
  vm?: VSphereVM;
}

export function clusterOf(object: KubeObject & { spec: { clusterName: string } }): string {
  return siblingKey(object, object.spec.clusterName) ?? '';
}

/** The labels of a set's next Machine, to which Cluster API adds some of its own. */
export function nextLabelsOf(set: MachineGroup): Record<string, string> {
  const deployment = set.metadata.labels?.[labelKeys.deploymentName];
  return {
    ...set.spec.template.metadata?.labels,
    ...(deployment !== undefined && { [labelKeys.deploymentName]: deployment }),
    [labelKeys.setName]: set.metadata.name,
    [labelKeys.clusterName]: set.spec.clusterName,
  };
}

export class PlacementMachines {
  readonly setsOf: (cluster: string) => MachineGroup[];
  readonly #machinesOf: (cluster: string) => Machine[];
  readonly #relations: Shared['relations'];

  constructor({ caches, relations }: Shared) {
    this.setsOf = caches.machineSets.index(clusterOf);
    this.#machinesOf = caches.machines.index(clusterOf);
    this.#relations = relations;
  }

  /** Of several placements that select a Machine with these labels, the oldest counts. */
  placementFor(cluster: string, labels: Labels): VSpherePlacement | undefined {
    return this.#relations
      .placementsOfCluster(cluster)
      .filter((placement) => choosesFor(placement, labels))
      .sort(oldestFirst)[0];
  }

  /** This counts Machines that follow another placement too, and those that an empty set would make. */
  matchesAny(placement: VSpherePlacement): boolean {
    return this.#labelsMatching(placement).length > 0;
  }

  /** Names an older placement, if such placements choose the zone of every machine that this one selects. */
  overruledBy(placement: VSpherePlacement): string | undefined {
    const cluster = clusterOf(placement);
    const matches = this.#labelsMatching(placement);
    const followsIt = (labels: Labels): boolean =>
      this.placementFor(cluster, labels)?.metadata.uid === placement.metadata.uid;
    if (matches.length === 0 || matches.some(followsIt)) return undefined;
    return this.placementFor(cluster, matches[0])?.metadata.name;
  }

  selectedBy(placement: VSpherePlacement): MachineObjects[] {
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

  /** The machines of other providers are left out, since a placement does nothing for them. */
  #labelsMatching(placement: VSpherePlacement): Labels[] {
    const selector = placement.spec.machineSelector;
    if (checkSelector(selector, '').length > 0) return [];
    const cluster = clusterOf(placement);
    const machines = this.#machinesOf(cluster).filter(
      ({ spec }) => spec.infrastructureRef.kind === 'VSphereMachine',
    );
    const sets = this.setsOf(cluster).filter(
      ({ spec }) => spec.template.spec.infrastructureRef.kind === 'VSphereMachineTemplate',
    );
    return [...machines.map(({ metadata }) => metadata.labels), ...sets.map(nextLabelsOf)].filter((labels) =>
      matchesSelector(selector, labels),
    );
  }
}
