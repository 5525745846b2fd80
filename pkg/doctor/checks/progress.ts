// Tells from an object's conditions and their age whether it is well, on its way, stuck or failed.
import { uniqBy } from 'es-toolkit/array';
import { annotations, conditionTypes, infrastructureGroup } from '../../../api/names.ts';
import type { KubeObject } from '../../../api/objects.ts';
import { type Condition, findCondition } from '../../kube/conditions.ts';
import { type CheckOutcome, type Finding, notExamined, type Severity } from './check.ts';

export interface WithConditions extends KubeObject {
  status?: { conditions?: Condition[] };
}

export interface Circumstances {
  nowMs: number;
  /** Says why nothing keeps the status up to date. */
  idle?: 'managerStopped' | 'clusterPaused' | 'paused';
  /** Says what to do about the objects that hold up a deletion, if they are not on their way out. */
  holders?: string;
  /** When a VM's present stage began, which may be long after its condition became false. */
  stageSince?: string;
}

interface Patience {
  minutes: number;
  fix: string;
  /** The severity once the time is up. */
  overdue?: Severity;
}

const usual: Patience = { minutes: 30, fix: "see the object's events and the manager's log" };
const controlPlane = {
  ...usual,
  fix: 'see what holds up the control plane with "clusterctl describe cluster"',
};

const waits: Record<string, Patience> = {
  WaitingForStaticIPAllocation: {
    minutes: 5,
    fix: 'give each network device DHCP, ipAddrs or addressesFromPools',
  },
  WaitingForIPAddress: {
    minutes: 5,
    fix: 'check that the IP pool exists and has a free address, and that its provider runs',
  },
  WaitingForHost: {
    minutes: 5,
    fix: 'add a host, lower the replicas or the surge, or make the anti-affinity Preferred',
  },
  WaitingForClusterInfrastructureReady: { ...usual, fix: 'put the VSphereCluster right' },
  WaitingForControlPlaneInitialized: controlPlane,
  WaitingForBootstrapData: controlPlane,
  WaitingForIPAllocation: { ...usual, fix: "look at the VM's console, and check DHCP and VMware Tools" },
  // A clone that fails has another reason, so this one is slow or in a long queue.
  WaitingForClone: { ...usual, fix: "look at vCenter's running tasks", overdue: 'warning' },
  WaitingForNode: {
    ...usual,
    fix: "look at the guest's boot log, and at the cloud provider's log in the workload cluster",
  },
  PoweringOn: usual,
  InProgress: usual,
  NotLeader: usual,
  Deleting: usual,
};

/** These keep an object from being ready, but nothing is broken or held up by them. */
const shortfalls = [
  'NoMachinesSelected',
  'NothingRequested',
  'Misplaced',
  'HostShared',
  'NotEnoughHosts',
  'PlacementOverlap',
  'PoweredOff',
  'MachinesRemain',
  'NoZonesSelected',
];

/** The first two are false when all is well, and the last one has a check of its own. */
const leftOut: readonly string[] = [
  conditionTypes.paused,
  conditionTypes.deleting,
  'StretchedClusterHealthy',
];
const summaries: readonly string[] = [
  conditionTypes.provisioned,
  conditionTypes.ready,
  conditionTypes.available,
];

export function isWait(reason: string): boolean {
  return reason.startsWith('WaitingFor') || Object.hasOwn(waits, reason);
}

/** A wait is a note until it has lasted longer than it should. No message has its age, so that alike ones are grouped. */
export function waitFinding(
  object: KubeObject,
  { reason, message }: Pick<Finding, 'reason' | 'message'>,
  { since = '', nowMs }: { since: string | undefined; nowMs: number },
  { minutes, fix, overdue = 'failure' }: Patience = waits[reason] ?? usual,
): Finding {
  if (!(nowMs - Date.parse(since) > minutes * 60_000)) return { severity: 'note', object, reason, message };
  const late = `${message.replace(/\.$/, '')}. It has waited for more than ${minutes} minutes: ${fix}`;
  return { severity: overdue, object, reason, message: late };
}

/** Conditions that were written before the object's last edit, or its deletion, are left out, as is one that a pause writes. */
function currentConditions({ metadata, status }: WithConditions): Condition[] {
  return (status?.conditions ?? []).filter(
    ({ type, reason, observedGeneration = metadata.generation }) =>
      observedGeneration === metadata.generation && !leftOut.includes(type) && reason !== 'NotCompared',
  );
}

