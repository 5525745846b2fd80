import { isDeepStrictEqual } from 'node:util';
import type { FieldError } from '../field-error.ts';
import { valueAt } from '../field-path.ts';

/** `previous` is undefined on create. */
export type Rule<T> = (next: T, previous: T | undefined) => FieldError[];

export function errorIf(broken: boolean, field: string, message: string): FieldError[] {
  return broken ? [{ field, message }] : [];
}

/** The message of what `attempt` throws, as an error on `field`. */
export function errorFrom(attempt: () => unknown, field: string): FieldError[] {
  try {
    attempt();
    return [];
  } catch (error) {
    return [{ field, message: (error as Error).message }];
  }
}

/**
 * Applies `check` but forgives what was already wrong and is unchanged. An object that was stored under
 * other rules must still take a finalizer, a correction elsewhere, or a deletion.
 */
export function whenChanged<T>(check: (object: T) => FieldError[]): Rule<T> {
  return (next, previous) => {
    const known = previous ? check(previous) : [];
    return check(next).filter(
      (error) =>
        !known.some((old) => isDeepStrictEqual(old, error)) ||
        !isDeepStrictEqual(valueAt(next, error.field), valueAt(previous, error.field)),
    );
  };
}

export function changedKeys<T extends object>(next: T, previous: T): (keyof T & string)[] {
  const keys = Object.keys({ ...previous, ...next }) as (keyof T & string)[];
  return keys.filter((key) => !isDeepStrictEqual(next[key], previous[key]));
}
