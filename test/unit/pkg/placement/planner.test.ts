import assert from 'node:assert/strict';
import { type ZoneSelection, zoneSetLabel } from '../../../../api/v1beta2/zone-selection.ts';
import { decisionSchema, summarize } from '../../../../pkg/placement/decision.ts';
import { Planner } from '../../../../pkg/placement/planner.ts';
import { selectZones } from '../../../../pkg/placement/selection.ts';
import type { Need, Placement, PlacementSnapshot } from '../../../../pkg/placement/snapshot.ts';
import { byCapacity, GiB, goodOnly, host, member, need, now, placement, target, world } from './support.ts';

const decide = (snapshot: PlacementSnapshot, of = placement(), wanted = need()) =>
  new Planner(snapshot, of).place(wanted).decision;

function burst(snapshot: PlacementSnapshot, of: Placement, count: number): Record<string, number> {
  const planner = new Planner(snapshot, of);
  const counts: Record<string, number> = {};
  for (let index = 0; index < count; index++) {
    const { zone = 'waiting' } = planner.place(need()).decision;
    counts[zone] = (counts[zone] ?? 0) + 1;
  }
  return counts;
}

const exactly = (...configurations: object[]) =>
  ({ prioritizerPolicy: { mode: 'Exact', configurations } }) as ZoneSelection;

describe('placement filters', () => {
  const split = { hosts: [host('x', { freeMemoryMiB: 3000 }), host('y', { freeMemoryMiB: 3000 })] };
  const store = (changes: object) => ({
    datastores: [{ id: 'ds', name: 'ds', freeBytes: 9 * GiB, ...changes }],
  });
  const labelled = { predicates: [{ requiredZoneSelector: { labelSelector: { matchLabels: { a: 'b' } } } }] };
  // prettier-ignore
  const cases: [string, string, PlacementSnapshot, ZoneSelection?, Partial<Need>?][] = [
    ['ZoneSet', `it has no label ${zoneSetLabel}`, world({ a: {} }), { zoneSets: ['edge'] }],
    ['ZoneSet', 'its zone set lab is not in spec.zoneSets', world({ a: { labels: { [zoneSetLabel]: 'lab' } } }), { zoneSets: ['edge'] }],
    ['Predicates', 'its labels match none of spec.predicates', world({ a: { claims: { a: 'b' } } }), labelled],
    ['Predicates', 'its claims match none of spec.predicates', world({ a: { claims: { status: 'bad' } } }), goodOnly],
    ['Available', 'its claims cannot be read', world({ a: { claims: undefined } }), goodOnly],
    ['Available', 'it is not ready', world({ a: { unavailable: 'it is not ready' } })],
    ['Available', 'it has no host', world({ a: { hosts: [] } })],
    ['Available', 'every host is in maintenance', world({ a: { host: { unusable: 'in maintenance' } } })],
    ['Settings', 'it has no template', world({ a: {} }), {}, { targetIn: () => 'it has no template' }],
    ['Settings', "the machine's resource pool has no usable host in it", world({ a: {} }), {}, { targetIn: () => ({ ...target, hosts: ['b'] }) }],
    ['Clone', 'a clone failed there: full', world({ a: {} }), {}, { refusals: new Map([['a', 'full']]) }],
    ['Network', 'no usable host has network "VM Network"', world({ a: { host: { networks: [] } } })],
    ['Datastore', 'datastore "ds" is mounted by no suitable host', world({ a: { host: { datastores: [] } } })],
    ['Datastore', 'datastore "ds" is not accessible', world({ a: {} }, store({ unusable: 'not accessible' }))],
    ['Datastore', 'datastore "ds" has less than 4 GiB free', world({ a: {} }, store({ freeBytes: 4 * GiB - 1 }))],
    ['CPU', 'no suitable host has 33 logical processors', world({ a: {} }), {}, { cpus: 33 }],
    ['CPU', 'no suitable host has 32001 MHz free to reserve', world({ a: {} }), {}, { reservedCpuMHz: 32_001 }],
    ['Memory', 'no suitable host has 4096 MiB of memory free', world({ a: { hosts: ['x', 'y'] } }, split)],
  ];
  for (const [filter, message, snapshot, spec, wanted] of cases) {
    it(`refuses a zone when ${message}`, () => {
      const decision = decide(snapshot, placement(spec), need(wanted));
      assert.deepEqual(decision.verdicts, [{ zone: 'a', objection: { filter, message } }]);
      assert.equal(summarize(decision), `no zone fits. a: ${message}`);
    });
  }

  it('lets a zone pass on any one predicate', () => {
    const spec = { predicates: [...labelled.predicates, ...goodOnly.predicates!] };
    const snapshot = world({ a: { labels: { a: 'b' } }, b: { claims: { status: 'good' } }, c: {} });
    assert.deepEqual(decide(snapshot, placement(spec)).chosenZones, ['a', 'b']);
  });

  it("takes storage that the zone's own hosts mount, though the other site's is emptier", () => {
    const datastores = [
      { id: 'near', name: 'near', freeBytes: 10 * GiB },
      { id: 'far', name: 'far', freeBytes: 900 * GiB },
    ];
    const planner = new Planner(
      world({ a: { host: { datastores: ['near'] } } }, { datastores }),
      placement(),
    );
    const { footprint } = planner.place(
      need({ targetIn: () => ({ ...target, datastores: ['far', 'near'] }) }),
    );
    assert.equal(footprint?.datastore, 'near');
  });

  it('names first the zones that came closest', () => {
    const snapshot = world({ a: { unavailable: 'down' }, b: { host: { freeMemoryMiB: 1 } } });
    assert.match(summarize(decide(snapshot)), /^no zone fits\. b: .*; a: down$/);
  });
});

