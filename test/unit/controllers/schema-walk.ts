import { z } from 'zod';

function leavesOf(schema: any, path: string): string[] {
  if (schema.items) return leavesOf(schema.items, `${path}.0`);
  if (!schema.properties) return [path.slice(1)];
  return Object.entries(schema.properties).flatMap(([name, child]) => leavesOf(child, `${path}.${name}`));
}

/** Dotted paths, with 0 for an item of a list. */
export function fieldsOf(schema: z.ZodType): string[] {
  return leavesOf(z.toJSONSchema(schema, { unrepresentable: 'any' }), '');
}

export function withField<T>(original: T, path: string, value: unknown): T {
  const copy = structuredClone(original);
  const steps = path.split('.');
  let parent: any = copy;
  for (const [index, step] of steps.slice(0, -1).entries())
    parent = parent[step] ??= steps[index + 1] === '0' ? [] : {};
  parent[steps.at(-1)!] = value;
  return copy;
}
