import { annotations } from '../../api/names.ts';
import { identify, wasDeployedFor } from '../../pkg/vm/ownership.ts';
import { inaccessible } from '../../pkg/vm/removal-step.ts';
import type { Vm } from '../../pkg/vsphere/vm.ts';
import { clone, type CloningDependencies } from './cloning.ts';
import { finishDeploy } from './deploying.ts';
import { cachedCandidates, obscuredCandidates, search } from './locate.ts';
import { type Operation, remainingMs } from './operations.ts';
import type { Run } from './run.ts';
import { keepRunning } from './running.ts';
import { awaiting, blocked, stages, type VmReport } from './status.ts';

/** A VM that comes back to a watched datacenter is seen at once; this is for the others. */
const searchAgainMs = 10 * 60_000;

function ensureSearch(run: Run, standsMs: number): Operation {
  const { memo, connection } = run;
  return memo.operations.ensure({
    name: 'search',
    inputs: '',
    connection,
    standsMs,
    run: () => search(run),
  });
}

/** Never clones again: the node, its addresses and its providerID belong to the VM that is missing. */
function reportMissing(run: Run): VmReport {
  const { object, claim } = run;
  if (obscuredCandidates(run).length > 0) return blocked(inaccessible(object.metadata.name));
  const operation = ensureSearch(run, searchAgainMs);
  if (operation.failure) return awaiting(operation, stages.restarting);
  if (operation.phase !== 'succeeded') return {};
  const instance = claim.instanceUuid ? ` and instance UUID ${claim.instanceUuid}` : '';
  const message = `vCenter shows no VM with BIOS UUID ${claim.biosUuid}${instance}: register it again, or delete the Machine to have it replaced`;
  return { ...blocked({ reason: 'NotFoundByBIOSUUID', message }), requeueAfterMs: remainingMs(operation) };
}

async function recordUuids({ writer }: CloningDependencies, { object, claim }: Run, vm: Vm): Promise<void> {
  if (claim.biosUuid && claim.instanceUuid) return;
  await writer.set(object, {
    metadata: claim.instanceUuid ? {} : { annotations: { [annotations.instanceUuid]: vm.instanceUuid } },
    spec: claim.biosUuid ? {} : { biosUUID: vm.biosUuid },
  });
}

export async function provision(dependencies: CloningDependencies, run: Run): Promise<VmReport> {
  const { claim, memo, view } = run;
  // A clone that is still running can already show a half-made VM, so the cache is not asked until it has ended.
  if (memo.mayHaveCloned && !claim.biosUuid && memo.sightings.length === 0) {
    const operation = ensureSearch(run, 0);
    // The status may say why the clone failed, which is worth more than that a search is on.
    return operation.failure || !memo.lastConditions
      ? awaiting(operation, stages.cloning)
      : { conditions: memo.lastConditions };
  }
  const ownership = identify(
    claim,
    cachedCandidates(run).map((ref) => view.vm(ref)),
  );
  switch (ownership.kind) {
    case 'owned':
      if (wasDeployedFor(claim, ownership.vm) && ownership.vm.instanceUuid !== claim.instanceUuid)
        return finishDeploy(dependencies, run, ownership.vm);
      await recordUuids(dependencies, run, ownership.vm);
      memo.saw([]);
      return keepRunning(dependencies.ipClaims, run, ownership.vm);
    case 'foreign':
    case 'ambiguous':
      memo.operations.cancel();
      return blocked({ reason: 'OwnershipConflict', message: ownership.message });
    case 'absent':
      if (claim.biosUuid) return reportMissing(run);
      // The clone has ended, but its VM does not show the UUID yet.
      if (memo.sightings.length > 0) return { requeueAfterMs: 1000 };
      return clone(dependencies, run);
  }
}