describe('placement scores', () => {
  const scoresOf = (snapshot: PlacementSnapshot, of: Placement, name: string) =>
    Object.fromEntries(decide(snapshot, of).verdicts.map(({ zone, scores }) => [zone, scores?.[name]]));

  it('maps free capacity onto -100 to 100, rounding toward zero', () => {
    const free = (n: number) => ({ host: { freeMemoryMiB: n * 10_000, freeCpuMHz: 60_000 - n * 10_000 } });
    const snapshot = world({ a: free(1), b: free(2), c: free(4) });
    const of = placement({ ...byCapacity, numberOfZones: 3 });
    assert.deepEqual(scoresOf(snapshot, of, 'ResourceAllocatableMemory'), { a: -100, b: -33, c: 100 });
    assert.deepEqual(scoresOf(snapshot, of, 'ResourceAllocatableCPU'), { a: 100, b: 33, c: -100 });
    assert.deepEqual(scoresOf(world({ a: {}, b: {} }), of, 'ResourceAllocatableCPU'), { a: 100, b: 100 });
  });

  it("scores storage by the free space of the zone's datastores", () => {
    const datastores = ['ds', 'more'].map((id) => ({ id, name: id, freeBytes: 9 * GiB }));
    const snapshot = world({ a: {}, b: { datastores: ['ds', 'more'] } }, { datastores });
    const of = placement(exactly({ scoreCoordinate: { builtIn: 'ResourceAllocatableStorage' } }));
    assert.deepEqual(scoresOf(snapshot, of, 'ResourceAllocatableStorage'), { a: -100, b: 100 });
  });

  it('balances by the share of the fullest zone', () => {
    const members = ['a', 'a', 'a', 'b'].map((zone, index) => member(`m${index}`, zone));
    const scores = scoresOf(world({ a: {}, b: {}, c: {} }), placement({}, { members }), 'Balance');
    assert.deepEqual(scores, { a: -100, b: 32, c: 100 });
  });

  it('adds to Balance and Steady unless the mode is Exact, and drops a weight of 0', () => {
    const configurations = [
      { scoreCoordinate: { builtIn: 'Steady' as const }, weight: 0 },
      { scoreCoordinate: { external: 'cost' } },
    ];
    const weights = (spec: ZoneSelection) => decide(world({}), placement(spec)).weights;
    assert.deepEqual(weights({ prioritizerPolicy: { configurations } }), { Balance: 1, 'External/cost': 1 });
    assert.deepEqual(weights(exactly(...configurations)), { 'External/cost': 1 });
  });

  it('counts an outside score until it expires, and says when it does not', () => {
    const cost = (value: number, validUntil?: string) => ({ scores: [{ name: 'cost', value, validUntil }] });
    const snapshot = world({ a: cost(-90, '2030-01-01T01:01:00+01:00'), b: cost(-20), c: {} });
    const of = placement(exactly({ scoreCoordinate: { external: 'cost' }, weight: -2 }));
    assert.deepEqual(decide(snapshot, of).verdicts[0], {
      zone: 'a',
      scores: { 'External/cost': -90 },
      total: 180,
    });
    assert.equal(selectZones(snapshot, of).recheckAt, now + 60_000);

    const later = decide({ ...snapshot, now: now + 60_000 }, of);
    assert.equal(summarize(later), 'zone b scored 40, the best of 3');
    assert.deepEqual(later.warnings, [
      'score External/cost is missing, and counts as 0, in c',
      'score External/cost is expired, and counts as 0, in a',
    ]);
    assert.deepEqual(decisionSchema.parse(JSON.parse(JSON.stringify(later))), later);
  });
});

