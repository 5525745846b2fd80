import assert from 'node:assert/strict';
import { findCondition, mergeConditions } from '../../../../pkg/kube/conditions.ts';

const monday = new Date('2030-01-07T10:00:00.123Z');
const tuesday = new Date('2030-01-08T10:00:00.456Z');
const wanted = (type: string, status: any = 'True', message?: string) => ({
  type,
  status,
  reason: 'R',
  message,
});

describe('mergeConditions', () => {
  const before = mergeConditions(undefined, [wanted('Z'), wanted('Ready'), wanted('A')], 1, monday);

  it('puts Ready first and changes nothing when nothing changed', () => {
    assert.deepEqual(
      before.map(({ type }) => type),
      ['Ready', 'A', 'Z'],
    );
    assert.deepEqual(mergeConditions(before.toReversed(), [wanted('A')], 1, tuesday), before);
  });

  it('moves the time only with the status, and leaves other types alone', () => {
    const after = mergeConditions(before, [wanted('A', 'False'), wanted('Ready', 'True', 'new')], 2, tuesday);
    assert.deepEqual(
      after.map((c) => [c.type, c.message, c.observedGeneration, c.lastTransitionTime]),
      [
        ['Ready', 'new', 2, '2030-01-07T10:00:00Z'],
        ['A', '', 2, '2030-01-08T10:00:00Z'],
        ['Z', '', 1, '2030-01-07T10:00:00Z'],
      ],
    );
    assert.equal(findCondition(after, 'A')?.status, 'False');
    assert.equal(findCondition(after, 'B'), undefined);
  });

  it('cuts a long message between characters', () => {
    const [{ message }] = mergeConditions([], [wanted('A', 'True', '😀'.repeat(9000))], 1, monday);
    assert.equal(message, `${'😀'.repeat(2559)}...`);
  });
});
