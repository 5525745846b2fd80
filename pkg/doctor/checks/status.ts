// Reports each object of the provider that is stuck or has failed, and each Machine that is stuck on the way to or from one.
import type { Cluster, Machine } from '../../../api/external/cluster-api.ts';
import { annotations, conditionTypes } from '../../../api/names.ts';
import { keyOf, type KubeObject } from '../../../api/objects.ts';
import { externalControlPlanes } from '../../../api/v1beta2/external-control-plane.ts';
import type { VSphereMachine } from '../../../api/v1beta2/vsphere-machine.ts';
import { vsphereVMs } from '../../../api/v1beta2/vsphere-vm.ts';
import { clock } from '../../common/clock.ts';
import { findCondition } from '../../kube/conditions.ts';
import { isMissingOrForbidden } from '../../kube/errors.ts';
import { clusterKeyOf, isPaused, ownerKey, siblingKey } from '../../resolve/relations.ts';
import type { Examination } from '../examination/examination.ts';
import { isAnyStopped } from '../examination/managers.ts';
import { listAt, textAt } from '../examination/values.ts';
import { type Check, type CheckOutcome, notExamined } from './check.ts';
import {
  beyondVm,
  type Circumstances,
  heldDeletion,
  progressOf,
  waitFinding,
  type WithConditions,
} from './progress.ts';

type Objects = Pick<Examination, 'caches' | 'relations'>;

function clusterOf({ relations }: Objects, object: KubeObject): Cluster | undefined {
  const named = siblingKey(object, textAt(object, 'spec.clusterName'));
  return relations.cluster(named ?? ownerKey(object, 'Cluster') ?? clusterKeyOf(object));
}

export function idleOf(
  objects: Objects,
  object: KubeObject,
  isManagerStopped: boolean,
): Circumstances['idle'] {
  if (clusterOf(objects, object)?.spec?.paused) return 'clusterPaused';
  if (isPaused(object, undefined)) return 'paused';
  return isManagerStopped ? 'managerStopped' : undefined;
}

function holdersOf(objects: Objects, object: KubeObject): string | undefined {
  const { caches, relations } = objects;
  const stays = (user: KubeObject): boolean =>
    ![user, clusterOf(objects, user)].some((each) => each?.metadata.deletionTimestamp);
  const vms = (): KubeObject[] =>
    caches.vms.list().filter((vm) => stays(vm) && stays(relations.machineOfVm(vm) ?? vm));
  const isNamedBy = (field: string, users: readonly KubeObject[]): boolean =>
    users.some((user) => textAt(user, field) === object.metadata.name && stays(user));
  switch (object.kind) {
    case 'VSphereDeploymentZone':
      return isNamedBy('spec.failureDomain', [...caches.machines.list(), ...vms()])
        ? 'give the machines that are in the zone another one, or delete them'
        : undefined;
    case 'VSphereClusterIdentity':
      return relations.clustersUsingIdentity(object.metadata.name).some(stays) ||
        isNamedBy('spec.identityName', [...caches.zones.list(), ...vms()])
        ? 'give the objects that use the identity another one, or delete them'
        : undefined;
    case 'VSphereCluster':
      return vms().some((vm) => clusterKeyOf(vm) === (ownerKey(object, 'Cluster') ?? ''))
        ? 'delete the Cluster'
        : undefined;
    default:
      return undefined;
  }
}

/** Cluster API drains the Node before it deletes the VSphereMachine, and looks for the Node once that is ready. */
function ofMachine(objects: Objects, machine: Machine, nowMs: number): CheckOutcome[] {
  const { deletionTimestamp, creationTimestamp } = machine.metadata;
  const { name } = machine.spec.infrastructureRef;
  const own = objects.caches.vsphereMachines.get(siblingKey(machine, name) ?? '');
  if (own?.metadata.deletionTimestamp) return [];
  const idle = idleOf(objects, machine, false);
  if (idle) return deletionTimestamp ? [[heldDeletion(machine, idle)]] : [];
  const waiting = (
    reason: string,
    message: string,
    since: string | undefined,
    patience?: { minutes: number; fix: string },
  ): CheckOutcome[] => [[waitFinding(machine, { reason, message }, { since, nowMs }, patience)]];
  if (deletionTimestamp) {
    const said = findCondition(machine.status?.conditions, conditionTypes.deleting)?.message;
    const fix = 'check that Cluster API runs, and clear the Pod, volume or hook that it waits for';
    return waiting('Deleting', said || 'Cluster API has yet to delete the Machine', deletionTimestamp, {
      minutes: 30,
      fix,
    });
  }
  if (!own) {
    const fix = 'create it, or delete the Machine';
    return waiting('ReferenceNotFound', "the Machine's VSphereMachine does not exist", creationTimestamp, {
      minutes: 5,
      fix,
    });
  }
  const provisioned = findCondition(own.status?.conditions, conditionTypes.provisioned);
  return provisioned?.status === 'True' && !machine.status?.nodeRef
    ? waiting(
        'WaitingForNode',
        'the VM was started, and the Machine has no Node yet',
        provisioned.lastTransitionTime,
      )
    : [];
}

