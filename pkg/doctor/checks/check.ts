import type { KubeObject } from '../../../api/objects.ts';
import { providerErrorOf } from '../../common/errors.ts';
import type { Examination, PlannedVm, ResolvedSpec } from '../examination/examination.ts';

/** Only a failure makes the command fail. */
export type Severity = 'failure' | 'warning' | 'note';

/** A finding's message says what is wrong and how to fix it. */
export interface Finding {
  reason: string;
  message: string;
  severity: Severity;
  object?: KubeObject;
  field?: string;
  /** The report adds these two to the message, and merges findings that differ only in their zone. */
  zone?: string;
  caveat?: string;
}

/** An item is skipped when a fault that another check reports keeps it from being examined. */
export type CheckOutcome = Finding[] | 'skipped';

type Outcomes = (CheckOutcome | Promise<CheckOutcome>)[];

export interface Check {
  name: string;
  /** Returns one outcome for each item that it examines. */
  run(examination: Examination): Outcomes | Promise<CheckOutcome[]>;
}

export const notExaminedReason = 'NotExamined';

/** An item with this finding counts as skipped, so that its check does not pass. */
export function notExamined(severity: Severity, object: KubeObject | undefined, message: string): Finding {
  return { severity, object, reason: notExaminedReason, message };
}

export function unfinished(error: Error): CheckOutcome {
  const message = `${error.message}. Put that right, and run this again`;
  return [{ severity: 'failure', reason: 'CheckNotFinished', message }];
}

export function findingOf(
  severity: Severity,
  object: KubeObject | undefined,
  { reason, message, field }: Pick<Finding, 'reason' | 'message' | 'field'>,
): Finding {
  return { severity, object, field, reason, message };
}

/** Runs `work`. An error that the manager would put in a condition becomes a failure. */
export async function failuresOf(object: KubeObject, work: () => unknown): Promise<Finding[]> {
  try {
    await work();
    return [];
  } catch (error) {
    return [findingOf('failure', object, providerErrorOf(error))];
  }
}

export function fieldIn({ kind }: KubeObject, field: string | undefined): string | undefined {
  return kind === 'VSphereMachineTemplate' ? field?.replace(/^spec/, 'spec.template.spec') : field;
}

/** Checks name the fields of a VSphereVM. This restates their findings for the object that holds the spec. */
export function inTermsOf({ object, caveat, zoneName }: PlannedVm, findings: readonly Finding[]): Finding[] {
  return findings.map(({ severity, field, message, reason }) => ({
    severity: caveat && severity === 'failure' ? 'warning' : severity,
    object,
    field: fieldIn(object, field),
    reason,
    message,
    zone: zoneName,
    caveat,
  }));
}

/** Makes a check's `run`, which examines each planned VM whose spec was resolved in vCenter. */
export function eachResolved(
  look: (resolved: ResolvedSpec, object: KubeObject) => CheckOutcome | Promise<CheckOutcome>,
): (examination: Examination) => Outcomes {
  return ({ plannedVms }) =>
    plannedVms.map(async (plannedVm) => {
      const outcome = plannedVm.resolved ? await look(plannedVm.resolved, plannedVm.object) : 'skipped';
      return outcome === 'skipped' ? outcome : inTermsOf(plannedVm, outcome);
    });
}