describe('the choice of zones', () => {
  const sized = (share: number) => ({ host: { freeMemoryMiB: 100_000 * share, freeCpuMHz: 20_000 * share } });
  const inCloud = { status: { chosenZones: ['cloud'] } };
  const chosen = (snapshot: PlacementSnapshot, changes: Partial<Placement>) =>
    selectZones(snapshot, placement(byCapacity, changes)).chosen.join();

  it('follows claims first and free capacity second', () => {
    const of = placement({ ...goodOnly, ...byCapacity }, inCloud);
    const winner = (cloud: string, edge: string, share: number) =>
      decide(
        world({
          cloud: { ...sized(1), claims: { status: cloud } },
          edge: { ...sized(share), claims: { status: edge } },
        }),
        of,
      ).zone;
    assert.equal(winner('good', 'bad', 2), 'cloud');
    assert.equal(winner('good', 'good', 2), 'edge');
    assert.equal(winner('good', 'good', 0.5), 'cloud');
    assert.equal(winner('bad', 'good', 0.5), 'edge');
  });

  it('keeps a chosen zone against one that is up to a tenth freer', () => {
    assert.equal(chosen(world({ cloud: sized(1), edge: sized(1.05) }), {}), 'edge');
    assert.equal(chosen(world({ cloud: sized(1), edge: sized(1.09) }), inCloud), 'cloud');
    assert.equal(chosen(world({ cloud: sized(1), edge: sized(1.2) }), inCloud), 'edge');
  });

  it('is not driven out of a zone by its own machines, but is by those of an older placement', () => {
    const footprint = {
      host: 'cloud',
      datastore: 'ds',
      cpus: 8,
      reservedCpuMHz: 0,
      memoryMiB: 65_536,
      diskBytes: 0,
    };
    const members = [member('big', 'cloud', { footprint })];
    const snapshot = world({ cloud: sized(1), edge: sized(1.5) });
    const beside = (createdAt: number) => ({
      ...snapshot,
      placements: [placement({ rebalance: { mode: 'Replace' } }, { key: 'other', createdAt, members })],
    });
    assert.equal(chosen(snapshot, { ...inCloud, members }), 'cloud');
    assert.equal(chosen(beside(-1), inCloud), 'edge');
    assert.equal(chosen(beside(1), inCloud), 'cloud');
  });

  it('avoids the zones that older placements chose', () => {
    const older = placement({}, { key: 'older', createdAt: -1, ...inCloud });
    assert.equal(chosen(world({ cloud: {}, edge: {} }, { placements: [older] }), {}), 'edge');
  });

  it('recovers its choice from the machines when status is lost', () => {
    assert.equal(chosen(world({ cloud: {}, edge: {} }), { members: [member('m', 'edge')] }), 'edge');
  });

  it('keeps a zone through an outage, and sends new machines elsewhere meanwhile', () => {
    const snapshot = world({ cloud: { host: { unusable: 'not responding' } }, edge: {} });
    const decision = decide(snapshot, placement(byCapacity, inCloud));
    assert.deepEqual(decision.chosenZones, ['cloud']);
    assert.equal(summarize(decision), 'zone edge is the only candidate; no chosen zone fits');
  });
});

