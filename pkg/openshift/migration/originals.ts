// A unit as Machine API has it: what to save, and what in its state forbids a migration.
import { annotations } from '../../../api/names.ts';
import type { ApiObject } from '../../../api/resource.ts';
import { matchesSelector } from '../../kube/selector.ts';
import {
  isMaster,
  mapiFinalizers,
  type MapiMachine,
  mapiMachines,
  type MapiMachineSet,
  mapiMachineSets,
  type MapiMachineSpec,
} from '../machine-api.ts';
import { claimsOf } from './claims.ts';
import { type Finding, findingsOn } from './finding.ts';
import type { MapiSide, Member } from './journal.ts';
import { othersHooks } from './machine-api-holds.ts';
import { controllerOf, isDeleting, mapiMembers, setIn, type Snapshot } from './snapshot.ts';
import { nameOf } from './step.ts';
import { markOf, type Unit } from './unit.ts';

export interface Survey {
  side: MapiSide;
  blockers: Finding[];
}

/** By providerID in lower case. */
export type Nodes = ReadonlyMap<string, Member['node']>;

const masterMessage =
  "masters stay with Machine API, because OpenShift's etcd operator knows no other Machines: name only workers";

/** What a user would write of it, with its UID, and without a pause of ours. */
export function savedForm<T extends ApiObject & { spec?: object }>(
  unit: Unit,
  { apiVersion, kind, metadata, spec }: T,
): T {
  const { namespace, name, uid, labels } = metadata;
  const kept = Object.entries(metadata.annotations ?? {}).filter(
    ([key, value]) => key !== annotations.paused || value !== markOf(unit),
  );
  const own = kept.length > 0 ? Object.fromEntries(kept) : undefined;
  return { apiVersion, kind, metadata: { namespace, name, uid, labels, annotations: own }, spec } as T;
}

function withoutOurHooks(unit: Unit, machine: MapiMachine): MapiMachine {
  const hooks = Object.entries(othersHooks(unit, machine)).filter(([, list]) => list.length > 0);
  const spec: MapiMachineSpec = { ...machine.spec, lifecycleHooks: Object.fromEntries(hooks) };
  return { ...machine, spec };
}

/** While a Machine has no owner, any set that selects it adopts it, and then deletes as many as it has too many. */
export function overlapBlockers(snapshot: Snapshot, unit: Unit, { members }: MapiSide): Finding[] {
  return snapshot
    .list(mapiMachineSets)
    .filter((set) => set !== setIn(snapshot, mapiMachineSets, unit))
    .flatMap((set) => {
      const { selector = {} } = set.spec;
      const isEmpty =
        Object.keys(selector.matchLabels ?? {}).length + (selector.matchExpressions?.length ?? 0) === 0;
      const caught = members.find(
        ({ machine }) => !isEmpty && matchesSelector(selector, machine.metadata.labels),
      );
      return findingsOn(nameOf(mapiMachineSets, set), [
        caught,
        'SelectorsOverlap',
        `it also selects Machine ${caught?.machine.metadata.name}, would adopt it on the way, and would then delete a Machine: replace one of the sets with one that has labels of its own`,
      ]);
    });
}

function commonBlockers(object: MapiMachine | MapiMachineSet, isHeld: boolean): [unknown, string, string][] {
  const authority = object.status?.authoritativeAPI;
  const isTaken =
    object.spec.authoritativeAPI === 'ClusterAPI' ||
    authority === 'ClusterAPI' ||
    (authority === 'Migrating' && !isHeld);
  const foreign = object.metadata.finalizers?.filter((each) => each !== mapiFinalizers.machine) ?? [];
  return [
    [isDeleting(object), 'BeingDeleted', 'it is being deleted: let that finish'],
    [
      isTaken,
      'NotAuthoritative',
      "OpenShift's own migration has it: set spec.authoritativeAPI to MachineAPI, and wait for the status to follow",
    ],
    [
      foreign.length > 0 && !isDeleting(object),
      'ForeignFinalizer',
      `another controller would act on its deletion: have the finalizer ${foreign.join(', ')} removed`,
    ],
  ];
}

function setBlockers(set: MapiMachineSet, count: number, isHeld: boolean): Finding[] {
  const { replicas = 1, template } = set.spec;
  const owner = controllerOf(set);
  return findingsOn(
    nameOf(mapiMachineSets, set),
    ...commonBlockers(set, isHeld),
    [isMaster(template.metadata ?? {}), 'Master', masterMessage],
    [owner, 'Owned', `${owner?.kind} ${owner?.name} would create it again: take it from that owner`],
    [count !== replicas, 'Scaling', `it has ${count} of ${replicas} Machines: wait until it has scaled`],
  );
}

function machineBlockers(machine: MapiMachine, nodes: Nodes, isHeld: boolean): Finding[] {
  const name = nameOf(mapiMachines, machine);
  if (isMaster(machine.metadata)) return [{ object: name, reason: 'Master', message: masterMessage }];
  const phase = machine.status?.phase ?? 'new';
  const isRunning = phase === 'Running';
  return findingsOn(
    name,
    ...commonBlockers(machine, isHeld),
    [
      !isRunning && !isDeleting(machine),
      'NotRunning',
      `it is ${phase}: wait until it is Running, or delete it`,
    ],
    [
      isRunning && !nodeOf(nodes, machine),
      'NoNode',
      `no Node has its providerID ${machine.spec.providerID}, by which Cluster API would find it: replace the Machine`,
    ],
  );
}

export function nodeOf(
  nodes: Nodes,
  { spec }: { spec: { providerID?: string } },
): Member['node'] | undefined {
  return nodes.get(spec.providerID?.toLowerCase() ?? '');
}

/** `isHeld` once we may have paused it ourselves. Machines without a Node are left out, and block. */
export function surveyOriginals(snapshot: Snapshot, unit: Unit, nodes: Nodes, isHeld: boolean): Survey {
  const set = setIn(snapshot, mapiMachineSets, unit);
  const machines = mapiMembers(snapshot, unit);
  const members = machines.flatMap((live) => {
    const node = nodeOf(nodes, live);
    const machine = savedForm(unit, withoutOurHooks(unit, live));
    return node && !isMaster(live.metadata) ? [{ machine, node, claims: claimsOf(snapshot, live) }] : [];
  });
  const side = { set: set && savedForm(unit, set), members };
  const name = nameOf(unit.kind === 'Machine' ? mapiMachines : mapiMachineSets, { metadata: unit });
  const blockers = [
    ...findingsOn(name, [
      !set && machines.length === 0,
      'NotFound',
      'it no longer exists: run capv-ts migrate rollback',
    ]),
    ...(set ? setBlockers(set, machines.length, isHeld) : []),
    ...machines.flatMap((machine) => machineBlockers(machine, nodes, isHeld)),
    ...overlapBlockers(snapshot, unit, side),
  ];
  return { side, blockers };
}
