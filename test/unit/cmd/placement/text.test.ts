import assert from 'node:assert/strict';
import { stripVTControlCharacters } from 'node:util';
import { painterFor } from '../../../../cmd/common/output.ts';
import { decisionTable } from '../../../../cmd/placement/decision-table.ts';
import { maintenanceTable } from '../../../../cmd/placement/maintenance-table.ts';
import { fleetTree, topologyTree } from '../../../../cmd/placement/topology-tree.ts';
import { fleetWhatIfTable, whatIfTable } from '../../../../cmd/placement/what-if-table.ts';
import { conclusionOf, effectOf } from '../../../../cmd/placement/wording.ts';
import { Planner } from '../../../../pkg/placement/planner.ts';
import { maintenanceOf } from '../../../../pkg/placement/topology/maintenance.ts';
import { byCapacity, need, placement, world } from '../../pkg/placement/support.ts';
import { rule, runningVm, surroundingsOf, topologyOf, whatIf } from '../../pkg/placement/topology/support.ts';

const plain = painterFor({ isTTY: false });
const topology = topologyOf({ h10: 'w1 cp1 cp2', h9: 'cp3', h1: '', gone: 'w2' }, (t) => {
  t.hosts.pop();
  t.hosts[2]!.unusable = 'in maintenance';
  t.sites = [{ name: 'north', preferred: true, hosts: ['h9', 'h10'] }];
  t.zones = [{ name: 'a', hosts: ['h9', 'h10'] }];
  t.rules = [rule('Separate', 'cp1 cp2 cp3', 'h9 h10', { name: 'apart' })];
  Object.assign(t.machines[4]!, { state: 'Pending', vm: undefined, host: undefined, zone: 'a' });
});

