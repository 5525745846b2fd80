import assert from 'node:assert/strict';
import { PlacementMachines } from '../../../../controllers/placement/machines.ts';
import { placementReconciler } from '../../../../controllers/placement/reconciler.ts';
import { holds } from '../../../../controllers/runtime/conditions.ts';

const pool = { 'cluster.x-k8s.io/deployment-name': 'pool' };
const ofCluster = (labels: object, kind = 'VSphereMachine') => ({
  metadata: { namespace: 'n', name: 'one', labels },
  spec: {
    clusterName: 'c',
    infrastructureRef: { kind },
    replicas: 0,
    template: { spec: { infrastructureRef: { kind: `${kind}Template` } } },
  },
});
const reports = {
  apart: { conditions: [holds('AntiAffinitySatisfied', 'Satisfied')], status: {} },
  zoned: { conditions: [holds('MachinesInPlace', 'InPlace')] },
};

/** Gives the reason of each condition that a placement for `pool` gets. */
async function reasons(given: object) {
  const { machines = [], sets = [], antiAffinity = {}, apart, zoned }: any = { ...reports, ...given };
  const cluster = { metadata: { name: 'c', uid: 'c' }, spec: {} };
  const shared: any = {
    caches: { machines: { index: () => () => machines }, machineSets: { index: () => () => sets } },
    relations: { cluster: () => cluster },
    writerOf: () => ({ update() {} }),
  };
  const selected = new PlacementMachines(shared);
  const reconciler = placementReconciler({
    ...shared,
    antiAffinity: { reportOn: () => apart },
    placer: { reportOf: () => zoned, matchesAnyMachine: (one: any) => selected.matchesAny(one) },
  });
  const spec = {
    clusterName: 'c',
    machineSelector: { matchLabels: pool },
    antiAffinity: antiAffinity ?? undefined,
  };
  const { conditions = [] } = await reconciler.apply(
    { metadata: { namespace: 'n' }, spec } as any,
    {} as any,
  );
  return Object.fromEntries(conditions.map(({ type, reason }) => [type, reason]));
}

describe("a placement's conditions", () => {
  const none = 'NoMachinesSelected';
  const ready = { Ready: 'Ready', AntiAffinitySatisfied: 'Satisfied', MachinesInPlace: 'InPlace' };
  const cases: [string, object, object][] = [
    ['with a Machine', { machines: [ofCluster(pool)] }, ready],
    ['with a set that is scaled to zero', { sets: [ofCluster(pool)] }, ready],
    [
      'with only other Machines and sets',
      { machines: [ofCluster({})], sets: [ofCluster({})] },
      { Ready: none, AntiAffinitySatisfied: none, MachinesInPlace: none },
    ],
    [
      'with only those of another provider',
      { machines: [ofCluster(pool, 'DockerMachine')], sets: [ofCluster(pool, 'DockerMachine')] },
      { Ready: none, AntiAffinitySatisfied: none, MachinesInPlace: none },
    ],
    [
      'with nothing to do for its Machine',
      { machines: [ofCluster(pool)], antiAffinity: null, apart: { status: {} }, zoned: {} },
      { Ready: 'NothingRequested' },
    ],
    [
      'with none, before anti-affinity has reported',
      { apart: undefined },
      { AntiAffinitySatisfied: none, MachinesInPlace: none },
    ],
    ['with none, before zones are chosen', { zoned: undefined }, { AntiAffinitySatisfied: none }],
    [
      "before Machine API's Machines are read",
      { apart: undefined, antiAffinity: { machineAPI: 'Remote' } },
      { MachinesInPlace: 'InPlace' },
    ],
  ];
  for (const [title, given, expected] of cases)
    it(title, async () => assert.deepEqual(await reasons(given), expected));

  it('keep no success from before the Cluster went', async () => {
    const dependencies: any = { caches: {}, relations: { cluster() {} }, writerOf() {} };
    const placement: any = { metadata: { namespace: 'n' }, spec: { clusterName: 'c' } };
    const { without } = await placementReconciler(dependencies).apply(placement, {} as any);
    assert.deepEqual(without?.toSorted(), ['AntiAffinitySatisfied', 'MachinesInPlace', 'ZonesChosen']);
  });
});
