// One round of a placement chooses zones for the machines that wait, and reviews the rest. It makes no call and
// never yields, so what it reserves is reserved before any other round begins.
import { keyBy } from 'es-toolkit/array';
import type { Machine } from '../../api/external/cluster-api.ts';
import { keyOf } from '../../api/objects.ts';
import type { VSphereCluster } from '../../api/v1beta2/vsphere-cluster.ts';
import type { VSphereMachine, VSphereMachineSpec } from '../../api/v1beta2/vsphere-machine.ts';
import type { VSpherePlacement } from '../../api/v1beta2/vsphere-placement.ts';
import type { VSphereVM } from '../../api/v1beta2/vsphere-vm.ts';
import type { ZoneSelectionStatus } from '../../api/v1beta2/zone-selection.ts';
import { clock } from '../../pkg/common/clock.ts';
import { findCondition } from '../../pkg/kube/conditions.ts';
import { summarize } from '../../pkg/placement/decision.ts';
import { Planner } from '../../pkg/placement/planner.ts';
import { planRebalance, type RebalancePlan, rebalanceUsesCapacity } from '../../pkg/placement/rebalance.ts';
import type {
  Footprint,
  Placement,
  PlacementMember,
  PlacementSnapshot,
} from '../../pkg/placement/snapshot.ts';
import { decisionRecordOf } from '../../pkg/resolve/placement/decision-record.ts';
import type { ZoneReading } from '../../pkg/resolve/placement/zone-reading.ts';
import { isControlPlane, oldestFirst } from '../../pkg/resolve/relations.ts';
import { machineZoneOf } from '../../pkg/resolve/vm/desired.ts';
import type { Matcher } from '../zones/cordons.ts';
import { footprintOf, reservationsIn } from './footprints.ts';
import type { MachineObjects, PlacementMachines } from './machines.ts';
import { needOf, type SizedNeed } from './needs.ts';
import type { Peers } from './peers.ts';
import type { Requests } from './requests.ts';
import type { Successors } from './successors.ts';

/** What outlasts a round. */
export interface RoundState {
  selected: PlacementMachines;
  requests: Requests;
  successors: Successors;
  vmsIn(zone: string): VSphereVM[];
  matcher(): Matcher;
  peers(placement: VSpherePlacement, readings: ReadonlyMap<string, ZoneReading>, unbuilt?: Requests): Peers;
  activePlacements(): VSpherePlacement[];
  /** The status from the last round, which may be newer than the stored one. */
  statusOf(placement: VSpherePlacement): ZoneSelectionStatus;
  /** This is true even before the cache shows our own deletion. */
  isLeaving(machine: Machine): boolean;
  answered(machine: VSphereMachine): void;
}

export interface RoundResult extends RebalancePlan {
  /** The VSphereVMs without a VM that should give up their zones, by UID, with the reason. */
  displaced: Map<string | undefined, { vm: VSphereVM; message: string }>;
  /** The Machines for which no zone fits. */
  waiting: string[];
  members: readonly PlacementMember[];
  /** The names of the cluster's zones. */
  zones: string[];
  /** An older placement, if none of this one's machines follows it. */
  overruledBy: string | undefined;
}

function distinctById<T extends { id: string }>(items: T[]): T[] {
  return Object.values(keyBy(items, ({ id }) => id));
}

/** Earlier refusals count, or a machine would be replaced toward the zone that refused it. */
function pastRefusalsOf(vm: VSphereVM | undefined): Map<string, string> {
  const verdicts = (vm && decisionRecordOf(vm)?.verdicts) ?? [];
  return new Map(
    verdicts.flatMap(({ zone, objection }) =>
      objection?.filter === 'Clone' ? [[zone, objection.message]] : [],
    ),
  );
}

