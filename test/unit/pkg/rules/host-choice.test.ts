import assert from 'node:assert/strict';
import fc from 'fast-check';
import { emptiestHost, type Peer } from '../../../../pkg/rules/host-choice.ts';
import { membersOf } from './support.ts';

/** Oldest first. */
function peersOf(text: string): Peer[] {
  return membersOf(text).map(({ host, isCritical }, createdAt) => ({ host, isCritical, createdAt }));
}

describe('the host of a new VM', () => {
  const hosts = ['h1', 'h2', 'h3'];
  const cases: [title: string, peers: string, isCritical: boolean, expected: string][] = [
    ['is the first without peers', 'a@h1', false, 'h2'],
    ['is the one with the fewest', 'a@h1 b@h1 c@h2 d@h2 e@h3', false, 'h3'],
    ['is that of the oldest peer among equals', 'a@h2 b@h3 c@h1', false, 'h2'],
    ['avoids the control plane before the workers', 'a@h1! b@h2! w@h3 x@h3', true, 'h3'],
    ['ignores peers elsewhere', 'a@h9 b@h9', false, 'h1'],
  ];
  for (const [title, peers, isCritical, expected] of cases)
    it(title, () => assert.equal(emptiestHost(hosts, peersOf(peers), { isCritical }), expected));

  it('leaves every machine alone on its host after a rollout, with no migration', () => {
    const property = fc.property(fc.integer({ min: 1, max: 7 }), fc.nat(3), (count, spare) => {
      const all = Array.from({ length: count + spare }, (_, index) => `h${index}`);
      const peers: Peer[] = [];
      for (let createdAt = 0; createdAt < 3 * count; createdAt++) {
        peers.push({ host: emptiestHost(all, peers, { isCritical: true })!, isCritical: true, createdAt });
        if (peers.length > count) peers.shift();
        assert.equal(new Set(peers.map(({ host }) => host)).size, peers.length);
      }
    });
    fc.assert(property, { seed: 1, numRuns: 50 });
  });
});
