/** A key with dots or brackets of its own, as an annotation has, goes in brackets. */
export function fieldBelow(parent: string, step: string | number): string {
  if (typeof step === 'number' || /[.[\]]/.test(step)) return `${parent}[${step}]`;
  return parent ? `${parent}.${step}` : step;
}

export function stepsOf(field: string): string[] {
  return Array.from(field.matchAll(/\[([^\]]*)\]|[^.[\]]+/g), ([step, bracketed]) => bracketed ?? step);
}

export function valueAt(root: unknown, field: string): unknown {
  return stepsOf(field).reduce((value, step) => (value as Record<string, unknown> | undefined)?.[step], root);
}
