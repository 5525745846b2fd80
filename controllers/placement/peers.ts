// The hosts that a machine's peers have taken, where anti-affinity is Required. Preferred never keeps a VM from starting.
import type { Machine } from '../../api/external/cluster-api.ts';
import { keyOf } from '../../api/objects.ts';
import type { VSpherePlacement } from '../../api/v1beta2/vsphere-placement.ts';
import type { VSphereVM } from '../../api/v1beta2/vsphere-vm.ts';
import type { Need } from '../../pkg/placement/snapshot.ts';
import { decisionRecordOf } from '../../pkg/resolve/placement/decision-record.ts';
import type { ZoneReading } from '../../pkg/resolve/placement/zone-reading.ts';
import { Groups, modeOf } from '../anti-affinity/groups.ts';
import type { Shared } from '../runtime/shared.ts';
import type { Requests } from './requests.ts';

/** A group is looked up once, so the machines that a planner places afterwards are for that planner to add. */
export class Peers {
  readonly #shared: Shared;
  readonly #groups: Groups;
  readonly #readings: ReadonlyMap<string, ZoneReading>;
  readonly #unbuilt: Requests | undefined;
  readonly #hosts = new Map<VSpherePlacement, string[]>();

  /** Without `unbuilt`, only peers that have a VM count. */
  constructor(
    shared: Shared,
    cluster: string,
    readings: ReadonlyMap<string, ZoneReading>,
    unbuilt?: Requests,
  ) {
    this.#shared = shared;
    this.#groups = new Groups(shared, cluster);
    this.#readings = readings;
    this.#unbuilt = unbuilt;
  }

  /** The placement that asks for anti-affinity need not be the one that chooses zones. */
  groupOf({ metadata }: Machine): Need['group'] {
    const [owner] = this.#groups.claimantsByLabels(metadata.labels);
    if (!owner || modeOf(owner) !== 'Required') return undefined;
    const hosts = this.#hosts.get(owner) ?? [...this.#ofVms(owner), ...this.#ofAnswers(owner)];
    this.#hosts.set(owner, hosts);
    return { name: owner.metadata.name, hosts };
  }

  #ofVms(owner: VSpherePlacement): string[] {
    return this.#groups.vms
      .filter((vm) => (this.#unbuilt ?? vm.spec.biosUUID) && this.#groups.groupOf(vm)?.owner === owner)
      .flatMap((vm) => this.#hostOf(vm) ?? []);
  }

  #ofAnswers(owner: VSpherePlacement): string[] {
    const { relations } = this.#shared;
    return relations.machinesOfCluster(this.#groups.key).flatMap((each) => {
      const host = this.#unbuilt?.of(keyOf(each))?.answer?.footprint?.host;
      if (host === undefined) return [];
      const [claimant] = this.#groups.claimantsByLabels(relations.machineOf(each)?.metadata.labels);
      return claimant === owner ? host : [];
    });
  }

  /** A peer that has no usable host yet will take one of its zone's. */
  #hostOf(vm: VSphereVM): string | undefined {
    const own = this.#readings.get(vm.spec.failureDomain ?? '')?.hosts ?? [];
    const { host: name } = vm.status ?? {};
    const host =
      name === undefined
        ? own.find(({ id }) => id === decisionRecordOf(vm)?.room?.host)
        : (own.find((each) => each.name === name) ??
          [...this.#readings.values()].flatMap(({ hosts }) => hosts).find((each) => each.name === name));
    const isSettled = host ? !host.unusable : name !== undefined;
    return (isSettled ? host : own.find(({ unusable }) => !unusable))?.id;
  }
}
