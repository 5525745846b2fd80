// Works through the cluster groups of one workload cluster, from the caches. Whatever needs vCenter runs in the background.
import type { VSphereCluster } from '../../api/v1beta2/vsphere-cluster.ts';
import { unlessRefused } from '../../pkg/common/errors.ts';
import { entriesOf, type Entry, newEntry, type Owner } from '../../pkg/resolve/anti-affinity-records.ts';
import { withSeats } from '../../pkg/resolve/placement/seats.ts';
import { locateVm } from '../../pkg/resolve/vm/location.ts';
import type { ClusterGroup } from '../../pkg/rules/cluster-group.ts';
import { computeCluster } from '../../pkg/vsphere/clusters/compute-cluster.ts';
import { type NotReady, notReadyFrom, pending } from '../runtime/observe.ts';
import { Operations, remainingMs } from '../runtime/operations.ts';
import type { Shared } from '../runtime/shared.ts';
import { Connections, routeOf, serverIdOf } from './connections.ts';
import { isListed, type Listed, outlastsItsVms, readListed, unrecordedModules } from './go-modules.ts';
import { clearanceOf, groupResultOf } from './group-result.ts';
import { GroupWorker, type WorkerOptions } from './group-worker.ts';
import { type GroupedMachine, groupedVms } from './grouped-machines.ts';
import type { Groups } from './groups.ts';
import { MachineApi } from './machine-api.ts';
import { type GroupMembers, membershipOf } from './membership.ts';
import { isPlacement, mistakeIn, ownerIdOf, standsAlone } from './owners.ts';
import type { PowerGate } from './power-gate.ts';
import { RunResult } from './run-result.ts';

export class ClusterGroups {
  readonly #shared: Shared;
  readonly #options: WorkerOptions;
  readonly #gate: PowerGate;
  readonly #connections: Connections;
  readonly #machineApi: MachineApi;
  readonly #workers = new Map<string, GroupWorker>();
  readonly #takeover: Operations;

  constructor(shared: Shared, clusterKey: string, gate: PowerGate, options: WorkerOptions) {
    this.#shared = shared;
    this.#options = options;
    this.#gate = gate;
    this.#connections = new Connections(shared, clusterKey, options.wake);
    this.#machineApi = new MachineApi(shared, options.wake);
    this.#takeover = new Operations(options.wake, options.log);
  }

