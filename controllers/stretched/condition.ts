import type { WantedCondition } from '../../pkg/kube/conditions.ts';
import type { Finding } from '../../pkg/placement/stretched/facts.ts';
import { holds } from '../conditions.ts';

export const stretchedCondition = 'StretchedClusterHealthy';

export function textOf({ message, fix }: Finding): string {
  return `${message}: ${fix}`;
}

/** `findings` come worst first. Notes are left to `capv-ts doctor`. */
export function conditionOf(findings: readonly Finding[]): WantedCondition {
  const shown = findings.filter(({ severity }) => severity !== 'note');
  const [worst] = shown;
  if (!worst) return holds(stretchedCondition, 'Healthy');
  return {
    type: stretchedCondition,
    status: worst.severity === 'unknown' ? 'Unknown' : 'False',
    reason: worst.reason,
    message: shown.map((finding) => `* ${textOf(finding)}`).join('\n'),
  };
}
