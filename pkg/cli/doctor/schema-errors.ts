// What the API server would say to an object, from the schema that its CRD is made of.
import { z } from 'zod';
import { fieldsOf, isFields, unwrapped } from '../../../api/conversion/fit.ts';
import type { FieldError } from '../../../api/field-error.ts';
import { errorIf } from '../../../api/admission/rule.ts';
import { nearest } from '../../vsphere/inventory/near-matches.ts';
import { fieldBelow } from '../manifest.ts';

/** The API server drops them. */
export function withoutNulls<T>(value: T): T {
  if (Array.isArray(value)) return value.map(withoutNulls) as T;
  if (!isFields(value)) return value;
  return Object.fromEntries(
    Object.entries(value).flatMap(([key, inner]) => (inner === null ? [] : [[key, withoutNulls(inner)]])),
  ) as T;
}

function unknownField(schema: z.ZodObject, name: string, field: string): FieldError {
  const [closest] = nearest(name, Object.keys(schema.shape), (known) => known);
  return {
    field,
    message: `is not a field in this apiVersion: remove it${closest ? `, or write ${closest} if that is meant` : ''}`,
  };
}

/** Unknown fields, and the rules that zod only carries for the CRD. */
function structureErrors(given: z.core.$ZodType, value: unknown, field: string): FieldError[] {
  const schema = unwrapped(given);
  const rules = z.globalRegistry.get(schema) ?? {};
  if (schema instanceof z.ZodObject && isFields(value)) {
    const members = Object.entries(value);
    return [
      ...errorIf(
        members.length === 0 && Boolean(rules['minProperties']),
        field,
        'is empty: fill it in, or remove it',
      ),
      ...members.flatMap(([name, member]) =>
        Object.hasOwn(schema.shape, name)
          ? structureErrors(schema.shape[name], member, fieldBelow(field, name))
          : unknownField(schema, name, fieldBelow(field, name)),
      ),
    ];
  }
  if (!(schema instanceof z.ZodArray) || !Array.isArray(value)) return [];
  const [key] = (rules['x-kubernetes-list-map-keys'] ?? []) as string[];
  const keys = key ? value.map((item) => fieldsOf(item)[key]) : [];
  return value.flatMap((item, index) => [
    ...errorIf(
      keys[index] !== undefined && keys.indexOf(keys[index]) < index,
      fieldBelow(field, index),
      `has the ${key} of an earlier entry: give it another`,
    ),
    ...structureErrors(schema.element, item, fieldBelow(field, index)),
  ]);
}

const typeNames: Record<string, string> = {
  string: 'text: put it in quotes',
  number: 'a whole number: write it without quotes or a unit',
  int: 'a whole number: round it',
  boolean: 'true or false: write one of them, without quotes',
  array: 'a list: start each entry with "- "',
  object: 'a map: give it fields, indented below it',
  record: 'a map: give it keys, indented below it',
};

function messageOf(issue: z.core.$ZodRawIssue): string | undefined {
  if (issue.input === undefined) return 'is missing: add it';
  if (issue.input === '') return 'is empty: fill it in, or remove it';
  if (issue.code === 'invalid_type') return `must be ${typeNames[issue.expected] ?? issue.expected}`;
  if (issue.code === 'invalid_value') return `must be one of ${issue.values.join(', ')}`;
  return undefined;
}

export function schemaErrors(schema: z.ZodObject, object: unknown): FieldError[] {
  const issues = schema.safeParse(object, { error: messageOf }).error?.issues ?? [];
  return [
    ...structureErrors(schema, object, ''),
    ...issues.map(({ path, message }) => ({
      field: (path as (string | number)[]).reduce<string>(fieldBelow, ''),
      message,
    })),
  ];
}
