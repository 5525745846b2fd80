import type { Cause } from '../../pkg/common/errors.ts';
import { findingText, type StretchedFinding } from '../../pkg/placement/stretched/facts.ts';
import { holds, type OwnCondition } from '../runtime/conditions.ts';

export const stretchedCondition = 'StretchedClusterHealthy';

/** `findings` come worst first. Notes are left to `capv-ts doctor`. `unread` is why some VMs could not be looked at. */
export function conditionOf(findings: readonly StretchedFinding[], unread?: Cause): OwnCondition {
  const shown = findings.filter(({ severity }) => severity !== 'note');
  const [worst] = shown;
  if (!worst && unread)
    return { type: stretchedCondition, status: 'Unknown', reason: unread.reason, message: unread.message };
  if (!worst) return holds(stretchedCondition, 'Healthy');
  return {
    type: stretchedCondition,
    status: worst.severity === 'unknown' ? 'Unknown' : 'False',
    reason: worst.reason,
    message: shown.map((finding) => `* ${findingText(finding)}`).join('\n'),
  };
}
