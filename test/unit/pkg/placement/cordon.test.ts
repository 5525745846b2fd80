import assert from 'node:assert/strict';
import type { ZoneSelection } from '../../../../api/v1beta2/zone-selection.ts';
import { Planner } from '../../../../pkg/placement/planner.ts';
import { planRebalance } from '../../../../pkg/placement/rebalance.ts';
import type { Placement, PlacementSnapshot } from '../../../../pkg/placement/snapshot.ts';
import { goodOnly, member, need, placement, world } from './support.ts';

const replacing: ZoneSelection = { rebalance: { mode: 'Replace', delaySeconds: 0 } };
const cordoned = world({ a: { cordoned: true }, b: {} });
const plan = (snapshot: PlacementSnapshot, spec: ZoneSelection, changes: Partial<Placement>) =>
  planRebalance(snapshot, placement(spec, changes), { needOf: () => need(), missing: 0 });

describe('a placement with a cordoned zone', () => {
  it('puts no machine there, even if no other zone fits', () => {
    assert.equal(new Planner(cordoned, placement()).place(need()).decision.zone, 'b');
    const { decision } = new Planner(world({ a: { cordoned: true } }), placement()).place(need());
    assert.deepEqual([decision.zone, decision.verdicts[0]?.objection?.filter], [undefined, 'Cordon']);
  });

  it('reports its machines, and replaces only free workers, only under Replace, and only into room', () => {
    const members = [
      member('plane', 'a', { controlPlane: true }),
      member('named', 'a', { pinned: true }),
      member('worker', 'a'),
    ];
    const reported = plan(cordoned, {}, { members });
    assert.deepEqual([reported.status.misplacedCount, reported.replace], [3, []]);
    const eager = { rebalance: { ...replacing.rebalance, maxUnavailable: 3 } };
    assert.deepEqual(
      plan(cordoned, eager, { members }).replace.map(({ name, reason }) => `${name} ${reason}`),
      ['worker ZoneCordoned'],
    );
    const full = world({ a: { cordoned: true }, b: { host: { freeMemoryMiB: 0 } } });
    assert.deepEqual(plan(full, eager, { members }).replace, []);
  });

  it('counts the delay from the cordon, however long a machine has been reported', () => {
    const replacedAfter = (reason: 'ZoneExcluded' | 'ZoneCordoned') => {
      const since = new Date(cordoned.now - 3_600_000).toISOString();
      const status = { misplacedMachines: [{ name: 'worker', zone: 'a', reason, message: '', since }] };
      const members = [member('worker', 'a')];
      return plan(cordoned, { rebalance: { mode: 'Replace' } }, { members, status }).replace.length;
    };
    assert.deepEqual([replacedAfter('ZoneExcluded'), replacedAfter('ZoneCordoned')], [0, 1]);
  });

  for (const [zones, back] of [
    ['a a a', 'a'],
    ['a a b', 'a'],
    ['a b b', 'b'],
  ] as const)
    it(`chooses ${back} when the cordon is lifted with its workers in ${zones}`, () => {
      const spec = { ...replacing, numberOfZones: 1 };
      const members = zones.split(' ').map((zone, index) => member(`w${index}`, zone));
      let { status } = plan(cordoned, spec, { members, status: { chosenZones: ['a'] } });
      assert.deepEqual(status.chosenZones, ['b']);
      for (const _round of [1, 2]) {
        ({ status } = plan(world({ a: {}, b: {} }), spec, { members, status }));
        assert.deepEqual(status.chosenZones, [back]);
      }
    });
});

describe('machines that only run in a zone', () => {
  const good = { claims: { status: 'good' } };
  const spec = { ...goodOnly, ...replacing, spread: { maxSkew: 1 } };
  const running = (runsIn: string) => ['x', 'y', 'z'].map((name) => member(name, undefined, { runsIn }));

  it('are reported if it is excluded, and not replaced', () => {
    const { status, replace } = plan(world({ a: good, bad: {} }), spec, { members: running('bad') });
    assert.deepEqual([status.misplacedCount, replace], [3, []]);
  });

  it('make no other machine a surplus', () => {
    const members = [...running('a'), member('placed', 'a')];
    assert.equal(plan(world({ a: good, b: good }), spec, { members }).status.misplacedCount, 0);
  });
});
