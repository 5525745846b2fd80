import assert from 'node:assert/strict';
import { reservedForFailover } from '../../../../../pkg/placement/snapshot.ts';
import type { ClusterTopology } from '../../../../../pkg/placement/topology/model.ts';
import { isAtRisk } from '../../../../../pkg/placement/topology/quorum.ts';
import { whatIfIn } from '../../../../../pkg/placement/topology/what-if.ts';
import { GiB } from '../support.ts';
import { type Around, rule, runningVm, surroundingsOf, topologyOf, whatIf } from './support.ts';

type Change = (topology: ClusterTopology) => unknown;
const lossOf = (topology: ClusterTopology, title: string, around?: Around) =>
  whatIf(topology, around).losses.find(({ kind, name }) => `${kind} ${name}` === title)!;

describe('what a failure would cost', () => {
  // prettier-ignore
  const quorums: [string, Record<string, string>, string[], Change?][] = [
    ['three members on three hosts', { a: 'cp1', b: 'cp2', c: 'cp3' }, []],
    ['two of three on one host', { a: 'cp1 cp2', b: 'cp3' }, ['a']],
    ['two of five on one host', { a: 'cp1 cp2', b: 'cp3 cp4', c: 'cp5' }, []],
    ['two of four on one host', { a: 'cp1 cp2', b: 'cp3', c: 'cp4' }, ['a']],
    ['a single member', { a: 'cp1', b: 'w1' }, ['a']],
    ['a stopped member', { a: 'cp1', b: 'cp2', c: 'cp3' }, ['b', 'c'], (t) => (t.machines[0]!.state = 'Stopped')],
    ['a member that cannot be seen', { a: 'cp1', b: 'cp2', c: 'cp3' }, ['b', 'c'], (t) => (t.machines[0]!.state = 'Unknown')],
    ['a member whose VM is gone', { a: 'cp1', b: 'cp2', c: 'cp3' }, ['b', 'c'], (t) => (t.machines[0]!.state = 'Gone')],
    ['a member that runs but is not healthy', { a: 'cp1', b: 'cp2', c: 'cp3' }, ['b', 'c'], (t) => (t.machines[0]!.etcdUnhealthy = true)],
    ['a fourth member that is not built yet', { a: 'cp0 cp1', b: 'cp2', c: 'cp3' }, [], (t) => (t.machines[0]!.state = 'Pending')],
    ['no control plane machine', { a: 'w1' }, []],
  ];
  for (const [title, layout, critical, change] of quorums) {
    it(`names the hosts that quorum hangs on, with ${title}`, () => {
      assert.deepEqual(whatIf(topologyOf(layout, change)).criticalHosts, critical);
    });
  }

  it('leaves an unhealthy member out of what a loss leaves', () => {
    const topology = topologyOf(
      { a: 'cp1 w1', b: 'cp2', c: 'cp3' },
      (t) => (t.machines[0]!.etcdUnhealthy = true),
    );
    const { keepsQuorum, controlPlaneLeft, workersLeft } = lossOf(topology, 'Host b');
    assert.deepEqual([keepsQuorum, controlPlaneLeft, workersLeft], [false, 1, 1]);
  });

  it('covers every host, datastore, zone and site', () => {
    const topology = topologyOf({ a: 'cp1 w1', b: 'cp2', c: 'cp3 w2 w3' }, (t) => {
      t.zones = [{ name: 'z', hosts: ['b', 'c'] }];
      t.sites = [{ name: 's', preferred: true, hosts: ['a'] }];
    });
    assert.deepEqual(
      whatIf(topology).losses.map((loss) => [loss.kind, loss.name, loss.keepsQuorum, loss.workersLeft]),
      [
        ['Host', 'a', true, 2],
        ['Host', 'b', true, 3],
        ['Host', 'c', true, 1],
        ['Datastore', 'ds', false, 0],
        ['Zone', 'z', false, 1],
        ['Site', 's', true, 2],
      ],
    );
  });

  const required = { required: true };
  // prettier-ignore
  const recoveries: [string, Change, string, string][] = [
    ['restarts all that has room', () => {}, 'cp1 w1', ''],
    ['gives the last room to the control plane', (t) => (t.hosts[1]!.freeMemoryMiB = 8191), 'cp1', 'w1'],
    ['counts on no host in maintenance', (t) => (t.hosts[1]!.unusable = 'in maintenance'), '', 'cp1 w1'],
    ['restarts on a failover host', (t) => (t.hosts[1]!.unusable = reservedForFailover), 'cp1 w1', ''],
    ['rebuilds nothing on a failover host', (t) => (t.hosts[1]!.unusable = reservedForFailover) && t.rules.push(rule('RunOn', 'w1', 'a', required)), 'cp1', 'w1'],
    ['restarts nothing without HA', (t) => (t.computeClusters[0]!.highAvailability = false), '', ''],
    ['restarts nothing in another compute cluster', (t) => (t.hosts[1]!.computeCluster = 'other'), '', ''],
    ['restarts no VM with a disk on local storage', (t) => t.machines[1]!.datastores.push('local'), 'cp1', ''],
    ['keeps a must rule', (t) => t.rules.push(rule('RunOn', 'w1', 'a', required)), 'cp1', ''],
    ['keeps a must-not rule', (t) => t.rules.push(rule('Avoid', 'w1', 'b', required)), 'cp1', ''],
    ['keeps required machines apart', (t) => t.rules.push(rule('Separate', 'cp1 cp2', 'a b', required)), 'w1', ''],
    ['breaks a should rule and a disabled one', (t) => t.rules.push(rule('RunOn', 'w1', 'a'), rule('RunOn', 'cp1', 'a', { ...required, enabled: false })), 'cp1 w1', ''],
  ];
  for (const [title, change, restarted, withoutRoom] of recoveries) {
    it(`after a host's loss ${title}`, () => {
      const loss = lossOf(topologyOf({ a: 'cp1 w1', b: 'cp2' }, change), 'Host a');
      assert.deepEqual([loss.restarted.join(' '), loss.withoutRoom.join(' ')], [restarted, withoutRoom]);
    });
  }

  it("after a datastore's loss rebuilds in the memory that is freed, as far as other storage goes", () => {
    const topology = topologyOf({ a: 'w1 w2 w3' }, (t) => {
      t.datastores.push({ id: 'spare', name: 'spare', freeBytes: 9 * GiB });
      Object.assign(t.hosts[0]!, { freeMemoryMiB: 0, datastores: ['ds', 'spare'] });
    });
    const { restarted, withoutRoom } = lossOf(topology, 'Datastore ds');
    assert.deepEqual([restarted, withoutRoom], [[], ['w3']]);
  });

  it('is at risk when every control plane VM is gone, and no host is left to name', () => {
    const topology = topologyOf({ a: 'cp1' }, (t) => ((t.machines[0]!.state = 'Gone'), (t.hosts = [])));
    assert.ok(isAtRisk(whatIf(topology)));
  });

  /** Host b has room for this many VMs. */
  const tight = (room: number, change: Change = () => {}) =>
    topologyOf({ a: 'w1 w2 w3', b: '' }, (t) => ((t.hosts[1]!.freeMemoryMiB = room * 4096), change(t)));
  const three = (changes = {}) => ['x1', 'x2', 'x3'].map((name) => runningVm(name, 'a', changes));
  // prettier-ignore
  const contests: [string, number, Around, string, string][] = [
    ['has room for everyone', 6, { others: three() }, 'w1 w2 w3', ''],
    ["lets another tenant's VMs go first", 4, { others: three() }, 'w1', 'w2 w3'],
    ['promises nothing where others could take it all', 2, { others: three() }, '', 'w1 w2 w3'],
    ['goes before VMs of a lower priority', 4, { others: three({ restartPriority: 2 }) }, 'w1 w2 w3', ''],
    ['goes before VMs that cannot restart', 3, { others: three({ mounts: ['local'] }) }, 'w1 w2 w3', ''],
    ['counts VMs that the account cannot see', 3, { unseenMiB: { a: 5000 } }, 'w1', 'w2 w3'],
    ['restarts no VM that HA is told to leave', 3, { vms: { w1: { restartPriority: 0 } } }, 'w2 w3', ''],
    ['promises no restart with a passthrough device', 3, { vms: { w1: { ties: ['a vGPU'] } } }, 'w2 w3', ''],
    ['restarts no VM without its network', 3, { vms: { w1: { networks: [{ name: 'dmz', ids: ['dmz'] }] } } }, 'w2 w3', ''],
    ['goes by the size that a VM has now', 3, { vms: { w3: { memoryMiB: 8192 } } }, 'w1 w2', ''],
  ];
  for (const [title, room, around, restarted, withoutRoom] of contests) {
    it(`on a shared host ${title}`, () => {
      const loss = lossOf(tight(room), 'Host a', around);
      assert.deepEqual([loss.restarted.join(' '), loss.withoutRoom.join(' ')], [restarted, withoutRoom]);
    });
  }

  it('never promises two clusters more restarts than there is room for', () => {
    for (let room = 0; room <= 6; room++) {
      const both = topologyOf(
        { a: 'w1 w2 w3 x1 x2 x3', b: '' },
        (t) => (t.hosts[1]!.freeMemoryMiB = room * 4096),
      );
      const judge = whatIfIn(surroundingsOf(both));
      const promised = ['w', 'x'].map((prefix) => {
        const machines = both.machines.filter(({ name }) => name.startsWith(prefix));
        return judge({ ...both, machines }, new Map()).losses[0]!.restarted.length;
      });
      assert.deepEqual(promised, Array(2).fill(Math.max(room - 3, 0)));
    }
  });

  const quota = { owner: 'c', name: 'rack', pools: ['pool'] };
  const template = { name: 'ubuntu', host: 'b', datastores: ['ds'] };
  // prettier-ignore
  const rebuilds: [string, Around, string, RegExp?][] = [
    ['rebuilds from a template on another host', { target: { template } }, ''],
    ['needs the template', { target: { template: { ...template, host: 'a' } } }, 'w1 w2 w3', /template "ubuntu" is on a lost host/],
    ['shares the room with the VMs of others', { others: three({ restartPriority: 0 }) }, 'w2 w3', /4096 MiB of memory free/],
    ['needs the network', { target: { networks: [{ name: 'dmz', ids: ['dmz'] }] } }, 'w1 w2 w3', /network "dmz"/],
    ["stays on the hosts of the machine's pool", { target: { hosts: ['a'] } }, 'w1 w2 w3', /no usable host/],
    ['keeps Required machines apart', { apart: { name: 'workers', machines: ['w1', 'w2', 'w3'] } }, 'w2 w3', /anti-affinity "workers"/],
    ["takes what the lost VMs leave of a pool's limit", { quotas: [{ ...quota, kind: 'Pool', measure: 'Memory', free: 0 }] }, ''],
    ["keeps within a pool's limit", { quotas: [{ ...quota, kind: 'Pool', measure: 'Memory', free: -1 }] }, 'w3', /memory limit/],
    ["leaves HA's reserve, which the lost host no longer adds to", { quotas: [{ ...quota, kind: 'FailoverReserve', measure: 'Slots', free: 2, byHost: { a: 4 } }] }, 'w2 w3', /HA admission control/],
  ];
  for (const [title, around, withoutRoom, why] of rebuilds) {
    it(`without HA ${title}`, () => {
      const topology = tight(4, (t) => (t.computeClusters[0]!.highAvailability = false));
      const loss = lossOf(topology, 'Host a', around);
      assert.equal(loss.withoutRoom.join(' '), withoutRoom);
      if (why) assert.match(loss.obstacles[0]!.message, why);
    });
  }

  it('rebuilds in another zone as far as its room goes, and names what each zone lacks', () => {
    const topology = tight(2, (t) => (t.computeClusters[0]!.highAvailability = false));
    const target = { datastores: ['ds'], diskBytes: 0, networks: [] };
    const options = [
      { zone: 'home', target: 'the zone is cordoned' },
      { zone: 'away', target: { ...target, hosts: ['b'] } },
    ];
    const replacements = new Map(topology.machines.map(({ name }) => [name, { options }]));
    const message =
      'in zone home, the zone is cordoned; in zone away, no suitable host has 4096 MiB of memory free';
    assert.deepEqual(whatIfIn(surroundingsOf(topology))(topology, replacements).losses[0]!.obstacles, [
      { machine: 'w3', message },
    ]);
  });

  it('rebuilds nothing from a template on the lost datastore', () => {
    const topology = tight(4, (t) => {
      t.datastores.push({ id: 'spare', name: 'spare', freeBytes: 100 * GiB });
      t.hosts[1]!.datastores = ['ds', 'spare'];
    });
    const withoutRoom = (datastores: string[]) =>
      lossOf(topology, 'Datastore ds', { target: { template: { ...template, datastores } } }).withoutRoom;
    assert.deepEqual([withoutRoom(['spare']), withoutRoom(['ds'])], [[], ['w1', 'w2', 'w3']]);
  });
});
