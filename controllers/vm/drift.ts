// Reports a VM as it is, and how that differs from what it was made to be. It reads only the cache, and repairs nothing.
import { conditionTypes } from '../../api/names.ts';
import { findCondition, type WantedCondition } from '../../pkg/kube/conditions.ts';
import { movesOf } from '../../pkg/resolve/vm/moves.ts';
import { type Difference, differencesOf, driftKinds, expectedOf, graceMsOf } from '../../pkg/vm/drift.ts';
import type { Vm } from '../../pkg/vsphere/inventory/vm.ts';
import { fails, holds, type OwnCondition } from '../runtime/conditions.ts';
import { combined, type Reconciled } from '../runtime/lifecycle.ts';
import type { Run } from './run.ts';
import type { VmReport } from './status.ts';

function conditionOf(differences: readonly Difference[]): OwnCondition {
  const sorted = driftKinds.flatMap((kind) => differences.filter((each) => each.kind === kind));
  const [gravest] = sorted;
  if (!gravest) return holds(conditionTypes.unchanged, 'NoDrift');
  const message = sorted
    .map(({ subject, expected, actual }) => `${subject}: expected ${expected}, found ${actual}`)
    .join('; ');
  return fails(conditionTypes.unchanged, { reason: gravest.kind, message });
}

/** This begins with the write that makes the VM ready, so that a new machine costs no write more. */
export function withDrift({ object, view }: Run, vm: Vm, report: VmReport): VmReport {
  if (!vm.readable || !(object.status?.ready || report.status?.ready)) return report;
  const expected = expectedOf(object, vm);
  const moves = movesOf(view.asCached, object.spec.datacenter, expected, vm);
  const virtualMachine = {
    name: vm.name,
    template: expected.template,
    numCPUs: vm.hardware?.cpus,
    memoryMiB: vm.hardware?.memoryMiB,
    biosUUID: vm.biosUuid,
  };
  const conditions = [conditionOf([...differencesOf(expected, vm), ...moves])];
  const graces = vm.snapshots.map((each) => ({ requeueAfterMs: graceMsOf(each) }));
  return combined(report, { conditions, status: { virtualMachine } }, ...graces);
}

/** Takes back the verdict on a VM that is out of sight, if the object has one. */
export function unseen({ status }: Reconciled): WantedCondition[] {
  if (!findCondition(status?.conditions, conditionTypes.unchanged)) return [];
  const unknown: OwnCondition = { type: conditionTypes.unchanged, status: 'Unknown', reason: 'NotCompared' };
  return [unknown];
}

/** A report that has news of the VM, but no verdict on drift, must not leave the last verdict standing. */
export function withoutStaleDrift(object: Reconciled, report: VmReport): VmReport {
  const { conditions = [] } = report;
  const isStale =
    findCondition(conditions, conditionTypes.provisioned) &&
    !findCondition(conditions, conditionTypes.unchanged);
  return isStale ? { ...report, conditions: [...conditions, ...unseen(object)] } : report;
}
