// Carries out the plan of one cluster group in vCenter, one operation at a time.
import type { Cause } from '../../pkg/common/errors.ts';
import type { Logger } from '../../pkg/common/log.ts';
import type { EventDetails } from '../../pkg/kube/runtime/events.ts';
import type { Entry, Owner } from '../../pkg/resolve/anti-affinity-records.ts';
import { type ClusterGroup, type Policy, usableHosts } from '../../pkg/rules/cluster-group.ts';
import type { Mechanisms } from '../../pkg/rules/mechanism.ts';
import { mechanismsOf } from '../../pkg/rules/mechanisms/all.ts';
import { type GroupPlan, planGroup } from '../../pkg/rules/plan.ts';
import { VSphereError } from '../../pkg/vsphere/errors.ts';
import { isRestError } from '../../pkg/vsphere/transport/rest.ts';
import { type Operation, Operations, remainingMs } from '../runtime/operations.ts';
import type { RoutedVCenter } from './connections.ts';
import { type OwnedVms, proveRecord } from './proof.ts';
import type { RecordWriter } from './record-writer.ts';

export interface GroupRecords {
  owner: Owner;
  vcenter: RoutedVCenter;
  entries: readonly Entry[];
}

export interface Progress {
  /** Nothing is under way, and nothing but a failure is left to put right. */
  isSettled: boolean;
  failure?: Cause;
  retryInMs?: number;
}

export interface WorkerOptions {
  records: RecordWriter;
  log: Logger;
  wake: () => void;
  tell: (owner: Owner, event: EventDetails) => void;
}

/** This is long enough for the watch to show an edit, and short enough that an edit undone unseen is soon made again. */
const standsMs = 1000;

function relaxation(
  clusterGroup: ClusterGroup,
  { held, wanted, mechanism }: GroupPlan<Entry>,
): EventDetails | undefined {
  const letGo = clusterGroup.members.filter(
    (member) => held?.vms.includes(member.vm) && !wanted.includes(member),
  );
  if (mechanism !== 'DRSRule' || clusterGroup.members.length < 2 || letGo.length === 0) return undefined;
  const names = letGo.map(({ name }) => name).join(', ');
  const [hosts, machines] = [usableHosts(clusterGroup).length, clusterGroup.members.length];
  const lack = hosts < machines ? `${hosts} usable hosts for ${machines} machines` : 'no host left that fits';
  const cause = letGo.every(({ isStuck }) => isStuck)
    ? 'the power-on failed'
    : `${clusterGroup.cluster.name} has ${lack}`;
  const message = `DRS rule ${held?.object} gave way, and no longer holds ${names}: ${cause}`;
  return { type: 'Warning', reason: 'AntiAffinityRelaxed', message };
}

export class GroupWorker {
  readonly #with: WorkerOptions;
  readonly #operations: Operations;
  /** The mechanisms that vCenter refused although nothing seemed to speak against them. Auto tries them again when the machines change. */
  #refused: Policy['barred'] = {};
  #memberIds = '';

  constructor(options: WorkerOptions) {
    this.#with = options;
    this.#operations = new Operations(options.wake, options.log);
  }

  get isBusy(): boolean {
    return this.#operations.isRunning;
  }

