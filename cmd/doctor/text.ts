import { listOf } from '../../api/list-of.ts';
import { keyOf } from '../../api/objects.ts';
import { groupBy } from '../../pkg/common/collections.ts';
import type { Severity } from '../../pkg/doctor/checks/check.ts';
import type { DoctorReport, ReportedFinding } from '../../pkg/doctor/report.ts';
import { formatPlace } from '../../pkg/manifest/manifest.ts';
import { counted, type Paint, printable } from '../common/output.ts';

const maxPlaces = 5;
const maxMessages = 5;
const worstFirst: readonly Severity[] = ['failure', 'warning', 'note'];

const colours = {
  passed: 'green',
  warned: 'yellow',
  failed: 'red',
  skipped: 'dim',
  failure: 'red',
  warning: 'yellow',
  note: 'cyan',
} as const;

function placeOf({ object, field, file, line }: ReportedFinding): string[] {
  const parts = [
    file && formatPlace({ file, line }),
    object && `${object.kind} ${keyOf({ metadata: object })}`,
    field,
  ];
  return parts.some(Boolean) ? [parts.filter(Boolean).join(': ')] : [];
}

/** Objects that share a message are listed under it once. `findings` have one severity and one reason. */
function reasonLines(findings: readonly ReportedFinding[], paint: Paint): string[] {
  const headingOf = ({ severity, reason, message }: ReportedFinding): string =>
    `  ${paint(colours[severity], severity)} ${reason}: ${printable(message).replaceAll('\n', '\n      ')}`;
  const groups = groupBy(findings, headingOf);
  const lines = groups.slice(0, maxMessages).flatMap(([heading, alike]) => {
    const places = [...new Set(alike.flatMap(placeOf))];
    const more =
      places.length > maxPlaces ? [`and ${places.length - maxPlaces} more; -o json lists all`] : [];
    return [
      heading,
      ...[...places.slice(0, maxPlaces), ...more].map((place) => `    ${paint('dim', place)}`),
    ];
  });
  const rest = groups.slice(maxMessages).flatMap(([, alike]) => alike);
  const [next] = rest;
  if (!next) return lines;
  const names = [...new Set(rest.flatMap(({ object }) => (object ? keyOf({ metadata: object }) : [])))];
  return [
    ...lines,
    headingOf({ ...next, message: `and ${rest.length} more, whose messages -o json lists` }),
    ...(names.length > 0 ? [`    ${paint('dim', listOf(names))}`] : []),
  ];
}

/** However large the fleet, each reason takes a bounded number of lines. */
export function findingLines(findings: readonly ReportedFinding[], paint: Paint): string[] {
  const ordered = worstFirst.flatMap((severity) =>
    findings.filter((finding) => finding.severity === severity),
  );
  return groupBy(ordered, ({ severity, reason }) => `${severity} ${reason}`).flatMap(([, alike]) =>
    reasonLines(alike, paint),
  );
}

export function reportLines({ checks, findings }: DoctorReport, paint: Paint): string[] {
  const total = (severity: Severity): string =>
    counted(findings.filter((finding) => finding.severity === severity).length, severity);
  const lines = checks.flatMap(({ name, status, examined, skipped }) => {
    const counts = [
      examined > 0 && `${examined} examined`,
      skipped > 0 && `${skipped} held up by other findings`,
    ];
    const label = status === 'skipped' && examined > 0 ? 'partial' : status;
    return [
      `${paint(colours[status], label.padEnd(7))} ${paint('bold', name)} (${counts.filter(Boolean).join(', ') || 'nothing to examine'})`,
      ...findingLines(
        findings.filter(({ check }) => check === name),
        paint,
      ),
    ];
  });
  return [...lines, '', `${total('failure')}, ${total('warning')}, ${total('note')}`];
}
