import assert from 'node:assert/strict';
import { checkZoneSelection, warnOfZoneSelection } from '../../../api/admission/zone-selection.ts';
import { selectsZones, type ZoneSelection } from '../../../api/v1beta2/zone-selection.ts';

const scoring = (...configurations: object[]) => ({ prioritizerPolicy: { configurations } }) as ZoneSelection;
const requiring = (requiredZoneSelector: object) => ({ predicates: [{ requiredZoneSelector }] });
const steady = { scoreCoordinate: { builtIn: 'Steady' } };
const cost = { scoreCoordinate: { external: 'cost' } };
const malformed = { matchExpressions: [{ key: 'a', operator: 'in', values: ['b'] }] };

describe("a placement's zone selection", () => {
  const entry = 'spec.prioritizerPolicy.configurations';
  const selector = 'spec.predicates[0].requiredZoneSelector';
  // prettier-ignore
  const cases: [string, ZoneSelection, string[]][] = [
    ['accepts a negative weight on an outside score', scoring(steady, { ...cost, weight: -3 }), []],
    ['refuses one on a built-in score', scoring({ ...steady, weight: -1 }), [`${entry}[0].weight`]],
    ['refuses a coordinate that names no score', scoring({ scoreCoordinate: {} }), [`${entry}[0].scoreCoordinate`]],
    ['refuses one that names two', scoring({ scoreCoordinate: { builtIn: 'Steady', external: 'cost' } }), [`${entry}[0].scoreCoordinate`]],
    ['refuses a score that is listed twice', scoring(cost, steady, cost), [`${entry}[2].scoreCoordinate`]],
    ['refuses a predicate with no selector', requiring({}), [selector]],
    ['refuses malformed selectors', requiring({ labelSelector: malformed, claimSelector: malformed }), ['label', 'claim'].map((kind) => `${selector}.${kind}Selector.matchExpressions[0].operator`)],
  ];
  for (const [title, spec, fields] of cases) {
    it(title, () =>
      assert.deepEqual(
        checkZoneSelection(spec, 'spec').map(({ field }) => field),
        fields,
      ),
    );
  }

  it('warns of settings that have no effect yet', () => {
    const warned = (spec: ZoneSelection) => warnOfZoneSelection(spec, 'spec').map(({ field }) => field);
    const spread = { maxSkew: 1 };
    assert.deepEqual(warned({ numberOfZones: 1, spread, rebalance: { delaySeconds: 0 } }), [
      'spec.spread',
      'spec.rebalance',
    ]);
    assert.deepEqual(
      warned({ numberOfZones: 2, spread, rebalance: { mode: 'Replace', delaySeconds: 0 } }),
      [],
    );
  });

  it('is off until one of its fields is set', () => {
    assert.equal(selectsZones({ clusterName: 'prod' } as ZoneSelection), false);
    assert.equal(selectsZones({ zoneSets: [] }), true);
  });
});
