import assert from 'node:assert/strict';
import { annotations } from '../../../../../api/names.ts';
import { claimOf, readBootstrapSecret, wasNeverCloned } from '../../../../../pkg/resolve/vm/claim.ts';

function vm(name: string, second: number, recorded?: string, rest: object = {}): any {
  const creationTimestamp = `2026-01-01T00:00:0${second}Z`;
  const marks = recorded && { [annotations.instanceUuid]: recorded };
  return { metadata: { namespace: 'ns', name, creationTimestamp, annotations: marks }, spec: {}, ...rest };
}

describe('wasNeverCloned', () => {
  const cases = [
    ['no UUID was recorded', vm('a', 0, 'none'), true],
    ['a UUID was recorded', vm('a', 0, 'u'), false],
    ['Go CAPV made it', vm('a', 0), false],
    ['it names a VM', vm('a', 0, 'none', { spec: { biosUUID: 'b' } }), false],
    ['Go CAPV has since begun a task', vm('a', 0, 'none', { status: { taskRef: 'task-1' } }), false],
  ] as const;
  for (const [when, object, expected] of cases)
    it(`is ${expected} when ${when}`, () => assert.equal(wasNeverCloned(object), expected));
});

describe('readBootstrapSecret', () => {
  const client: any = {
    get: (_: unknown, { name }: any) => Promise.resolve({ data: { value: `of ${name}` } }),
  };
  const cases = [
    [undefined, undefined],
    [{}, undefined],
    [{ name: '' }, undefined],
    [{ name: 's' }, { name: 's', data: { value: 'of s' } }],
  ] as const;
  for (const [bootstrapRef, expected] of cases)
    it(`reads ${expected ? 'the' : 'no'} Secret for ${JSON.stringify(bootstrapRef)}`, async () => {
      const object = vm('a', 0, undefined, { spec: { bootstrapRef } });
      assert.deepEqual(await readBootstrapSecret(object, { client }), expected);
    });
});

describe('claimOf', () => {
  const rivalsOf = (object: any, all: any[]) =>
    claimOf(object, { vmsWithBiosUuid: () => all, trust: {} }).rivals!.map(({ owner }) => owner);
  const inService = { status: { vmRef: 'VirtualMachine:vm-1' } };
  const maker = vm('z', 2, 'u');
  maker.metadata.uid = 'u';
  const cases = [
    [
      'the one that runs it, not an older one with a copied record',
      vm('z', 2, 'u', inService),
      vm('a', 1, 'u'),
    ],
    [
      'the one that Go CAPV ran it for, before that has a record',
      vm('z', 1, undefined, inService),
      vm('a', 2, 'u'),
    ],
    ['the one whose UID it has', maker, vm('a', 1, 'u', inService)],
    ['the older one', vm('z', 1), vm('a', 2)],
    ['the one with a record, though younger', vm('z', 2, 'u'), vm('a', 1)],
    ['the first by name, all else equal', vm('a', 1), vm('z', 1)],
  ] as const;
  for (const [who, winner, loser] of cases) {
    it(`gives a contested VM to ${who}`, () => {
      assert.deepEqual(rivalsOf(winner, [winner, loser]), []);
      assert.deepEqual(rivalsOf(loser, [winner, loser]), [`ns/${winner.metadata.name}`]);
    });
  }

  it('trusts an object from before the first start, and the self-managed namespace', () => {
    const trusts = [
      {},
      { firstStart: '2026-01-01T00:00:01Z' },
      { selfManagedNamespace: 'other' },
      { firstStart: '2026-01-01T00:00:02Z' },
      { selfManagedNamespace: 'ns' },
    ];
    assert.deepEqual(
      trusts.map((trust) => claimOf(vm('a', 1), { vmsWithBiosUuid: () => [], trust }).isTrusted),
      [false, false, false, true, true],
    );
  });

  it('gives no trust by age to an object that has been refused', () => {
    const refused = vm('a', 1, undefined, { status: { conditions: [{ reason: 'OwnershipUnproven' }] } });
    const trust = { firstStart: '2026-01-01T00:00:02Z' };
    assert.equal(claimOf(refused, { vmsWithBiosUuid: () => [], trust }).isTrusted, false);
  });

  it('sees no contest between two VMs that share a BIOS UUID', () => {
    const both = [vm('a', 1, 'u1'), vm('b', 2, 'u2')];
    assert.deepEqual(
      both.map((each) => rivalsOf(each, both)),
      [[], []],
    );
  });
});
