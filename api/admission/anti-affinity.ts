import type { FieldError } from '../field-error.ts';
import type { AntiAffinitySpec } from '../v1beta2/anti-affinity.ts';
import { errorIf } from './rule.ts';

export function antiAffinityErrors({
  mode,
  mechanism = 'Auto',
  adoptRule,
}: AntiAffinitySpec = {}): FieldError[] {
  const withNone = 'has no effect with mode None: remove it, or set mode to Preferred or Required';
  return [
    ...errorIf(mode === 'None' && mechanism !== 'Auto', 'spec.antiAffinity.mechanism', withNone),
    ...errorIf(mode === 'None' && adoptRule !== undefined, 'spec.antiAffinity.adoptRule', withNone),
    ...errorIf(
      adoptRule !== undefined && mechanism !== 'Auto' && mechanism !== 'DRSRule',
      'spec.antiAffinity.adoptRule',
      `names a DRS rule, which mechanism ${mechanism} does not use: remove it, or set mechanism to DRSRule`,
    ),
  ];
}