export class Round {
  readonly #roundState: RoundState;
  readonly #placement: VSpherePlacement;
  readonly #cluster: VSphereCluster;
  readonly #readings: ReadonlyMap<string, ZoneReading>;
  readonly #machines: MachineObjects[];
  readonly #match: Matcher;

  constructor(
    roundState: RoundState,
    placement: VSpherePlacement,
    cluster: VSphereCluster,
    readings: ZoneReading[],
  ) {
    this.#roundState = roundState;
    this.#placement = placement;
    this.#cluster = cluster;
    this.#match = roundState.matcher();
    this.#readings = new Map(readings.map((reading) => [reading.zone.name, reading]));
    this.#machines = roundState.selected
      .selectedBy(placement)
      .sort((a, b) => oldestFirst(a.machine, b.machine));
  }

  /** Throws NotCached if a template or a policy is on its way. The answers given until then stand. */
  run(): RoundResult {
    const waiting = this.#answer();
    const { successors, requests } = this.#roundState;
    const peers = this.#peers(requests);
    const byName = new Map(this.#machines.map((objects) => [objects.machine.metadata.name, objects]));
    const own = this.#engineForm(this.#placement, () => this.#machines);
    const reviewed = planRebalance(
      this.#snapshot(rebalanceUsesCapacity(this.#placement.spec) ? this.#reservations() : []),
      own,
      {
        missing: successors.missing(this.#placement),
        needOf: (name) => {
          const objects = byName.get(name);
          if (!objects) return 'it is gone';
          const { machine, vm } = objects;
          const spec = successors.specAfter(objects, this.#placement);
          if (typeof spec === 'string') return spec;
          return this.#needOf(machine, spec, peers, pastRefusalsOf(vm));
        },
      },
    );
    return {
      ...reviewed,
      waiting,
      displaced: this.#displaced(),
      members: own.members,
      zones: [...this.#readings.keys()],
      overruledBy: this.#roundState.selected.overruledBy(this.#placement),
    };
  }

  #answer(): string[] {
    const { requests } = this.#roundState;
    const waiting: string[] = [];
    const peers = this.#peers(requests);
    let planner: Planner | undefined;
    for (const { machine, vsphereMachine } of this.#machines) {
      const request = vsphereMachine && requests.of(keyOf(vsphereMachine));
      if (!request || request.answer?.footprint) continue;
      planner ??= this.#planner(this.#reservations());
      const need = this.#needOf(machine, vsphereMachine.spec, peers, requests.refusalsOf(vsphereMachine));
      const { decision, footprint } = planner.place(need);
      const target = decision.zone === undefined ? undefined : need.targetIn(decision.zone);
      const room =
        footprint && typeof target === 'object'
          ? {
              host: footprint.host,
              datastore: footprint.datastore,
              bytesAtOnce: target.diskBytes,
              bytesAtMost: target.bytesAtMost,
              pool: target.pool,
              size: target.size,
            }
          : undefined;
      const isNews = !request.answer || summarize(request.answer.record) !== summarize(decision);
      request.answer = { record: { ...decision, room }, footprint, at: clock.monotonicMs() };
      if (isNews) this.#roundState.answered(vsphereMachine);
      if (!footprint) waiting.push(machine.metadata.name);
    }
    return waiting;
  }

  /**
   * Each machine is judged as if no other were in flight. Those that have started count twice for a while, in the
   * figures and in the reservations, and that must not drive the rest of a burst out of the zone.
   */
  #displaced(): RoundResult['displaced'] {
    const displaced: RoundResult['displaced'] = new Map();
    const peers = this.#peers();
    let planner: Planner | undefined;
    for (const { machine, vsphereMachine, vm } of this.#machines) {
      if (!vsphereMachine || !vm || vm.spec.biosUUID || machine.spec.failureDomain) continue;
      const zone = decisionRecordOf(vm)?.zone;
      if (zone === undefined) continue;
      planner ??= this.#planner([]);
      const objection = planner.objectionTo(zone, this.#needOf(machine, vsphereMachine.spec, peers));
      if (objection) displaced.set(vm.metadata.uid, { vm, message: `${zone}: ${objection.message}` });
    }
    return displaced;
  }

  #planner(reservations: Footprint[]): Planner {
    return new Planner(
      this.#snapshot(reservations),
      this.#engineForm(this.#placement, () => this.#machines),
    );
  }

  #needOf(
    machine: Machine,
    spec: VSphereMachineSpec,
    peers: Peers,
    refusals?: SizedNeed['refusals'],
  ): SizedNeed {
    return needOf(
      { spec, machine, cluster: this.#cluster, group: peers.groupOf(machine) },
      this.#readings,
      refusals,
    );
  }

  #peers(unbuilt?: Requests): Peers {
    return this.#roundState.peers(this.#placement, this.#readings, unbuilt);
  }

  /** This goes through the VMs of every cluster in these zones. */
  #reservations(): Footprint[] {
    const roundState = this.#roundState;
    return [
      ...roundState.requests.reservations(),
      ...[...this.#readings].flatMap(([zone, reading]) => reservationsIn(reading, roundState.vmsIn(zone))),
    ];
  }

  #snapshot(reservations: Footprint[]): PlacementSnapshot {
    const roundState = this.#roundState;
    const readings = [...this.#readings.values()];
    const listPlacements = (): Placement[] =>
      roundState
        .activePlacements()
        .map((each) => this.#engineForm(each, () => roundState.selected.selectedBy(each)));
    return {
      now: clock.epochMs(),
      zones: readings.map(({ zone }) => zone),
      hosts: distinctById(readings.flatMap(({ hosts }) => hosts)),
      datastores: distinctById(readings.flatMap(({ datastores }) => datastores)),
      quotas: readings.flatMap(({ quotas }) => quotas),
      reservations,
      // Only a placement with numberOfZones looks at the others, so they are listed on demand.
      get placements() {
        return listPlacements();
      },
    };
  }

  /** Members are listed on demand, since those of other placements are seldom looked at. */
  #engineForm(placement: VSpherePlacement, machines: () => MachineObjects[]): Placement {
    let members: PlacementMember[] | undefined;
    const listMembers = (): PlacementMember[] => machines().map((objects) => this.#memberOf(objects));
    return {
      key: keyOf(placement),
      createdAt: Date.parse(placement.metadata.creationTimestamp ?? ''),
      spec: placement.spec,
      status: this.#roundState.statusOf(placement),
      get members() {
        return (members ??= listMembers());
      },
    };
  }

  #memberOf({ machine, vsphereMachine, vm: anyVm }: MachineObjects): PlacementMember {
    // A VSphereVM that is being deleted while its Machine stays has been refused by its zone.
    const vm = anyVm?.metadata.deletionTimestamp && !anyVm.spec.biosUUID ? undefined : anyVm;
    const answer = vsphereMachine && this.#roundState.requests.of(keyOf(vsphereMachine))?.answer;
    const given = machineZoneOf(machine, vm) ?? answer?.record.zone;
    const matched = given === undefined && vm ? this.#match(vm) : undefined;
    // No one has chosen that zone for the machine, so it takes a cordon to have it replaced.
    const zone = matched?.cordoned ? matched.name : given;
    const isAvailable = findCondition(machine.status?.conditions, 'Available')?.status === 'True';
    const state = zone === undefined && !vm ? 'Waiting' : isAvailable ? 'Available' : 'Unavailable';
    return {
      name: machine.metadata.name,
      controlPlane: isControlPlane(machine),
      zone,
      runsIn: matched?.name,
      state: this.#roundState.isLeaving(machine) ? 'Leaving' : state,
      pinned: Boolean(machine.spec.failureDomain),
      footprint: vm ? footprintOf(vm, this.#readings.get(zone ?? ''), 'bytesAtMost') : answer?.footprint,
    };
  }
}
