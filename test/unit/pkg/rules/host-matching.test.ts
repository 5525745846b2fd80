import assert from 'node:assert/strict';
import { awaitsMove, membersThatFit, powerOnRefusals } from '../../../../pkg/rules/host-matching.ts';
import { clusterGroupOf, type ClusterGroupOptions, namesOf, pinned } from './support.ts';

describe('the members of a hard rule under Preferred', () => {
  const cases: [
    title: string,
    members: string,
    held: string,
    expected: string,
    options?: ClusterGroupOptions,
  ][] = [
    ['are all, when the hosts suffice', 'a@h1 b@h1 c@h2', '', 'a b c'],
    ['leave a surge machine out', 'a@h1 b@h2 c@h3 A@h1-', 'a b c', 'a b c'],
    ['take the surge machine once its predecessor has left', 'b@h2 c@h3 d@h1', 'a b c', 'b c d'],
    [
      'are five of six on five hosts',
      'a@h1 b@h1 c@h2 d@h3 e@h4 f@h5',
      '',
      'a c d e f',
      { hosts: 'h1 h2 h3 h4 h5' },
    ],
    ['lose the VM whose host is unusable', 'a@h1 b@h2 c@h3', 'a b c', 'b c', { hosts: 'h1- h2 h3' }],
    [
      'keep that VM when a spare host can take it',
      'a@h1 b@h2 c@h3',
      'a b c',
      'a b c',
      { hosts: 'h1- h2 h3 h4' },
    ],
    ['put the control plane before workers that are in', 'w@h1 x@h2 y@h3 c@h1!', 'w x y', 'c x y'],
    ['lose a VM that would not start', 'a@h1 b@h2 c@h3-?', 'a b c', 'a b'],
    ['take it back once it runs', 'a@h1 b@h2 c@h3?', 'a b', 'a b c'],
    ['take a stopped VM beside a peer when DRS will move it', 'a@h1 b@h1- c@h3', '', 'a b c'],
    ['leave it out when DRS only recommends', 'a@h1 b@h1- c@h3', '', 'a c', { drs: 'manual' }],
    ['leave it out when DRS is off', 'a@h1- b@h1- c@h3', '', 'a c', { drs: 'off' }],
    [
      'count only the hosts that a "must" rule leaves',
      'a@h1 b@h2 c@h3',
      'a b c',
      'b c',
      { hosts: 'h1- h2 h3 h4', ...pinned('a b', 'h1 h2') },
    ],
    [
      'are not limited by a "should" rule',
      'a@h1 b@h2 c@h3',
      'a b c',
      'a b c',
      { hosts: 'h1- h2 h3 h4', ...pinned('a b', 'h1 h2', false) },
    ],
    ['make room for a VM that has but one host', 'a@h2 b@h3 c@h1', 'a b', 'a b c', pinned('c', 'h1')],
    ['are none without a usable host', 'a@h1 b@h1', 'a b', '', { hosts: 'h1-' }],
  ];
  for (const [title, members, held, expected, options] of cases) {
    it(title, () => {
      const group = clusterGroupOf(members, options);
      assert.equal(namesOf(membersThatFit(group, group.members, held.split(' '))), expected);
    });
  }
});

describe('a stopped VM under Required', () => {
  const cases: [
    title: string,
    members: string,
    expected: object,
    admitted?: string,
    isMovedByRule?: boolean,
  ][] = [
    ['starts on a host of its own', 'a@h1 b@h2- c@h3-', {}],
    ['waits when the running peers have every host', 'a@h1 b@h2 c@h3 d@h1-', { d: 'noHost' }, '', true],
    ['waits beside a peer that nothing would move it from', 'a@h1 b@h1-', { b: 'hostTaken' }],
    ['starts beside a peer when the rule moves it', 'a@h1 b@h1-', {}, '', true],
    ['waits for one that is about to start on its host', 'a@h1- b@h1-', { b: 'hostTaken' }],
    ['keeps the last host once it has been let through', 'a@h1 b@h2 c@h3- d@h3-', { c: 'noHost' }, 'd', true],
  ];
  for (const [title, members, expected, admitted = '', isMovedByRule = false] of cases) {
    it(title, () => {
      const refused = powerOnRefusals(clusterGroupOf(members), {
        admitted: new Set([admitted]),
        isMovedByRule,
      });
      assert.deepEqual(Object.fromEntries([...refused].map(([vm, { kind }]) => [vm, kind])), expected);
    });
  }
});

describe('a rule whose members do not fit everywhere', () => {
  const seats: Record<string, string[]> = { a: ['h1', 'h3'], b: ['h1'], c: ['h2'], d: ['h2'] };
  const cases: [title: string, members: string, expected: string][] = [
    ['moves the one that can move', 'a@h1 b@h1', 'a b'],
    ['leaves out one for which the empty host is no good', 'b@h1 c@h2 d@h2', 'b c'],
  ];
  for (const [title, members, expected] of cases) {
    it(title, () => {
      const group = { ...clusterGroupOf(members), seatsOf: ({ vm }: { vm: string }) => seats[vm]! };
      assert.equal(namesOf(membersThatFit(group, group.members, [])), expected);
    });
  }

  const needs: [members: string, hosts: string, isNeeded: boolean][] = [
    ['a@h1 b@h2', 'h1 h2 h3', false],
    ['a@h1 b@h2 c@h2', 'h1 h2', false],
    ['a@h1 b@h2 c@h3', 'h1 h2 h3-', false],
    ['a@h1-', 'h1 h2', false],
    ['a@h1 b@h2-', 'h1 h2', true],
    ['a@h1 b@h1', 'h1 h2', true],
    ['a@h1 b@h2', 'h1 h2- h3', true],
  ];
  for (const [members, hosts, isNeeded] of needs)
    it(`${isNeeded ? 'needs' : 'needs no'} figures for ${members} on ${hosts}`, () =>
      assert.equal(awaitsMove(clusterGroupOf(members, { hosts })), isNeeded));

  it('needs no figures for an empty host that a must rule forbids', () => {
    const needsWith = (isMust: boolean) =>
      awaitsMove(
        clusterGroupOf('a@h1 b@h2 c@h2', { hosts: 'h1 h2 h3', ...pinned('a b c', 'h1 h2', isMust) }),
      );
    assert.deepEqual([needsWith(true), needsWith(false)], [false, true]);
  });
});