function ofPausedCluster(object: Cluster): CheckOutcome {
  const message =
    'the Cluster is paused, so none of its machines is built or deleted, and their status is stale: set spec.paused to false';
  return [{ severity: 'warning', object, reason: 'Paused', field: 'spec.paused', message }];
}

/** A run for one namespace examines only the zones and identities that the namespace uses. */
function sharedObjects({ caches, relations, namespace, zones }: Examination): WithConditions[] {
  if (namespace === undefined) return [...caches.zones.list(), ...caches.identities.list()];
  const inUse = new Set([
    ...zones.map(({ zone }) => zone.metadata.name),
    ...[...caches.machines.list(), ...caches.vms.list()].map(({ spec }) => spec.failureDomain),
  ]);
  const used = caches.zones.list().filter(({ metadata }) => inUse.has(metadata.name));
  const isUsed = ({ metadata: { name } }: KubeObject): boolean =>
    relations.clustersUsingIdentity(name).length > 0 || used.some(({ spec }) => spec.identityName === name);
  return [...used, ...caches.identities.list().filter(isUsed)];
}

/**
 * A condition's time stays when only its reason changes, so an hour's wait for an address would count against the boot.
 * These stages have fixed messages, so the last write of the status stands in for their start. The caches do not keep it.
 */
async function stageStarts({
  caches,
  reader,
  namespace,
}: Examination): Promise<Map<string, string | undefined>> {
  const isInStage = ({ status }: WithConditions): boolean =>
    ['WaitingForClone', 'PoweringOn', 'WaitingForIPAllocation'].includes(
      findCondition(status?.conditions, conditionTypes.provisioned)?.reason ?? '',
    );
  const waiting = new Set(caches.vms.list().filter(isInStage).map(keyOf));
  const { items } = waiting.size > 0 ? await reader.list(vsphereVMs, { namespace }) : { items: [] };
  const lastWriteOf = (vm: KubeObject): string | undefined =>
    listAt(vm, 'metadata.managedFields')
      .filter((entry) => textAt(entry, 'subresource') === 'status')
      .flatMap((entry) => textAt(entry, 'time') ?? [])
      .sort()
      .at(-1);
  return new Map(items.filter((vm) => waiting.has(keyOf(vm))).map((vm) => [keyOf(vm), lastWriteOf(vm)]));
}

async function outcomesOf(examination: Examination): Promise<CheckOutcome[]> {
  const { caches, relations, reader, namespace } = examination;
  const isManagerStopped = isAnyStopped(await examination.managers());
  const starts = await stageStarts(examination);
  const nowMs = clock.epochMs();
  const judge = (object: WithConditions): CheckOutcome =>
    progressOf(object, {
      nowMs,
      idle: idleOf(examination, object, isManagerStopped),
      stageSince: object.kind === 'VSphereVM' ? starts.get(keyOf(object)) : undefined,
      holders: object.metadata.deletionTimestamp && holdersOf(examination, object),
    });
  const judgeMachine = (machine: VSphereMachine): CheckOutcome =>
    relations.vmsOfMachine(keyOf(machine)).map(judge).reduce(beyondVm, judge(machine));
  const ofControlPlanes = await reader.list(externalControlPlanes, { namespace }).then(
    ({ items }) => items.map(judge),
    (error: Error) =>
      isMissingOrForbidden(error)
        ? [[notExamined('warning', undefined, `${error.message}: allow that`)]]
        : Promise.reject(error),
  );
  // These kinds have no conditions to go by.
  const others = [
    ...caches.machineTemplates.list(),
    ...(namespace === undefined ? caches.failureDomains.list() : []),
  ];
  return [
    ...caches.clusters
      .list()
      .filter((cluster) => cluster.spec?.paused && relations.vsphereClusterOf(keyOf(cluster)))
      .map(ofPausedCluster),
    ...caches.vsphereClusters
      .list()
      .filter(({ metadata }) => metadata.annotations?.[annotations.managedBy] === undefined)
      .map(judge),
    ...ofControlPlanes,
    ...[...sharedObjects(examination), ...caches.placements.list(), ...caches.vms.list()].map(judge),
    ...caches.vsphereMachines.list().map(judgeMachine),
    ...caches.machines
      .list()
      .filter(({ spec }) => spec.infrastructureRef.kind === 'VSphereMachine')
      .flatMap((machine) => ofMachine(examination, machine, nowMs)),
    ...others
      .filter(({ metadata }) => metadata.deletionTimestamp)
      .map(({ kind, metadata }) => judge({ kind, metadata })),
  ];
}

export const statusCheck: Check = {
  name: 'status',
  run: (examination) => (examination.isLive ? outcomesOf(examination) : []),
};
