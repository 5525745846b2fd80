import { uniqBy } from 'es-toolkit/array';
import { listOf } from '../../api/list-of.ts';
import { keyOf, type KubeObject } from '../../api/objects.ts';
import { groupBy } from '../common/collections.ts';
import type { FilePlace } from '../manifest/manifest.ts';
import { type CheckOutcome, type Finding, notExaminedReason, type Severity } from './checks/check.ts';

export interface ReportedFinding {
  check: string;
  severity: Severity;
  reason: string;
  message: string;
  object?: { kind?: string; namespace?: string; name: string };
  field?: string;
  file?: string;
  line?: number;
}

export interface CheckSummary {
  name: string;
  status: 'passed' | 'warned' | 'failed' | 'skipped';
  examined: number;
  skipped: number;
}

/** `doctor -o json` prints this. */
export interface DoctorReport {
  ok: boolean;
  checks: CheckSummary[];
  findings: ReportedFinding[];
}

export interface CheckResult {
  name: string;
  outcomes: readonly CheckOutcome[];
}

export type Locate = (object: KubeObject, field?: string) => FilePlace | undefined;

function findingsOf({ outcomes }: CheckResult): Finding[] {
  return outcomes.filter((outcome) => outcome !== 'skipped').flat();
}

/** A template is examined once for each zone that its machines can go to, and mostly has the same faults in all. */
function acrossZones(findings: readonly Finding[]): Finding[] {
  const likenessOf = ({ object, zone, severity, reason, field, message, caveat }: Finding): string =>
    JSON.stringify([object?.kind, object && keyOf(object), !zone, severity, reason, field, message, caveat]);
  return groupBy(findings, likenessOf).flatMap(([, alike]) => {
    const zones = [...new Set(alike.flatMap(({ zone }) => zone ?? []))];
    const where = zones.length > 0 && `in ${zones.length > 1 ? 'zones' : 'zone'} ${listOf(zones)}`;
    const asides = [where, alike[0]?.caveat].filter(Boolean).join('; ');
    // Namesakes in two files are two objects.
    return uniqBy(alike, ({ object }) => object).map((finding) =>
      asides ? { ...finding, message: `${finding.message} (${asides})` } : finding,
    );
  });
}

function summaryOf(result: CheckResult): CheckSummary {
  const { name, outcomes } = result;
  const skipped = outcomes.filter(
    (outcome) => outcome === 'skipped' || outcome.some(({ reason }) => reason === notExaminedReason),
  ).length;
  const severities = new Set(findingsOf(result).map(({ severity }) => severity));
  const otherwise = skipped > 0 || outcomes.length === 0 ? 'skipped' : 'passed';
  const status = severities.has('failure') ? 'failed' : severities.has('warning') ? 'warned' : otherwise;
  return { name, status, examined: outcomes.length - skipped, skipped };
}

/** The report takes only an object's kind and name, because the object may be a Secret. */
export function buildReport(results: readonly CheckResult[], locate?: Locate): DoctorReport {
  const all = results.flatMap((result) =>
    acrossZones(findingsOf(result)).map(({ severity, reason, message, object, field }): ReportedFinding => ({
      check: result.name,
      severity,
      reason,
      message,
      object: object && {
        kind: object.kind,
        namespace: object.metadata.namespace,
        name: object.metadata.name,
      },
      field,
      ...(object && locate?.(object, field)),
    })),
  );
  const findings = uniqBy(all, (finding) => JSON.stringify(finding));
  return {
    ok: findings.every(({ severity }) => severity !== 'failure'),
    checks: results.map(summaryOf),
    findings,
  };
}
