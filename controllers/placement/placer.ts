// Runs the rounds of every placement that selects zones, and hands their answers to machines.
import { isDeepStrictEqual } from 'node:util';
import type { Machine } from '../../api/external/cluster-api.ts';
import { keyOf } from '../../api/objects.ts';
import type { VSphereCluster } from '../../api/v1beta2/vsphere-cluster.ts';
import type { VSphereDeploymentZone } from '../../api/v1beta2/vsphere-deployment-zone.ts';
import type { VSphereMachine } from '../../api/v1beta2/vsphere-machine.ts';
import type { VSpherePlacement } from '../../api/v1beta2/vsphere-placement.ts';
import type { VSphereVM } from '../../api/v1beta2/vsphere-vm.ts';
import { clock } from '../../pkg/common/clock.ts';
import { type Cause, providerErrorOf } from '../../pkg/common/errors.ts';
import type { ReconcileResult } from '../../pkg/kube/runtime/controller.ts';
import type { DecisionRecord } from '../../pkg/resolve/placement/decision-record.ts';
import { isActive } from '../../pkg/resolve/placement/selection.ts';
import { clusterKeyOf, isInShard } from '../../pkg/resolve/relations.ts';
import { zonesFor } from '../../pkg/resolve/zones/allowed.ts';
import type { UsableZone } from '../../pkg/resolve/zones/pools.ts';
import { attempt, type Observed, pending } from '../runtime/observe.ts';
import type { Queue, Shared } from '../runtime/shared.ts';
import type { Zones } from '../zones/controller.ts';
import { displacedReason } from './displaced.ts';
import { clusterOf, PlacementMachines } from './machines.ts';
import { Peers } from './peers.ts';
import { type ClusterLogin, maxReadingAgeMs, readingKey, Readings } from './readings.ts';
import { replace } from './replacement.ts';
import { Requests } from './requests.ts';
import { Round, type RoundResult, type RoundState } from './round.ts';
import { nothingToReport, type ZonesReport, zonesReportOf } from './status.ts';
import { Successors } from './successors.ts';

/** A record without a zone says that nothing fits. With neither, the answer is on its way. */
export interface ZoneChoice {
  zone?: UsableZone;
  record?: DecisionRecord;
}

interface State {
  uid: string | undefined;
  /** The keys of the zone readings that the placement uses. */
  readings: string[];
  latest?: { generation: number | undefined; outcome: RoundResult };
}

const leastGatherMs = 50;
/** A round takes time in proportion to the cluster's size, so rounds get at most a fifth of the process's time. */
const restPerWork = 4;
const maxTimerMs = 2 ** 31 - 1;

export class Placer {
  readonly #shared: Shared;
  readonly #zones: Zones;
  readonly #readings: Readings;
  readonly #roundState: RoundState;
  readonly #queue: Queue;
  readonly #states = new Map<string, State>();
  readonly #leaving = new Set<string | undefined>();
  readonly #due = new Set<string>();
  #workedMs = 0;

  constructor(shared: Shared, zones: Zones) {
    const { caches, controllers, pool } = shared;
    this.#shared = shared;
    this.#zones = zones;
    const selected = new PlacementMachines(shared);
    this.#readings = new Readings(pool, zones, () => this.wake([...this.#states.keys()]));
    this.#queue = controllers.add('zoneselection', caches.placements, (key) => this.#run(key));
    this.#roundState = {
      selected,
      requests: new Requests(shared),
      successors: new Successors(shared, selected),
      vmsIn: zones.users.vmsIn,
      matcher: () => zones.cordons.matcher(),
      peers: (placement, readings, unbuilt) => new Peers(shared, clusterOf(placement), readings, unbuilt),
      activePlacements: () => caches.placements.list().filter(isActive),
      statusOf: (placement) => this.#stateOf(placement)?.latest?.outcome.status ?? placement.status ?? {},
      isLeaving: ({ metadata }) =>
        metadata.deletionTimestamp !== undefined || this.#leaving.has(metadata.uid),
      answered: (machine) => controllers.wake('machines', machine),
    };
    caches.machines.onChange((next, previous) => next ?? this.#leaving.delete(previous?.metadata.uid));
  }

  /** Asks for the zone of a machine that is ready to be built. Gives undefined if no placement chooses it. */
  ask(vsphereMachine: VSphereMachine, machine: Machine): ZoneChoice | undefined {
    const { requests, selected } = this.#roundState;
    const placement = selected.placementFor(clusterOf(machine), machine.metadata.labels);
    if (!placement || machine.spec.failureDomain) {
      requests.withdraw(vsphereMachine);
      return undefined;
    }
    const request = requests.file(vsphereMachine, placement);
    const record = request.answer?.record;
    if (record && record.zone === undefined) return { record };
    const zone = record?.zone && this.#zones.directory.resolveForNew(record.zone, machine.metadata.namespace);
    if (zone && 'zone' in zone) return { zone, record };
    request.answer = undefined;
    this.wake([keyOf(placement)]);
    return {};
  }

  /** Keeps the machine out of that zone for a while. */
  refuse(vsphereMachine: VSphereMachine, zone: string, message: string): void {
    this.#roundState.requests.refuse(vsphereMachine, zone, message);
  }

  /** Says why a VSphereVM should give up its zone. It is for the caller to know that no clone exists or is running. */
  objectionTo(vm: VSphereVM): Cause | undefined {
    for (const placement of this.#shared.relations.placementsOfCluster(clusterKeyOf(vm) ?? '')) {
      const latest = this.#stateOf(placement)?.latest;
      const found = latest?.outcome.displaced.get(vm.metadata.uid);
      if (found && latest?.generation === placement.metadata.generation)
        return {
          reason: displacedReason,
          message: `The machine is placed again, since it no longer fits in zone ${found.message}`,
        };
    }
    return undefined;
  }

