import assert from 'node:assert/strict';
import { inTermsOf } from '../../../../pkg/doctor/checks/check.ts';
import { buildReport } from '../../../../pkg/doctor/report.ts';

describe("doctor's report", () => {
  const [one, other] = ['one', 'other'].map((name) => ({
    kind: 'VSphereMachineTemplate',
    metadata: { name },
  }));
  const found = (object: unknown, message: string, zoneName?: string, caveat?: string) =>
    inTermsOf({ object, zoneName, caveat } as any, [
      { severity: 'warning', reason: 'DiskSizeIgnored', message },
    ]);

  it('gives a finding once for all the zones that have it', () => {
    const outcomes = [
      found(one, 'small', 'a'),
      found(one, 'small', 'b'),
      found(one, 'tiny', 'c'),
      found(one, 'small'),
      found(other, 'small', 'a', 'unused'),
    ];
    assert.deepEqual(
      buildReport([{ name: 'template', outcomes }]).findings.map(
        ({ object, message }) => `${object?.name}: ${message}`,
      ),
      [
        'one: small (in zones a, b)',
        'one: tiny (in zone c)',
        'one: small',
        'other: small (in zone a; unused)',
      ],
    );
  });
});
