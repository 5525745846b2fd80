import assert from 'node:assert/strict';
import { zonesToTry } from '../../../../../pkg/resolve/topology/replacements.ts';

describe('the zones in which a replacement is tried', () => {
  // prettier-ignore
  const cases: [string, object, string[] | undefined][] = [
    ['none for a machine that nothing gives a zone', {}, undefined],
    ['only its own for a worker that names one', { home: 'a', isPinned: true, chosen: ['b'] }, ['a']],
    ["the placement's, with its own first", { home: 'b', chosen: ['a', 'b'] }, ['b', 'a']],
    ['not its own once the placement has dropped that', { home: 'a', chosen: ['b'] }, ['b']],
    ['not even its own if the placement has chosen none', { home: 'a', chosen: [] }, []],
    ["the placement's for a machine that was built without a zone", { chosen: ['a'] }, ['a']],
    ['only those that still take a control plane', { home: 'a', isPinned: true, domains: ['b', 'c'] }, ['b', 'c']],
    ['the failure domains for a control plane that was built without one', { domains: ['a'], chosen: ['b'] }, ['a']],
  ];
  for (const [title, choice, expected] of cases)
    it(`are ${title}`, () =>
      assert.deepEqual(
        zonesToTry({ home: undefined, isPinned: false, domains: [], chosen: undefined, ...choice }),
        expected,
      ));
});
