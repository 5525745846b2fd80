// The states of a VSphereVM that is not being deleted, each with its step. deletion.ts has those of one that is.
import { conditionTypes } from '../../api/names.ts';
import { identify, type Ownership, wasDeployedFor } from '../../pkg/vm/ownership.ts';
import type { Vm } from '../../pkg/vsphere/inventory/vm.ts';
import { combined } from '../runtime/lifecycle.ts';
import { remainingMs } from '../runtime/operations.ts';
import { clone, type CloningDependencies } from './cloning.ts';
import { finishDeploy } from './deploying.ts';
import { withDrift } from './drift.ts';
import { holdOf } from './holds.ts';
import { cachedCandidates, fingerprintOf, search, searchAgainMs } from './locate.ts';
import { type RecordDependencies, recordIdentity, recordRelocation, withProof } from './record.ts';
import type { Run } from './run.ts';
import { keepRunning } from './running.ts';
import { awaiting, blocked, lacking, provisioned, stages, type VmReport } from './status.ts';

type Refusal = Exclude<Ownership, { kind: 'owned' | 'absent' }>;

type State =
  /** A clone may be running, and can already show a half-made VM, so the cache is not asked. */
  | { kind: 'MayBeCloning' }
  | { kind: 'NotCloned' }
  /** The clone has ended, but its VM does not show the UUID yet. */
  | { kind: 'Appearing' }
  /** A deploy has made the VM, which has neither our UUID nor our marks yet. */
  | { kind: 'Deployed'; vm: Vm }
  | { kind: 'Owned'; vm: Vm }
  /** The VM that the object names is not provably its own. */
  | { kind: 'Refused'; ownership: Refusal }
  /** The object has had a VM, which the cache does not show. */
  | { kind: 'Missing' };

/**
 * What a status no longer says once vCenter has no such VM. The addresses stay: a VM that was unregistered, restored or
 * migrated to another vCenter may still run, and its kubelet's certificates are approved by them.
 */
const withoutVm = { virtualMachine: undefined, host: undefined };

/** This reads only caches. */
function stateOf(run: Run): State {
  const { claim, memo, view } = run;
  const hasRecentRef = memo.clone.recentRefs.length > 0;
  if (memo.clone.isUnsettled && !claim.biosUuid && !hasRecentRef) return { kind: 'MayBeCloning' };
  for (const ref of memo.clone.recentRefs) view.readNewVm(ref);
  const ownership = identify(
    claim,
    cachedCandidates(run).map((ref) => view.vm(ref)),
  );
  if (ownership.kind === 'absent') {
    if (hasRecentRef && !claim.biosUuid) return { kind: 'Appearing' };
    return { kind: claim.biosUuid || memo.clone.vmId ? 'Missing' : 'NotCloned' };
  }
  if (ownership.kind !== 'owned') return { kind: 'Refused', ownership };
  const { vm } = ownership;
  // Found by BIOS UUID alone, this may be a replica of a VM that the cache cannot show.
  if (!claim.instanceUuid && claim.vmId && vm.ref.value !== claim.vmId && !hasRecentRef)
    return { kind: 'Missing' };
  return {
    kind: wasDeployedFor(claim, vm) && vm.instanceUuid !== claim.instanceUuid ? 'Deployed' : 'Owned',
    vm,
  };
}

function settleClone(run: Run): VmReport {
  const { memo, connection } = run;
  const job = { name: 'search', inputs: '', connection, standsMs: 0, run: () => search(run) };
  const operation = memo.operations.ensure(job);
  // The last status stays, since it may say why the clone failed, which matters more than that a search is running.
  return operation.failure || !memo.lastConditions
    ? awaiting(operation, stages.cloning)
    : { conditions: memo.lastConditions };
}

/** A missing VM is never cloned again: the node, its addresses and its providerID belong to it. */
function reportMissing(dependencies: RecordDependencies, run: Run): VmReport {
  const { claim, memo, connection, view } = run;
  const operation = memo.operations.ensure({
    name: 'find',
    inputs: fingerprintOf(view, memo.clone.completing(claim)),
    connection,
    standsMs: searchAgainMs,
    async run() {
      const presence = await search(await withProof(dependencies.client, run));
      if (presence.kind !== 'owned') await recordRelocation(dependencies, run);
      return presence;
    },
  });
  if (operation.failure) return awaiting(operation, stages.restarting);
  const presence = operation.result;
  const requeueAfterMs = remainingMs(operation);
  // A VM that the search has found is about to show in the cache.
  if (!presence || presence.kind === 'owned') return { requeueAfterMs };
  const isGone = presence.kind === 'gone' || presence.kind === 'restored';
  return { ...blocked(holdOf(run, presence)), status: isGone ? withoutVm : undefined, requeueAfterMs };
}

/** A node that an earlier manager had in service stays Ready while it runs, so that an upgrade replaces no machine. */
function refuse(run: Run, ownership: Refusal): VmReport {
  const why = holdOf(run, ownership);
  const isInService =
    run.object.status?.ready && ownership.kind === 'unproven' && ownership.vm.powerState === 'poweredOn';
  return isInService ? combined(provisioned([]), lacking(conditionTypes.ownership, why)) : blocked(why);
}

export async function provision(
  dependencies: CloningDependencies & RecordDependencies,
  stated: Run,
): Promise<VmReport> {
  const first = stateOf(stated);
  const run = first.kind === 'Refused' ? await withProof(dependencies.client, stated) : stated;
  const state = run === stated ? first : stateOf(run);
  switch (state.kind) {
    case 'MayBeCloning':
      return settleClone(run);
    case 'NotCloned':
      return clone(dependencies, run);
    case 'Appearing':
      return { requeueAfterMs: 1000 };
    case 'Deployed':
      return finishDeploy(dependencies, run, state.vm);
    case 'Owned': {
      await recordIdentity(dependencies, run, state.vm);
      const report = withDrift(run, state.vm, await keepRunning(dependencies, run, state.vm));
      return { ...report, without: [...(report.without ?? []), conditionTypes.ownership] };
    }
    case 'Refused':
      return refuse(run, state.ownership);
    case 'Missing':
      return reportMissing(dependencies, run);
  }
}