describe('placement in a terminal', () => {
  it('draws the topology as a tree', () => {
    assert.deepEqual(topologyTree(topology, plain), [
      'Cluster default/prod: 5 machines',
      '├─ Site north (preferred)',
      '│  └─ Zone a  in rack',
      '│     ├─ h9  128 of 256 GiB RAM free',
      '│     │  └─ cp3  control plane, 2 vCPU, 4 GiB',
      '│     └─ h10  128 of 256 GiB RAM free',
      '│        ├─ cp1  control plane, 2 vCPU, 4 GiB  [1]',
      '│        ├─ cp2  control plane, 2 vCPU, 4 GiB  [1]',
      '│        └─ w1  worker, 2 vCPU, 4 GiB',
      '├─ No zone  in rack',
      '│  └─ h1  in maintenance',
      '└─ On no host',
      '   └─ w2  worker  pending  zone a',
      '',
      'Rules',
      '  apart (DRSRule): 3 machines should run on different hosts',
      '',
      'Violations',
      '  [1] These control plane machines share h10: cp1, cp2',
    ]);
  });

  it('lets no name drive the terminal', () => {
    const hostile = JSON.parse(
      JSON.stringify(topology).replaceAll(/"(h10|cp1|north|a|apart|rack|prod)"/g, '"$1\\u001b[2J"'),
    );
    const fleet = { time: '', clusters: [hostile] };
    const text = [
      ...topologyTree(hostile, plain),
      ...whatIfTable(whatIf(hostile), plain),
      ...fleetTree(fleet, plain),
      ...fleetWhatIfTable([{ ...hostile, ...whatIf(hostile) }], plain),
      ...maintenanceTable(
        maintenanceOf(fleet, surroundingsOf(hostile, { vms: { w1: { drs: 'off' } } }), hostile.hosts[0]),
        plain,
      ),
    ].join('\n');
    assert.ok(text.includes('h10\\x1b[2J') && !text.includes('\x1b'));
  });

  it('tabulates losses, aligned alike with and without colour', () => {
    const lines = whatIfTable(whatIf(topology), plain);
    assert.deepEqual(lines.slice(0, -1), [
      'LOSS OF       ETCD QUORUM   WORKERS LEFT  HA RESTARTS  ROOM',
      'host h10      LOST, 1 of 3  0 of 1        3 of 3       not needed',
      'host h9       kept, 2 of 3  1 of 1        1 of 1       not needed',
      'datastore ds  LOST, 0 of 3  0 of 1        0 of 4       not for 4',
      'zone a        LOST, 0 of 3  0 of 1        0 of 4       not for 4',
      'site north    LOST, 0 of 3  0 of 1        0 of 4       not for 4',
      'Not shown: 1 whose loss stops no machine.',
      '',
      'No room without datastore ds: datastore "ds" is lost',
      'No room without zone a, site north: no usable host is left',
    ]);
    const coloured = whatIfTable(whatIf(topology), painterFor({ isTTY: true }, {}));
    assert.notDeepEqual(coloured, lines);
    assert.deepEqual(coloured.map(stripVTControlCharacters), lines);
  });

  it('says that there is room only if a machine has to be rebuilt', () => {
    const unprotected = topologyOf(
      { a: 'w1', b: '' },
      (t) => (t.computeClusters[0]!.highAvailability = false),
    );
    assert.match(whatIfTable(whatIf(unprotected), plain)[1]!, /^host a .* 0 of 1 +yes$/);
  });

  const twoRacks = topologyOf({ a: 'w1', b: 'w2', c: '' }, (t) => {
    t.computeClusters.push({ ...t.computeClusters[0]!, id: 'd', name: 'annex' });
    t.hosts[2]!.computeCluster = 'd';
    t.zones = [{ name: 'old', hosts: ['c'], cordoned: true }];
  });

  it('marks a cordoned zone that is empty', () => {
    for (const lines of [topologyTree(twoRacks, plain), fleetTree({ time: '', clusters: [twoRacks] }, plain)])
      assert.equal(lines[1], '├─ Zone old (cordoned)  in annex');
  });

  it("names a rule's compute cluster if there are several, and the other side of a rule with one machine", () => {
    assert.deepEqual(
      [rule('Separate', 'w1 w2', 'a b'), rule('Separate', 'w1', 'c')].map((each) => effectOf(each, twoRacks)),
      [
        '2 machines should run on different hosts in rack',
        "1 machine should run apart from the rule's other VMs in annex",
      ],
    );
  });

  const other = { ...topologyOf({ h9: 'x1 x2' }), cluster: 'lab' };
  const fleet = { time: '', clusters: [topology, other] };

  it('draws a fleet as its hosts, with a line for each cluster', () => {
    assert.deepEqual(fleetTree(fleet, plain), [
      '2 clusters: 7 machines',
      '├─ Site north (preferred)',
      '│  └─ Zone a  in rack',
      '│     ├─ h9  128 of 256 GiB RAM free',
      '│     │  ├─ default/prod  1 control plane',
      '│     │  └─ default/lab  2 workers',
      '│     └─ h10  128 of 256 GiB RAM free',
      '│        └─ default/prod  2 control plane, 1 worker',
      '└─ No zone  in rack',
      '   └─ h1  in maintenance',
      '',
      'CLUSTER       CONTROL PLANE RUNNING  WORKERS RUNNING  HOSTS  VIOLATIONS',
      'default/prod  3 of 3                 1 of 2           2      1',
      'default/lab   0 of 0                 2 of 2           1      0',
      '',
      'Violations',
      '  default/prod: These control plane machines share h10: cp1, cp2',
    ]);
  });

  it("sums a fleet's losses, and names the clusters at risk", () => {
    const lines = fleetWhatIfTable(
      fleet.clusters.map((each) => ({ ...each, ...whatIf(each) })),
      plain,
    );
    assert.deepEqual(lines.slice(0, 4), [
      'LOSS OF       CLUSTERS HIT  QUORUM LOST  HA RESTARTS  ROOM',
      'host h9       2             none         1 of 3       not for 2',
      'host h10      1             1 cluster    3 of 3       not needed',
      'datastore ds  2             1 cluster    0 of 6       not for 6',
    ]);
    assert.ok(lines.includes('No room without datastore ds: datastore "ds" is lost'));
    assert.match(lines.at(-1)!, /^default\/prod: etcd loses quorum with the loss of h10/);
  });

  it('lists the clusters on a host, and the VMs that would hold it', () => {
    const others = [runningVm('gpu', 'h10', { ties: ['a vGPU'] })];
    const surroundings = surroundingsOf(topology, {
      others,
      vms: { cp1: { drs: 'manual' } },
      unseenMiB: { h10: 2048 },
    });
    assert.deepEqual(maintenanceTable(maintenanceOf(fleet, surroundings, topology.hosts[0]!), plain), [
      'CLUSTER       CONTROL PLANE  WORKERS  HELD  QUORUM WITHOUT THE HELD',
      'default/prod  2              1        1     kept',
      '',
      'HELD VM  CLUSTER       HELD BY',
      'cp1      default/prod  DRS: DRS is manual for it',
      'gpu      -             Device: it has a vGPU',
      '',
      'ESXi itself or VMs that the account cannot see use 2 GiB. Only their memory is judged.',
      'h10 cannot enter maintenance now: 2 of 4 running VMs would stay on it.',
    ]);
  });

  it('tells a quorum at risk from one that is lost, safe or not ours', () => {
    const of = (...given: Parameters<typeof topologyOf>) => conclusionOf(whatIf(topologyOf(...given)));
    assert.match(of({ a: 'cp1', b: '' }), /^etcd loses quorum with the loss of a\./);
    assert.match(
      of({ a: 'cp1' }, (t) => (t.machines[0]!.state = 'Stopped')),
      /^etcd has no quorum now/,
    );
    assert.match(of({ a: 'cp1', b: 'cp2', c: 'cp3' }), /^etcd keeps quorum/);
    assert.match(of({ a: 'w1' }), /quorum is not judged/);
  });

  it("shows each zone's filter result and scores, and the winner", () => {
    const snapshot = world({
      cloud: {},
      edge: { host: { freeCpuMHz: 1 } },
      lab: { unavailable: 'it is not ready' },
    });
    const { decision } = new Planner(snapshot, placement({ ...byCapacity, numberOfZones: 2 })).place(need());
    assert.deepEqual(decisionTable(decision, plain).slice(0, 7), [
      'VSpherePlacement default/workers at 2030-01-01T00:00:00.000Z: zone cloud scored 600, the best of 2',
      'Chosen zones: cloud, edge',
      '',
      'ZONE   FILTERS          TOTAL  Balance x1  Steady x1  CPU x2  Memory x2',
      'cloud  wins             600    100         100        100     100',
      'edge   passes           200    100         100        -100    100',
      'lab    fails Available  it is not ready',
    ]);
  });
});