describe('a burst of machines', () => {
  it('lands evenly under maxSkew 1, whatever the scores', () => {
    const snapshot = world({ a: { host: { freeMemoryMiB: 262_144 } }, b: {}, c: {} });
    const spec = exactly({ scoreCoordinate: { builtIn: 'ResourceAllocatableMemory' } });
    assert.deepEqual(burst(snapshot, placement(spec), 30), { a: 30 });
    assert.deepEqual(burst(snapshot, placement({ ...spec, spread: { maxSkew: 1 } }), 30), {
      a: 10,
      b: 10,
      c: 10,
    });
  });

  it('spreads by reserved CPU alone', () => {
    const spec = exactly({ scoreCoordinate: { builtIn: 'ResourceAllocatableCPU' } });
    assert.deepEqual(burst(world({ a: { host: { freeCpuMHz: 33_000 } }, b: {} }), placement(spec), 6), {
      a: 3,
      b: 3,
    });
  });

  it('counts a reservation against every zone that shares the host or the datastore', () => {
    const oneHost = world({ a: { host: { freeMemoryMiB: 3 * 4096 } }, b: { hosts: ['a'] } });
    assert.deepEqual(burst(oneHost, placement(), 5), { a: 2, b: 1, waiting: 2 });
    const oneStore = world({ a: {}, b: {} }, { datastores: [{ id: 'ds', name: 'ds', freeBytes: 8 * GiB }] });
    assert.deepEqual(burst(oneStore, placement(), 3), { a: 1, b: 1, waiting: 1 });
  });

  it('spreads workers without regard to the control plane or to machines on their way out', () => {
    const members = [member('cp', 'a', { controlPlane: true }), member('old', 'a', { state: 'Leaving' })];
    assert.deepEqual(burst(world({ a: {}, b: {} }), placement({ spread: { maxSkew: 1 } }, { members }), 2), {
      a: 1,
      b: 1,
    });
  });
});

describe('a machine that has a zone and no VM', () => {
  const [good, bad] = ['good', 'bad'].map((status) => ({ claims: { status } }));
  const down = { ...good, unavailable: 'not synced' };
  const cases: [string, Parameters<typeof world>[0], string | undefined][] = [
    [
      'stays where it fits, although another zone is emptier',
      { a: { ...good, host: { freeMemoryMiB: 4096 } }, b: good! },
      undefined,
    ],
    ['leaves a full zone', { a: { ...good, host: { freeMemoryMiB: 4095 } } }, 'Memory'],
    ['leaves an excluded zone, even with nowhere to go', { a: bad! }, 'Predicates'],
    ['leaves a zone that is gone', { b: good! }, 'Available'],
    ['leaves an outage for a zone that fits', { a: down, b: good! }, 'Available'],
    ['sits out an outage otherwise', { a: down, b: bad! }, undefined],
  ];
  for (const [title, zones, filter] of cases)
    it(title, () =>
      assert.equal(new Planner(world(zones), placement(goodOnly)).objectionTo('a', need())?.filter, filter),
    );
});
