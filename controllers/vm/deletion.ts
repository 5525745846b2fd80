// Starts the removal of a VSphereVM's VM, starts it again when what held it has changed, and reports on it.
import { findCondition, type WantedCondition } from '../../pkg/kube/conditions.ts';
import { NotCached } from '../../pkg/vsphere/inventory/view.ts';
import type { Ref } from '../../pkg/vsphere/soap/schema.ts';
import { conditionTypes, fails, isForUsers } from '../conditions.ts';
import { cachedCandidates, obscuredCandidates } from './locate.ts';
import { type RemovalDependencies, removeVm } from './removal.ts';
import type { Run } from './run.ts';
import { awaiting, blocked, stages, type VmReport, waiting } from './status.ts';

/** The things whose change can end a hold. */
function fingerprint({ view }: Run, ref: Ref): unknown {
  try {
    const { readable, template, powerState, toolsRunning, snapshots } = view.vm(ref);
    return [ref.value, readable, template, powerState, toolsRunning, snapshots];
  } catch (error) {
    if (error instanceof NotCached || isForUsers(error)) return ref.value;
    throw error;
  }
}

/** Its transition time is what keeps the time limit across a restart. */
function softPowerOff({ memo }: Run): WantedCondition[] {
  if (memo.shutdownAt === undefined) return [];
  const why = memo.wasForcedOff
    ? { reason: 'Failed', message: 'The guest did not shut down in time, and was powered off' }
    : { reason: 'InProgress', message: 'The guest has been asked to shut down' };
  return [fails(conditionTypes.softPowerOff, why)];
}

export function deleteVm(dependencies: RemovalDependencies, run: Run): VmReport {
  const { object, memo, connection } = run;
  const asked = findCondition(object.status?.conditions, conditionTypes.softPowerOff);
  if (asked?.reason === 'InProgress') memo.shutdownAt ??= Date.parse(asked.lastTransitionTime);

  const known = { candidates: cachedCandidates(run), obscured: obscuredCandidates(run) };
  const hold = typeof memo.removal === 'object' ? memo.removal : undefined;
  const dueInMs = hold && hold.recheckAt - performance.now();
  if (dueInMs !== undefined && dueInMs <= 0) {
    memo.removal = undefined;
    memo.operations.reset();
  }
  const operation = memo.operations.ensure({
    name: 'remove',
    inputs: JSON.stringify([
      object.metadata.generation,
      known.obscured,
      known.candidates.map((ref) => fingerprint(run, ref)),
    ]),
    connection,
    lane: connection.lanes.others,
    standsMs: Infinity,
    async run() {
      memo.removal = undefined;
      memo.removal = await removeVm(dependencies, run, known);
    },
  });
  const held = hold && (hold.reason === stages.deleting.reason ? waiting(hold) : blocked(hold));
  const report = held
    ? { ...held, requeueAfterMs: Math.max(dueInMs ?? 0, 0) }
    : awaiting(operation, stages.deleting);
  return { ...report, conditions: [...(report.conditions ?? []), ...softPowerOff(run)] };
}
