// Tags are attached beside the rest, so that a missing one does not keep a node from joining.
import { findCondition } from '../../pkg/kube/conditions.ts';
import { marks } from '../../pkg/vm/marks.ts';
import { NotCached } from '../../pkg/vsphere/inventory/view.ts';
import type { Vm } from '../../pkg/vsphere/vm.ts';
import { conditionTypes, holds, isForUsers, type Why } from '../conditions.ts';
import type { Run } from './run.ts';
import { lacking, type VmReport } from './status.ts';

function lookUp({ object, connection, view }: Run): { ids: string[]; missing?: Why } {
  const { tagIDs = [], tags = [] } = object.spec;
  const ids = new Set(tagIDs);
  let missing: Why | undefined;
  for (const [index, name] of tags.entries()) {
    try {
      ids.add(connection.tags.require(view, name, `spec.tags[${index}]`).id);
    } catch (error) {
      if (!isForUsers(error)) throw error;
      missing ??= error;
    }
  }
  return { ids: [...ids], missing };
}

function attach(run: Run, vm: Vm): VmReport {
  const { object, memo, connection } = run;
  const { ids, missing } = lookUp(run);
  if (ids.length > 0) {
    const operation = memo.tagging.ensure({
      name: 'tag',
      inputs: JSON.stringify(ids),
      connection,
      lane: connection.lanes.others,
      standsMs: Infinity,
      run: () => connection.tags.attach(vm.ref, ids),
    });
    if (operation.failure) {
      const { reason, message } = operation.failure;
      const { tagIDs } = object.spec;
      const hint = tagIDs?.length ? `. Check that these spec.tagIDs exist: ${tagIDs.join(', ')}` : '';
      return lacking(conditionTypes.tags, { reason, message: message + hint }, operation);
    }
    if (operation.phase !== 'succeeded') return {};
  }
  return missing
    ? lacking(conditionTypes.tags, missing)
    : { conditions: [holds(conditionTypes.tags, 'Attached')] };
}

/** Once, and only on a VM that we made: a tag that someone takes off stays off. */
export function tag(run: Run, vm: Vm): VmReport {
  const { spec, status } = run.object;
  const isAttached = findCondition(status?.conditions, conditionTypes.tags)?.status === 'True';
  if (isAttached || !vm.settings[marks.owner] || !(spec.tagIDs?.length || spec.tags?.length)) return {};
  try {
    return attach(run, vm);
  } catch (error) {
    if (error instanceof NotCached) return {};
    throw error;
  }
}
