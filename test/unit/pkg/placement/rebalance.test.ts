import assert from 'node:assert/strict';
import type { ZoneSelection } from '../../../../api/v1beta2/zone-selection.ts';
import { planRebalance, type Replacements } from '../../../../pkg/placement/rebalance.ts';
import type { PlacementMember, PlacementSnapshot } from '../../../../pkg/placement/snapshot.ts';
import { goodOnly, host, member, need, now, placement, world } from './support.ts';

const good = { claims: { status: 'good' } };
const bad = { claims: { status: 'bad' } };
const turned = world({ cloud: bad, edge: good });
const successors: Replacements = { needOf: () => need(), missing: 0 };
const replacing = (maxUnavailable = 1): ZoneSelection => ({
  ...goodOnly,
  rebalance: { mode: 'Replace', maxUnavailable, delaySeconds: 0 },
});
const workers = (zones: string): PlacementMember[] =>
  zones.split(' ').map((zone, index) => member(`w${index}`, zone));
const replaced = (snapshot: PlacementSnapshot, spec: ZoneSelection, members: PlacementMember[]) =>
  planRebalance(snapshot, placement(spec, { members }), successors).replace.map(
    ({ name, reason }) => `${name} ${reason}`,
  );

describe('rebalancing', () => {
  it('only reports unless told to replace', () => {
    const members = [...workers('cloud edge gone'), member('zoneless', undefined)];
    const { status, replace } = planRebalance(turned, placement(goodOnly, { members }), successors);
    assert.deepEqual(replace, []);
    const message = 'zone cloud is excluded: its claims match none of spec.predicates';
    assert.deepEqual(status, {
      chosenZones: ['edge'],
      misplacedCount: 1,
      misplacedMachines: [
        { name: 'w0', zone: 'cloud', reason: 'ZoneExcluded', message, since: '2030-01-01T00:00:00Z' },
      ],
    });
  });

  it('replaces no more than maxUnavailable allows, and no more than have room', () => {
    const members = workers('cloud cloud cloud');
    assert.deepEqual(replaced(turned, replacing(2), members), ['w0 ZoneExcluded', 'w1 ZoneExcluded']);
    const tight = world({ cloud: bad, edge: { ...good, host: { freeMemoryMiB: 5000 } } });
    assert.deepEqual(replaced(tight, replacing(2), members), ['w0 ZoneExcluded']);
  });

  it('under Required, replaces no more workers than the better zone has free hosts, and says so', () => {
    const snapshot = world(
      { cloud: bad, edge: { ...good, hosts: ['e1', 'e2'] } },
      { hosts: ['cloud', 'e1', 'e2'].map((id) => host(id)) },
    );
    const plan = (peers: string[]) =>
      planRebalance(snapshot, placement(replacing(3), { members: workers('cloud cloud cloud') }), {
        ...successors,
        needOf: () => need({ group: { name: 'strict', hosts: peers } }),
      });
    assert.deepEqual(
      [[], ['e2'], ['e1', 'e2']].map((peers) => plan(peers).replace.length),
      [2, 1, 0],
    );
    assert.match(
      plan([]).status.misplacedMachines[2]!.message,
      /replacement; edge: anti-affinity "strict" needs a host of its own/,
    );
  });

  it('gives the objection of the zone that the machine would move to', () => {
    const lacking = (name: string) =>
      need({ targetIn: (zone) => (zone === name ? 'no resource pool "p"' : need().targetIn(zone)) });
    const why = (snapshot: PlacementSnapshot, spec: ZoneSelection, zones: string, needed = lacking('c')) =>
      planRebalance(snapshot, placement({ ...replacing(), ...spec }, { members: workers(zones) }), {
        ...successors,
        needOf: () => needed,
      }).status.misplacedMachines[0]!.message;
    const expected = /; no better zone can take its replacement; c: no resource pool "p"$/;
    assert.match(why(world({ a: good, b: good, c: good }), { spread: { maxSkew: 1 } }, 'a a b b'), expected);
    assert.match(why(world({ a: { ...good, cordoned: true }, b: bad, c: good }), {}, 'a'), expected);
  });

  const other = (state: PlacementMember['state']) => [member('other', 'edge', { state })];
  // prettier-ignore
  const holds: [string, { own?: Partial<PlacementMember>; others?: PlacementMember[]; snapshot?: PlacementSnapshot; next?: Partial<Replacements> }][] = [
    ['control plane machines are never replaced', { own: { controlPlane: true } }],
    ['its Machine names the failure domain', { own: { pinned: true } }],
    ['no MachineSet owns it', { next: { needOf: () => 'no MachineSet owns it' } }],
    ['no machine is replaced while its zone is unavailable', { snapshot: world({ cloud: { ...bad, host: { unusable: 'not responding' } }, edge: good }) }],
    ['it is replaced only once it is available', { own: { state: 'Unavailable' } }],
    ['it waits for workers that are being created or deleted', { others: other('Leaving') }],
    ['it waits for workers that are being created or deleted', { others: other('Waiting') }],
    ['it waits for workers that are being created or deleted', { next: { missing: 1 } }],
    ['it waits for spec.rebalance.maxUnavailable', { others: other('Unavailable') }],
    ['no better zone can take its replacement', { next: { needOf: () => need({ cpus: 99 }) } }],
  ];
  for (const [why, { own, others = [], snapshot = turned, next }] of holds) {
    it(`keeps a misplaced machine and says that ${why}`, () => {
      const of = placement(replacing(), { members: [member('m', 'cloud', own), ...others] });
      const { status, replace } = planRebalance(snapshot, of, { ...successors, ...next });
      assert.deepEqual(replace, []);
      assert.equal(status.misplacedMachines[0]?.message.split('; ')[1], why);
    });
  }

  it('takes neither an outage nor unreadable claims for misplacement', () => {
    for (const cloud of [{ ...good, unavailable: 'not synced' }, { claims: undefined }]) {
      const of = placement(
        { ...replacing(), spread: { maxSkew: 1 } },
        { members: workers('cloud cloud cloud') },
      );
      assert.equal(planRebalance(world({ cloud, edge: good }), of, successors).status.misplacedCount, 0);
    }
  });

  it('waits five minutes, and starts again when the claim recovers in between', () => {
    let of = placement({ ...goodOnly, rebalance: { mode: 'Replace' } }, { members: workers('cloud') });
    const at = (seconds: number, snapshot: PlacementSnapshot) => {
      const { status, replace, recheckAt } = planRebalance(
        { ...snapshot, now: now + seconds * 1000 },
        of,
        successors,
      );
      of = { ...of, status };
      return [replace.length, recheckAt && (recheckAt - now) / 1000];
    };
    assert.deepEqual(at(0, turned), [0, 300]);
    assert.deepEqual(at(200, world({ cloud: good, edge: good })), [0, undefined]);
    assert.deepEqual(at(250, turned), [0, 550]);
    assert.deepEqual(at(549, turned), [0, 550]);
    assert.deepEqual(at(550, turned), [1, undefined]);
  });

  it('brings a machine back from a spare zone only when a chosen one has room', () => {
    const spec = { ...replacing(), numberOfZones: 1 };
    const members = workers('a a b');
    assert.deepEqual(replaced(world({ a: good, b: good }), spec, members), ['w2 ZoneNotChosen']);
    assert.deepEqual(
      replaced(world({ a: { ...good, host: { freeMemoryMiB: 0 } }, b: good }), spec, members),
      [],
    );
  });

  it('moves the fewest machines that restore the spread', () => {
    const spec = { ...replacing(9), spread: { maxSkew: 1 } };
    const snapshot = world({ a: good, b: good, c: bad });
    assert.deepEqual(replaced(snapshot, spec, workers('a a a a a')), ['w4 Skew', 'w3 Skew']);
    assert.deepEqual(replaced(snapshot, spec, workers('a a b')), []);
    assert.deepEqual(replaced(snapshot, spec, workers('a a c')), ['w2 ZoneExcluded']);
  });

  it('lists 200 machines and counts them all', () => {
    const members = Array.from({ length: 250 }, (_, index) => member(`w${index}`, 'cloud'));
    const { status } = planRebalance(turned, placement(goodOnly, { members }), successors);
    assert.deepEqual([status.misplacedMachines.length, status.misplacedCount], [200, 250]);
  });
});