  /** Whether an operation is under way that may yet write a record on the owner. */
  isBusyFor(owner: Owner): boolean {
    const prefix = `${ownerIdOf(owner)} `;
    const isAtWork = [...this.#workers].some(([key, worker]) => key.startsWith(prefix) && worker.isBusy);
    return isAtWork || (!isPlacement(owner) && this.#takeover.isRunning);
  }

  /** Opens the connections that `run` will need, and closes the others. */
  async connect(groups: Groups): Promise<void> {
    const cluster = groups.vsphereCluster;
    await this.#machineApi.connect(groups);
    const { entries, candidates } = this.#active(groups, new RunResult());
    const routes = [
      ...candidates.map(({ route }) => route),
      ...[...entries.values()].flat().map(({ route }) => route),
      ...(cluster && entries.has(cluster) && groups.hasGoModules ? [{ server: cluster.spec.server }] : []),
    ];
    await this.#connections.open(routes, cluster);
  }

  run(groups: Groups): RunResult {
    const result = new RunResult();
    const { entries, candidates } = this.#active(groups, result);
    const ours = [...entries.values()].flat();
    const cluster = groups.vsphereCluster;
    const unrecorded =
      cluster && entries.has(cluster) ? unrecordedModules(groups, entries.get(cluster) ?? []) : [];
    if (cluster && unrecorded.length > 0) {
      // Until it is known which listed modules exist, a new module might be a duplicate.
      entries.delete(cluster);
      this.#takeOver(cluster, unrecorded, result);
    }
    const { clusterGroups, unobserved, preferred } = membershipOf(candidates, entries, {
      connections: this.#connections,
      isStuck: (vm) => this.#gate.isStuck(vm),
    });
    for (const [key, membership] of [...clusterGroups].filter(([, { scope }]) => !unobserved.has(scope))) {
      try {
        const worker = this.#workerOf(key);
        const state = this.#prove(groups, worker, membership, result);
        if (state) unobserved.set(membership.scope, { owner: membership.owner, state });
        else this.#work(groups, worker, membership, ours, result);
      } catch (error) {
        unobserved.set(membership.scope, { owner: membership.owner, state: notReadyFrom(error) });
      }
    }
    for (const { owner, state } of unobserved.values()) result.of(owner).unobserved.push(state);
    // Under Preferred, a VM does not wait for a vCenter that cannot be read.
    for (const [vm, scope] of preferred)
      if (unobserved.get(scope)?.state.kind === 'failed') result.verdicts.set(vm, 'admitted');
    for (const [key, worker] of this.#workers)
      if (!clusterGroups.has(key) && !worker.isBusy && unobserved.size === 0) this.#workers.delete(key);
    return result;
  }

  /** The records and machines of the owners that may be worked on. An owner with a mistake in it is left as it is. */
  #active(groups: Groups, result: RunResult): { entries: Map<Owner, Entry[]>; candidates: GroupedMachine[] } {
    const entries = new Map<Owner, Entry[]>();
    const candidates = groupedVms(groups, this.#shared.relations);
    // Of two modules for one cluster group, the one that Go CAPV would use is kept.
    const isUnlisted = ({ id }: Entry): number => Number(!isListed(groups.vsphereCluster, id));
    for (const owner of groups.owners.filter(groups.mayWorkOn)) {
      try {
        const mistake = owner.metadata.deletionTimestamp ? undefined : mistakeIn(owner);
        result.fault(owner, mistake);
        if (mistake) continue;
        const selected = this.#machineApi.selectedBy(groups, owner);
        entries.set(
          owner,
          entriesOf(owner).sort((a, b) => isUnlisted(a) - isUnlisted(b)),
        );
        candidates.push(...selected.candidates);
        for (const overlap of selected.overlaps) result.fault(owner, overlap);
      } catch (error) {
        result.of(owner).unobserved.push(notReadyFrom(error));
      }
    }
    return { entries, candidates: candidates.filter(({ group }) => entries.has(group.owner)) };
  }

  #workerOf(key: string): GroupWorker {
    const worker = this.#workers.get(key) ?? new GroupWorker(this.#options);
    this.#workers.set(key, worker);
    return worker;
  }

  #takeOver(cluster: VSphereCluster, listed: readonly Listed[], result: RunResult): void {
    try {
      const { connection } = this.#connections.get({ server: cluster.spec.server });
      const operation = this.#takeover.ensure({
        name: 'reading spec.clusterModules',
        inputs: JSON.stringify(listed),
        connection,
        standsMs: 1000,
        run: async () => {
          const { entries, gone } = await readListed(connection.modules, cluster, listed);
          await this.#options.records.confirm(cluster);
          await this.#options.records.takeOver(cluster, entries, gone);
        },
      });
      result
        .of(cluster)
        .unobserved.push(operation.failure ? { kind: 'failed', cause: operation.failure } : pending);
      result.retryIn(remainingMs(operation));
    } catch (error) {
      result.of(cluster).unobserved.push(notReadyFrom(error));
    }
  }

  /** Makes the cluster group wait while a record has no seal: nothing is edited or removed on the word of such a record. */
  #prove(
    groups: Groups,
    worker: GroupWorker,
    membership: GroupMembers,
    result: RunResult,
  ): NotReady | undefined {
    const { owner, entries, live } = membership;
    const entry = entries
      .filter((each) => live || !outlastsItsVms(groups, this.#shared.caches, each))
      .find((each) => !this.#options.records.seals.isSealed(each));
    if (!entry) return undefined;
    const isEnding = [owner, standsAlone(owner) ? undefined : groups.vsphereCluster].some(
      (each) => each?.metadata.deletionTimestamp,
    );
    const evidence = { ownVms: this.#ownVms(groups, membership), isEnding };
    const { failure, retryInMs } = worker.prove(
      { owner, vcenter: this.#connections.get(membership.route) },
      entry,
      evidence,
    );
    result.retryIn(retryInMs);
    return failure ? { kind: 'failed', cause: failure } : pending;
  }

  /** The result includes VMs that have left the group or are being deleted, since a rule may still hold them. */
  #ownVms(groups: Groups, { route, live }: GroupMembers): string[] {
    const { view } = this.#connections.get(route);
    const found = groups.vms
      .filter((vm) => serverIdOf(routeOf(vm, groups.vsphereCluster).server) === serverIdOf(route.server))
      .flatMap((vm) => unlessRefused(() => locateVm(view, this.#shared.relations, vm)) ?? []);
    const proven = [...found, ...(live?.members ?? [])].filter(({ isUnproven }) => !isUnproven);
    return [...new Set(proven.map(({ vm }) => vm))].sort();
  }

  #work(
    groups: Groups,
    worker: GroupWorker,
    membership: GroupMembers,
    ours: readonly Entry[],
    result: RunResult,
  ): void {
    const { owner, route, live } = membership;
    if (!live) {
      const entries = membership.entries.filter(
        (entry) => !outlastsItsVms(groups, this.#shared.caches, entry),
      );
      if (entries.length === 0) return;
      const { failure, retryInMs } = worker.clear({ owner, vcenter: this.#connections.get(route), entries });
      result.fault(owner, failure);
      result.retryIn(retryInMs);
      return;
    }
    const { group, members } = live;
    const vcenter = this.#connections.get(route);
    vcenter.view.followRules(
      members.map(({ vm }) => vm),
      membership.entries.map(({ name }) => name).concat(group.policy.adoptRule ?? []),
    );
    const clusterGroup: ClusterGroup = withSeats(vcenter, {
      policy: group.policy,
      members,
      cluster: computeCluster(vcenter.view, live.computeCluster),
    });
    const outcome = worker.keep(
      { owner, vcenter, entries: membership.entries },
      clusterGroup,
      ({ mechanism }) =>
        newEntry(owner, groups.clusterName, {
          group: group.name,
          route,
          computeCluster: live.computeCluster.value,
          mechanism,
        }),
    );
    result
      .of(owner)
      .findings.push(groupResultOf(clusterGroup, outcome, { name: group.name, server: route.server }, ours));
    result.retryIn(outcome.retryInMs);

    const earlier = members
      .filter(({ object }) => object && this.#gate.isAdmitted(object))
      .map(({ vm }) => vm);
    const verdicts = clearanceOf(clusterGroup, outcome, new Set(earlier));
    const { mechanism, held } = outcome.plan;
    for (const { vm, object, isRunning } of members) {
      if (!object) continue;
      const verdict = verdicts.get(vm);
      if (verdict) result.verdicts.set(object, verdict);
      if (isRunning) result.running.add(object);
      result.modules.set(
        object,
        mechanism === 'ClusterModule' && held?.vms.includes(vm) ? held.object : undefined,
      );
    }
  }
}
