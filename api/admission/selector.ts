import type { FieldError } from '../field-error.ts';
import type { LabelSelector } from '../v1beta2/fields.ts';
import { errorIf } from './rule.ts';

export function checkSelector(selector: LabelSelector | undefined, path: string): FieldError[] {
  return (selector?.matchExpressions ?? []).flatMap(({ operator, values = [] }, index) => {
    const field = `${path}.matchExpressions[${index}]`;
    if (operator === 'In' || operator === 'NotIn')
      return errorIf(values.length === 0, `${field}.values`, `${operator} needs values: give at least one`);
    if (operator === 'Exists' || operator === 'DoesNotExist')
      return errorIf(values.length > 0, `${field}.values`, `${operator} takes no values: remove them`);
    const message = `"${operator}" is not an operator: use In, NotIn, Exists or DoesNotExist`;
    return [{ field: `${field}.operator`, message }];
  });
}
