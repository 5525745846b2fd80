import assert from 'node:assert/strict';
import { formatSelector, type LabelSelector, matchesSelector } from '../../../../pkg/kube/selector.ts';

const where = (key: string, operator: string, ...values: string[]) => ({
  matchExpressions: [{ key, operator, values }],
});

describe('label selectors', () => {
  const cases: [LabelSelector, string, boolean][] = [
    [{}, '', true],
    [{ matchLabels: { a: '1', empty: '' } }, 'a in (1),empty in ()', true],
    [{ matchLabels: { missing: '' } }, 'missing in ()', false],
    [{ matchLabels: { a: '2' }, ...where('a', 'Exists') }, 'a in (2),a', false],
    [where('a', 'In', '1', '2'), 'a in (1,2)', true],
    [where('a', 'NotIn', '1'), 'a notin (1)', false],
    [where('missing', 'NotIn', '1'), 'missing notin (1)', true],
    [where('empty', 'Exists'), 'empty', true],
    [where('constructor', 'DoesNotExist'), '!constructor', true],
  ];
  for (const [selector, text, matches] of cases) {
    it(`"${text}" ${matches ? 'matches' : 'does not match'}`, () => {
      assert.equal(formatSelector(selector), text);
      assert.equal(matchesSelector(selector, { a: '1', empty: '' }), matches);
    });
  }

  it('refuses malformed ones', () => {
    assert.throws(() => matchesSelector(where('a', 'Near')), /operator "Near"/);
    assert.throws(() => matchesSelector(where('a', 'NotIn')), /needs values/);
    assert.throws(() => matchesSelector(where('a', 'Exists', '1')), /takes no values/);
    assert.throws(() => formatSelector({ matchLabels: { a: '1,2' } }), /"1,2" is not a label/);
  });
});