/** Gives one for each reason. What is unknown follows from what is false, and Ready only repeats the message of another. */
function unmetAmong(conditions: readonly Condition[]): Condition[] {
  const repeats = ({ type, reason }: Condition): boolean =>
    type === conditionTypes.ready && reason === 'NotReady';
  const ranks = [
    conditions.filter((each) => each.status === 'False' && !repeats(each)),
    conditions.filter((each) => each.status === 'Unknown' && each.message),
    conditions.filter((each) => each.status !== 'True' && summaries.includes(each.type)),
  ];
  return uniqBy(ranks.find((rank) => rank.length > 0) ?? [], ({ reason }) => reason).map((each) => ({
    ...each,
    message: each.message || `${each.type} is ${each.status}: ${usual.fix}`,
  }));
}

const whyIdle = {
  managerStopped: 'no manager runs: start it',
  clusterPaused: 'its Cluster is paused: set spec.paused of the Cluster to false',
  paused: `it is paused: remove the annotation ${annotations.paused}`,
};

export function heldDeletion(object: KubeObject, idle: keyof typeof whyIdle): Finding {
  const message = `the deletion cannot go on, because ${whyIdle[idle]}`;
  return { severity: 'failure', object, reason: 'Deleting', message };
}

function ofDeletion(object: WithConditions, { nowMs, idle, holders }: Circumstances): Finding {
  const { finalizers = [], deletionTimestamp: since } = object.metadata;
  if (!finalizers.some((finalizer) => finalizer.includes(infrastructureGroup))) {
    const cause = {
      reason: 'Deleting',
      message: `the deletion waits for the finalizers ${finalizers.join(', ')}`,
    };
    return waitFinding(
      object,
      cause,
      { since, nowMs },
      { ...usual, fix: 'start the controllers that own them' },
    );
  }
  if (idle) return heldDeletion(object, idle);
  const [cause] = unmetAmong(currentConditions(object).filter(({ type }) => summaries.includes(type)));
  const { reason = 'Deleting', message = 'the deletion has begun' } = cause ?? {};
  if (!isWait(reason))
    return { severity: 'failure', object, reason, message: `the deletion is held: ${message}` };
  if (holders)
    return {
      severity: 'failure',
      object,
      reason: 'Deleting',
      message: `${message}. That will not end by itself: ${holders}`,
    };
  return waitFinding(object, { reason: 'Deleting', message }, { since, nowMs });
}

function withoutConditions(object: WithConditions, nowMs: number): Finding {
  if (object.status?.conditions?.some(({ type }) => !leftOut.includes(type)))
    return notExamined('note', object, 'the status is older than the last edit: run this again in a moment');
  const fix =
    "check that Cluster API runs and has made the object's owner, and that the manager's --namespace and --watch-filter take it in";
  const cause = { reason: 'NotReconciled', message: 'the manager has not reported on this object' };
  return waitFinding(object, cause, { since: object.metadata.creationTimestamp, nowMs }, { minutes: 5, fix });
}

export function progressOf(object: WithConditions, circumstances: Circumstances): CheckOutcome {
  const { nowMs, idle, stageSince } = circumstances;
  if (object.metadata.deletionTimestamp) return [ofDeletion(object, circumstances)];
  if (idle === 'paused') {
    const message = `the object is paused, so nothing is done for it and its status is stale: remove the annotation ${annotations.paused}`;
    return [{ severity: 'warning', object, reason: 'Paused', message }];
  }
  if (idle) return 'skipped';
  const conditions = currentConditions(object);
  if (conditions.length === 0) return [withoutConditions(object, nowMs)];
  const isUp = conditions.every(({ type, status }) => !summaries.includes(type) || status === 'True');
  // This one says what holds a machine up. The others, such as those of its tags, are beside the point.
  const provisioned = findCondition(conditions, conditionTypes.provisioned);
  return unmetAmong(conditions).map(({ type, status, reason, message, lastTransitionTime: since }) => {
    if (isWait(reason))
      return waitFinding(object, { reason, message }, { since: stageSince ?? since, nowMs });
    if (type === conditionTypes.unchanged) {
      const drift = `the VM was changed in vCenter (${message}): undo that, or replace the Machine`;
      return { severity: 'warning', object, reason, message: drift };
    }
    if (isUp && status === 'Unknown') return { severity: 'note', object, reason, message };
    const isBeside = isUp || (provisioned && provisioned.reason !== reason && !summaries.includes(type));
    const isMinor = shortfalls.includes(reason) || (isBeside && type !== conditionTypes.vCenter);
    return { severity: isMinor ? 'warning' : 'failure', object, reason, message };
  });
}

/** A VSphereMachine repeats its VSphereVM's conditions, whose age is the better measure. */
export function beyondVm(ofMachine: CheckOutcome, ofVm: CheckOutcome): CheckOutcome {
  if (ofMachine === 'skipped' || ofVm === 'skipped' || ofVm.length === 0) return ofMachine;
  return ofMachine.filter(({ reason }) => !isWait(reason) && !ofVm.some((each) => each.reason === reason));
}
