// A machine without a VM leaves a zone that is cordoned or no longer fits in two steps. Only its VSphereVM's reconciler
// knows that no clone exists or is running, so that one stops and reports this reason. The machine then deletes it.
import { conditionTypes } from '../../api/names.ts';
import type { Cause } from '../../pkg/common/errors.ts';
import { findCondition } from '../../pkg/kube/conditions.ts';

export const displacedReason = 'ZoneNoLongerFits';

/** Once reported, it stands even if the zone fits again, since the deletion may be on its way. */
export function displacementIn(
  conditions: readonly { type: string; reason?: string; message?: string }[] | undefined,
): Cause | undefined {
  const { reason, message = '' } = findCondition(conditions, conditionTypes.provisioned) ?? {};
  return reason === displacedReason ? { reason, message } : undefined;
}
