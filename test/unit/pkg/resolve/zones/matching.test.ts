import assert from 'node:assert/strict';
import { zoneOfHost } from '../../../../../pkg/resolve/zones/matching.ts';

/** "a:h1,h2" is zone a with two hosts, and "!" cordons it. */
const zonesOf = (text: string) =>
  [...text.matchAll(/(\w+)(!?):(\S+)/g)].map(([, name, mark, hosts]) => ({
    name: name!,
    hosts: hosts!.split(','),
    cordoned: mark === '!',
  }));

describe('the zone of host h1', () => {
  const cases: [title: string, zones: string, expected: string | undefined][] = [
    ['is the one that has it', 'a:h2 b:h1,h3', 'b'],
    ['is none if none has it', 'a:h2', undefined],
    ['is the smaller of two', 'all!:h1,h2,h3 row:h1,h2', 'row'],
    ['is none of two alike', 'a:h1 b:h1', undefined],
    ['is not a cordoned one that has an open twin', 'a!:h1 b:h1', undefined],
    ['is the first of twins that are all cordoned', 'a!:h1 b!:h1', 'a'],
  ];
  for (const [title, text, expected] of cases)
    it(title, () => {
      for (const zones of [zonesOf(text), zonesOf(text).toReversed()])
        assert.equal(zoneOfHost('h1', zones)?.name, expected);
    });
});