  matchesAnyMachine(placement: VSpherePlacement): boolean {
    return this.#roundState.selected.matchesAny(placement);
  }

  /** Gives undefined until the placement's current generation has had a round. */
  reportOf(placement: VSpherePlacement): ZonesReport | undefined {
    if (!isActive(placement)) return nothingToReport;
    const latest = this.#stateOf(placement)?.latest;
    return latest && latest.generation === placement.metadata.generation
      ? zonesReportOf(latest.outcome)
      : undefined;
  }

  /** Changes come in bursts, which share a round. */
  wake(keys: readonly string[]): void {
    const isScheduled = this.#due.size > 0;
    for (const key of keys) this.#due.add(key);
    if (isScheduled || this.#due.size === 0) return;
    const ring = (): void => {
      for (const key of this.#due) this.#queue.enqueue(key);
      this.#due.clear();
    };
    setTimeout(ring, Math.max(leastGatherMs, this.#workedMs * restPerWork)).unref();
    this.#workedMs = 0;
  }

  #stateOf(placement: VSpherePlacement): State | undefined {
    const state = this.#states.get(keyOf(placement));
    return state?.uid === placement.metadata.uid ? state : undefined;
  }

  async #run(key: string): Promise<ReconcileResult> {
    const { caches, controllers, watchFilter } = this.#shared;
    const clusterLogin = await this.#loginOf(key);
    const placement = caches.placements.get(key);
    const readBefore = this.#states.get(key)?.readings;
    const entered = placement && clusterLogin && this.#enter(placement);
    if (!entered) this.#states.delete(key);
    if (!isDeepStrictEqual(readBefore, entered?.state.readings))
      this.#readings.keepOnly(new Set([...this.#states.values()].flatMap(({ readings }) => readings)));
    if (!entered) return {};
    const { state, cluster, zones } = entered;

    const started = clock.monotonicMs();
    const round = this.#round(placement, cluster, zones, clusterLogin);
    this.#workedMs += clock.monotonicMs() - started;
    if (round.kind === 'pending') return { requeueAfterMs: maxReadingAgeMs };
    if (round.kind === 'failed') throw round.cause;
    const outcome = round.value;
    const before = this.reportOf(placement);
    const known = state.latest?.generation === placement.metadata.generation ? state.latest : undefined;
    for (const [uid, { vm }] of outcome.displaced)
      if (!known?.outcome.displaced.has(uid)) controllers.wake('vms', vm);
    state.latest = { generation: placement.metadata.generation, outcome };
    if (!isDeepStrictEqual(before, zonesReportOf(outcome))) controllers.wake('placements', key);
    if (outcome.replace.length > 0 && isInShard(placement, watchFilter))
      await replace(this.#shared, placement, outcome.replace, this.#leaving);

    // Reservations and refusals expire without any event, so a placement that is stuck needs a timer.
    const isStuck =
      outcome.waiting.length > 0 ||
      (outcome.status.misplacedCount > 0 && placement.spec.rebalance?.mode === 'Replace');
    const waitMs = Math.min(
      isStuck ? maxReadingAgeMs : Infinity,
      (outcome.recheckAt ?? Infinity) - clock.epochMs(),
    );
    return Number.isFinite(waitMs) ? { requeueAfterMs: Math.min(Math.max(waitMs, 0), maxTimerMs) } : {};
  }

  async #loginOf(key: string): Promise<ClusterLogin | undefined> {
    const { access, caches, relations } = this.#shared;
    const placement = caches.placements.get(key);
    const cluster = placement && isActive(placement) && relations.vsphereClusterOf(clusterOf(placement));
    if (!cluster) return undefined;
    const login = await access.targetOf(cluster).catch(providerErrorOf);
    return { cluster: cluster.metadata, login };
  }

  /** Gives undefined for a placement with nothing to decide. A paused Cluster may be half way through `clusterctl move`. */
  #enter(
    placement: VSpherePlacement,
  ): { state: State; cluster: VSphereCluster; zones: VSphereDeploymentZone[] } | undefined {
    const { relations, watchFilter } = this.#shared;
    const cluster = relations.cluster(clusterOf(placement));
    const vsphereCluster = relations.vsphereClusterOf(clusterOf(placement));
    if (!isActive(placement) || !cluster || cluster.spec?.paused) return undefined;
    if (!vsphereCluster || !isInShard(vsphereCluster, watchFilter)) return undefined;
    const zones = zonesFor(this.#shared, vsphereCluster);
    const readings = zones.map((zone) => readingKey(zone, vsphereCluster.metadata));
    const state = { ...this.#stateOf(placement), uid: placement.metadata.uid, readings };
    this.#states.set(keyOf(placement), state);
    return { state, cluster: vsphereCluster, zones };
  }

  #round(
    placement: VSpherePlacement,
    cluster: VSphereCluster,
    zones: VSphereDeploymentZone[],
    clusterLogin: ClusterLogin,
  ): Observed<RoundResult> {
    const readings = zones.flatMap((zone) => this.#readings.of(zone, clusterLogin) ?? []);
    if (readings.length < zones.length) return pending;
    return attempt(() => {
      const outcome = new Round(this.#roundState, placement, cluster, readings).run();
      if (outcome.waiting.length > 0) for (const { live } of readings) live?.refreshSoon();
      return outcome;
    });
  }
}
