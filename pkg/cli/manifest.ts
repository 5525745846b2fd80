import type { FieldError } from '../../api/field-error.ts';
import type { ApiObject } from '../../api/resource.ts';

export interface Place {
  file: string;
  /** Absent when the whole file is meant. */
  line?: number;
}

export interface InputFault extends Place {
  field?: string;
  /** What is wrong, and the fix. */
  message: string;
}

/** One Kubernetes object of a file. Only apiVersion, kind and that metadata is a map have been checked. */
export interface Manifest {
  object: ApiObject & { apiVersion: string; kind: string } & Record<string, unknown>;
  /** Where a field such as spec.network.devices[0] is written, in any letter case; failing that, its nearest parent. */
  placeOf(field?: string): Required<Place>;
}

export function formatPlace({ file, line }: Place): string {
  return line === undefined ? file : `${file}:${line}`;
}

/** All that is wrong with the input, a line for each. */
export class InputError extends Error {
  readonly faults: readonly InputFault[];

  constructor(faults: readonly InputFault[]) {
    const lines = faults.map((fault) => [formatPlace(fault), fault.field, fault.message].filter(Boolean));
    super(lines.map((parts) => parts.join(': ')).join('\n'));
    this.faults = faults;
  }
}

/** A key with dots or brackets of its own, as an annotation has, goes in brackets. */
export function fieldBelow(parent: string, step: string | number): string {
  if (typeof step === 'number' || /[.[\]]/.test(step)) return `${parent}[${step}]`;
  return parent ? `${parent}.${step}` : step;
}

export function stepsOf(field: string): string[] {
  return Array.from(field.matchAll(/\[([^\]]*)\]|[^.[\]]+/g), ([step, bracketed]) => bracketed ?? step);
}

/** clusterctl's ${VARIABLE}, and the <name> of OpenShift's samples. */
const placeholder = /\$\{[A-Za-z_][^{}\n]{0,200}\}|<[A-Za-z][\w -]{0,200}>/;

/** For the caller to apply where it fits: a shell script or a password may rightly look like a placeholder. */
export function unfilledPlaceholders(value: unknown, field: string): FieldError[] {
  if (typeof value === 'object' && value !== null) {
    return Object.entries(value).flatMap(([key, inner]) =>
      unfilledPlaceholders(inner, fieldBelow(field, Array.isArray(value) ? Number(key) : key)),
    );
  }
  const [found] = (typeof value === 'string' && placeholder.exec(value)) || [];
  if (!found) return [];
  const tool = found.startsWith('$')
    ? ', or render the file with "clusterctl generate yaml --from FILE"'
    : '';
  return [{ field, message: `${found} is a placeholder: put the value in its place${tool}` }];
}