  /** If a cache throws, nothing has been started. */
  keep(
    task: GroupRecords,
    clusterGroup: ClusterGroup,
    newEntry: (plan: GroupPlan<Entry>) => Entry,
  ): Progress & { plan: GroupPlan<Entry> } {
    const memberIds = clusterGroup.members.map(({ vm }) => vm).join();
    if (memberIds !== this.#memberIds) this.#refused = {};
    this.#memberIds = memberIds;
    const { policy } = clusterGroup;
    const barred = policy.mechanism === 'Auto' ? { ...this.#refused, ...policy.barred } : policy.barred;
    const mechanisms = mechanismsOf(task.vcenter.connection, task.vcenter.view);
    const plan = planGroup({ ...clusterGroup, policy: { ...policy, barred } }, mechanisms, task.entries);
    const relaxed = relaxation(clusterGroup, plan);
    if (plan.current && !plan.isInStep) mechanisms[plan.mechanism].actuator?.refreshSoon?.(plan.current);

    const holding = plan.isInStep
      ? undefined
      : this.#operations.ensure({
          name: 'anti-affinity',
          inputs: JSON.stringify([plan.mechanism, plan.wanted.map(({ vm }) => vm).sort(), policy]),
          connection: task.vcenter.connection,
          standsMs,
          run: async () => {
            await this.#hold(task.owner, clusterGroup, mechanisms, plan, plan.current ?? newEntry(plan));
            if (relaxed) this.#with.tell(task.owner, relaxed);
          },
        });
    // The old mechanism goes once the new one stands, or has failed: it may be the old one that is in the way.
    const stale = !holding || holding.phase === 'failed' ? plan.stale : [];
    const releases = this.#releases(task, stale, holding ? undefined : relaxed);
    return { plan, ...this.#progress([...(holding ? [holding] : []), ...releases]) };
  }

  /** Seals a record that vCenter bears out, or drops it. */
  prove({ owner, vcenter }: Omit<GroupRecords, 'entries'>, entry: Entry, evidence: OwnedVms): Progress {
    const { records, tell } = this.#with;
    const operation = this.#operations.ensure({
      name: `proof of ${entry.annotation}`,
      inputs: JSON.stringify([entry, evidence]),
      connection: vcenter.connection,
      standsMs,
      run: async () => {
        const found = await mechanismsOf(vcenter.connection, vcenter.view)[entry.mechanism].actuator?.inspect(
          entry,
        );
        const { entry: proven, event } = proveRecord(entry, found, evidence);
        await records.confirm(owner);
        await records.replace(owner, entry, proven);
        if (event) tell(owner, event);
      },
    });
    return this.#progress([operation]);
  }

  clear(task: GroupRecords): Progress {
    return this.#progress(this.#releases(task, task.entries));
  }

  async #hold(
    owner: Owner,
    clusterGroup: ClusterGroup,
    mechanisms: Mechanisms,
    plan: GroupPlan<Entry>,
    first: Entry,
  ): Promise<void> {
    const { records, log, tell } = this.#with;
    const { mechanism, wanted } = plan;
    let entry = first;
    await records.confirm(owner);
    if (!plan.current) await records.replace(owner, undefined, entry);
    const vms = wanted.map(({ vm }) => vm);
    try {
      await mechanisms[mechanism].actuator?.hold(clusterGroup, vms, entry, async (ids, adopted) => {
        await records.replace(owner, entry, { ...entry, ...ids });
        entry = { ...entry, ...ids };
        if (adopted === undefined) return;
        const message = `DRSRule ${JSON.stringify(adopted)} was named in spec.antiAffinity.adoptRule, and is kept from now on`;
        tell(owner, { type: 'Normal', reason: 'AntiAffinityAdopted', message });
      });
    } catch (error) {
      const isDenied = error instanceof VSphereError && error.reason === 'PermissionDenied';
      if (isDenied || isRestError(error, 'unable_to_allocate_resource'))
        this.#refused[mechanism] = `vCenter refused it (${error.message})`;
      throw error;
    }
    log.info('keeping VMs apart', { mechanism, group: entry.group, vms });
    const message = `${mechanism} in ${clusterGroup.cluster.name} now holds ${wanted.map(({ name }) => name).join(', ')}`;
    tell(owner, { type: 'Normal', reason: 'AntiAffinityUpdated', message });
  }

  #releases({ owner, vcenter }: GroupRecords, entries: readonly Entry[], event?: EventDetails): Operation[] {
    const { records, log, tell } = this.#with;
    return entries.map((entry) =>
      this.#operations.ensure({
        name: `removal of ${entry.name}`,
        inputs: '',
        connection: vcenter.connection,
        standsMs,
        run: async () => {
          await records.confirm(owner);
          await mechanismsOf(vcenter.connection, vcenter.view)[entry.mechanism].actuator?.release(entry);
          await records.replace(owner, entry, undefined);
          // A successful deletion shows that the account has its rights back.
          if (entry.id) this.#refused[entry.mechanism] = undefined;
          log.info('no longer keeping VMs apart', { mechanism: entry.mechanism, name: entry.name });
          if (event) tell(owner, event);
        },
      }),
    );
  }

  #progress(operations: readonly Operation[]): Progress {
    if (operations.length === 0) this.#operations.reset();
    const delays = operations.flatMap((operation) => remainingMs(operation) ?? []);
    return {
      isSettled: !this.isBusy && operations.every(({ phase }) => phase === 'failed'),
      failure: operations.find(({ failure }) => failure)?.failure,
      retryInMs: delays.length > 0 ? Math.min(...delays) : undefined,
    };
  }
}
