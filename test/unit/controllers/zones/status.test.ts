import assert from 'node:assert/strict';
import { zoneReportOf } from '../../../../controllers/zones/status.ts';

describe("a zone's conditions", () => {
  const wrong = { reason: 'ValidationFailed', message: 'why' } as const;
  const cases: [title: string, health: object, readyDomainConstraint: string][] = [
    ['hold after a whole check', { hosts: ['h'] }, 'True True True'],
    ['fail apart', { hosts: ['h'], domain: wrong }, 'False False True'],
    ['say nothing of a constraint that was not reached', { domain: wrong }, 'False False Unknown'],
    ['say nothing of a domain that was not reached', { constraint: wrong }, 'False Unknown False'],
  ];
  for (const [title, health, expected] of cases)
    it(title, () => {
      const [ready, , ...parts] = zoneReportOf(health).conditions!;
      assert.equal([ready!, ...parts].map(({ status }) => status).join(' '), expected);
      assert.equal(ready!.message, ready!.status === 'True' ? '' : 'why');
    });

  it('say that no host was checked if the account sees none', () =>
    assert.match(zoneReportOf({ hosts: [] }).conditions!.at(-1)!.message!, /sees no host/));
});
