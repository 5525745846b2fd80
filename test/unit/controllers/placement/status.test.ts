import assert from 'node:assert/strict';
import { PlacementMachines } from '../../../../controllers/placement/machines.ts';
import { zonesReportOf } from '../../../../controllers/placement/status.ts';
import { member } from '../../pkg/placement/support.ts';

function conditionOf(type: string, outcome: object) {
  const status = { chosenZones: ['a'], misplacedCount: 0, misplacedMachines: [] };
  const base = { status, waiting: [], warnings: [], members: [], zones: ['a'] };
  const { conditions, without } = zonesReportOf({ ...base, ...outcome } as any);
  const found = conditions.find((each) => each.type === type);
  assert.ok(found || without.includes(type));
  return found;
}

describe('the condition MachinesInPlace', () => {
  const inPlace = (...members: object[]) => conditionOf('MachinesInPlace', { members });

  it('is absent while no machine is in a zone of the cluster', () => {
    assert.equal(inPlace(), undefined);
    assert.equal(inPlace(member('lost', undefined), member('far', 'deleted')), undefined);
  });

  it('gives the first reason, and counts the other misplaced machines', () => {
    const misplacedMachines = [{ name: 'w', message: 'zone a is excluded' }];
    const messageOf = (misplacedCount: number) =>
      conditionOf('MachinesInPlace', { status: { chosenZones: ['a'], misplacedCount, misplacedMachines } })
        ?.message;
    assert.equal(messageOf(1), 'Machine w is misplaced: zone a is excluded');
    assert.equal(messageOf(3), `${messageOf(1)}. See status.misplacedMachines for 2 more`);
  });

  it('names the machines that it says nothing of', () => {
    const found = inPlace(member('taken', undefined, { runsIn: 'a' }), member('lost', undefined));
    assert.equal(found?.status, 'True');
    assert.match(found.message ?? '', /not checked: lost$/);
  });
});

describe('the condition ZonesChosen', () => {
  const placement = (name: string, matchLabels: object): any => ({
    metadata: { namespace: 'n', name, uid: name },
    spec: { clusterName: 'c', machineSelector: { matchLabels }, numberOfZones: 1 },
  });
  const machines = ['x', 'y'].map((pool) => ({
    metadata: { labels: { pool } },
    spec: { infrastructureRef: { kind: 'VSphereMachine' } },
  }));
  const cases: [title: string, older: object, younger: object, reason: string][] = [
    ['is false if an older placement decides for all its machines', {}, { pool: 'x' }, 'PlacementOverlap'],
    ['is true if it decides for some', { pool: 'x' }, {}, 'Chosen'],
  ];
  for (const [title, older, younger, reason] of cases)
    it(title, () => {
      const placements = [placement('a', older), placement('b', younger)];
      const selected = new PlacementMachines({
        caches: { machines: { index: () => () => machines }, machineSets: { index: () => () => [] } },
        relations: { placementsOfCluster: () => placements },
      } as any);
      const overruledBy = selected.overruledBy(placements[1]);
      assert.equal(conditionOf('ZonesChosen', { overruledBy })?.reason, reason);
    });
});
