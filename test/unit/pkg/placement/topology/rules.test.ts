import assert from 'node:assert/strict';
import type { GroupStatus } from '../../../../../api/v1beta2/anti-affinity.ts';
import { rulesOf } from '../../../../../pkg/placement/topology/rules.ts';
import type { ComputeCluster } from '../../../../../pkg/vsphere/clusters/compute-cluster.ts';

const refs = (ids: string) => ids.split(' ').map((value) => ({ type: '', value }));
const groups = [
  { kind: 'vm', name: 'same', members: refs('m1 stranger') },
  { kind: 'host', name: 'same', members: refs('h2') },
];

function described(rule: object, ours: Partial<GroupStatus>[] = []): string[] {
  const rules = [{ name: 'r', enabled: true, mandatory: false, ...rule }];
  const cluster = {
    hosts: refs('h1 h2').map((ref) => ({ ref })),
    config: { groups, rules },
  } as ComputeCluster;
  return rulesOf(cluster, ours as GroupStatus[], {
    idOf: ({ value }) => value,
    machineOf: ({ value }) => (value === 'stranger' ? undefined : value),
  }).map((one) =>
    [one.name, one.mechanism, one.required ? 'must' : 'should', one.kind, one.machines, one.hosts].join(' '),
  );
}

describe('the rules of a topology', () => {
  const apart = { kind: 'antiAffinity', vms: refs('m2 m1 stranger') };
  const group = {
    name: 'g',
    mode: 'Preferred' as const,
    members: ['m1', 'm2', 'm3'].map((name) => ({ name, enforced: true })),
  };
  // prettier-ignore
  const cases: [string, object, Partial<GroupStatus>[], string[]][] = [
    ["count somebody else's VM-VM rule as hard", apart, [], ['r DRSRule must Separate m1,m2 h1,h2']],
    ['show ours once, with all its group and its mode', apart, [{ ...group, mechanism: 'DRSRule', object: 'r' }], ['r DRSRule should Separate m1,m2,m3 h1,h2']],
    ['name a module after its group', { kind: 'other' }, [{ ...group, mechanism: 'ClusterModule', object: 'uuid' }], ['g ClusterModule should Separate m1,m2,m3 h1,h2']],
    ['leave out a group of one', { kind: 'other' }, [{ ...group, mechanism: 'DRSRule', members: group.members.slice(2) }], []],
    ['resolve the groups of a VM-host rule', { kind: 'vmHost', vmGroup: 'same', affineHostGroup: 'same' }, [], ['r DRSRule should RunOn m1 h2']],
    ['know a must-not rule', { kind: 'vmHost', vmGroup: 'same', antiAffineHostGroup: 'same', mandatory: true }, [], ['r DRSRule must Avoid m1 h2']],
    ['leave out one about strangers alone', { kind: 'affinity', vms: refs('stranger') }, [], []],
  ];
  for (const [title, rule, ours, expected] of cases) {
    it(title, () => assert.deepEqual(described(rule, ours), expected));
  }
});
