// Building blocks of the schemas that readAs reads by.
import { createHash } from 'node:crypto';
import { z } from 'zod';
import { readingRules } from './reading.ts';

const subdomain = /^[a-z\d]([-a-z\d]*[a-z\d])?(\.[a-z\d]([-a-z\d]*[a-z\d])?)*$/;

export const text = z.string().min(1);
export const freeText = z.string().register(readingRules, { isFreeText: true });

export const objectName = z
  .string()
  .max(253, 'is too long: use at most 253 characters')
  .regex(subdomain, 'is not a valid name: use lower-case letters, digits, "-" and "."');

/** Without doubled slashes, or one at the end. */
export function cleanPath(path: string): string {
  return path.replaceAll(/\/+/g, '/').replace(/(?<=.)\/$/, '');
}

export const inventoryPath = z.string().min(1).max(2048).register(readingRules, { tidy: cleanPath });

export function partial<T extends z.ZodRawShape>(shape: T): z.ZodObject<T> {
  const schema = z.object(shape);
  readingRules.add(schema, { isPartial: true });
  return schema;
}

export function digestOf(value: unknown): string {
  return createHash('sha256').update(JSON.stringify(value)).digest('hex').slice(0, 8);
}

/** The text itself where it can be both an object's name and a label's value; else one that only it gives. */
export function nameFrom(wanted: string): string {
  if (wanted.length <= 63 && subdomain.test(wanted)) return wanted;
  const words = wanted.toLowerCase().match(/[a-z\d]+/g) ?? [];
  return [...words.join('-').slice(0, 54).split('-').filter(Boolean), digestOf(wanted)].join('-');
}
