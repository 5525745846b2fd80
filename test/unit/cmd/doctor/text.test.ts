import assert from 'node:assert/strict';
import { findingLines } from '../../../../cmd/doctor/text.ts';
import type { ReportedFinding } from '../../../../pkg/doctor/report.ts';

function fleetOf(
  size: number,
  severity: ReportedFinding['severity'],
  reason: string,
  message: (index: number) => string,
) {
  return Array.from({ length: size }, (_, index): ReportedFinding => {
    const object = { kind: 'VSphereVM', namespace: `team-${index % 40}`, name: `vm-${index}` };
    return { check: 'status', severity, reason, message: message(index), object };
  });
}

describe("doctor's text", () => {
  it('stays short for 40 clusters and 1,000 machines, shows every reason, and puts failures first', () => {
    const lines = findingLines(
      [
        ...fleetOf(500, 'note', 'WaitingForClone', () => 'Waiting'),
        ...fleetOf(499, 'failure', 'NotFoundByBIOSUUID', (index) => `no VM ${index}`),
        ...fleetOf(1, 'failure', 'Deleting', () => 'Drain not completed:\n* Pod shop/db'),
      ],
      (_, text) => text,
    );
    assert.equal(lines.length, 21);
    assert.equal(lines[0], '  failure NotFoundByBIOSUUID: no VM 0');
    assert.equal(lines[10], '  failure NotFoundByBIOSUUID: and 494 more, whose messages -o json lists');
    assert.match(lines[11]!, /^ {4}team-0\/vm-120, .* and 474 more$/);
    assert.equal(lines[12], '  failure Deleting: Drain not completed:\n      * Pod shop/db');
    assert.equal(lines.at(-1), '    and 495 more; -o json lists all');
  });
});
