import assert from 'node:assert/strict';
import { reservedForFailover } from '../../../../../pkg/placement/snapshot.ts';
import { findHost, maintenanceOf } from '../../../../../pkg/placement/topology/maintenance.ts';
import type { ClusterTopology } from '../../../../../pkg/placement/topology/model.ts';
import { type Around, rule, runningVm, surroundingsOf, topologyOf } from './support.ts';

type Change = (topology: ClusterTopology) => unknown;
const fleetOf = (topology: ClusterTopology) => ({ time: '', clusters: [topology] });
const judge = (topology: ClusterTopology, around?: Around) =>
  maintenanceOf(fleetOf(topology), surroundingsOf(topology, around), topology.hosts[0]!);

describe('whether a host can enter maintenance', () => {
  const required = { required: true };
  const none = () => {};
  const reserve = {
    owner: 'c',
    name: 'rack',
    pools: [],
    kind: 'FailoverReserve',
    measure: 'Slots',
    byHost: { a: 4 },
  } as const;
  // prettier-ignore
  const cases: [string, Change, Around, string][] = [
    ['nothing in the way', none, {}, ''],
    ['too little memory', (t) => (t.hosts[1]!.freeMemoryMiB = 8191), {}, 'w1 Memory'],
    ["another tenant's VM that takes the room", (t) => (t.hosts[1]!.freeMemoryMiB = 12_288), { others: [runningVm('db', 'a', { memoryMiB: 8192 })] }, 'w1 Memory'],
    ['VMs that the account cannot see', (t) => (t.hosts[1]!.freeMemoryMiB = 8192), { unseenMiB: { a: 1024 } }, 'host Memory'],
    ['the other host in maintenance', (t) => (t.hosts[1]!.unusable = 'entering maintenance'), {}, 'cp1 Available, w1 Available'],
    ['only a failover host left', (t) => (t.hosts[1]!.unusable = reservedForFailover), {}, 'cp1 Available, w1 Available'],
    ['only another compute cluster left', (t) => (t.hosts[1]!.computeCluster = 'other'), {}, 'cp1 Available, w1 Available'],
    ['an anti-affinity rule', (t) => t.rules.push(rule('Separate', 'cp1 cp2', 'a b', required)), {}, 'cp1 Rule'],
    ['two VMs of one rule and one host for them', (t) => t.rules.push(rule('Separate', 'cp1 w1', 'a b', required)), {}, 'w1 Rule'],
    ['a must rule', (t) => t.rules.push(rule('RunOn', 'w1', 'a', required)), {}, 'w1 Rule'],
    ['a should rule and a disabled one', (t) => t.rules.push(rule('RunOn', 'w1', 'a'), rule('RunOn', 'cp1', 'a', { ...required, enabled: false })), {}, ''],
    ['DRS off or not fully automated', none, { vms: { cp1: { drs: 'off' }, w1: { drs: 'partiallyAutomated' } } }, 'cp1 DRS, w1 DRS'],
    ['a VM that cannot be migrated now', none, { vms: { w1: { stuck: 'is inaccessible' } } }, 'w1 State'],
    ['a passthrough device', none, { vms: { w1: { ties: ['a vGPU'] } } }, 'w1 Device'],
    ['a local disk, even if DRS is manual too', none, { vms: { w1: { mounts: ['ds', 'local'], drs: 'manual' } } }, 'w1 Datastore, w1 DRS'],
    ['a network that no other host has', (t) => (t.hosts[1]!.networks = []), {}, 'cp1 Network, w1 Network'],
    ["just enough for HA's reserve", none, { quotas: [{ ...reserve, free: 4 }] }, ''],
    ["too little for HA's reserve", none, { quotas: [{ ...reserve, free: 3 }] }, 'host FailoverReserve'],
    ['a stopped VM with a local disk', (t) => Object.assign(t.machines[1]!, { state: 'Stopped', datastores: ['local'] }), {}, ''],
    ['no answer from the host', (t) => (t.hosts[0]!.unusable = 'not responding'), {}, 'host Host'],
  ];
  for (const [title, change, around, expected] of cases) {
    it(`${expected ? 'is no' : 'is yes'} with ${title}`, () => {
      const { canEnter, holds, vms } = judge(topologyOf({ a: 'cp1 w1', b: 'cp2' }, change), around);
      const all = [{ name: 'host', holds }, ...vms].flatMap((each) =>
        each.holds.map(({ reason }) => `${each.name} ${reason}`),
      );
      assert.deepEqual([all.join(', '), canEnter], [expected, expected === '']);
    });
  }

  it('moves the VMs of an affinity rule to one host', () => {
    const destinations = (change?: Change) =>
      judge(topologyOf({ a: 'w1 w2', b: '', c: '' }, change)).vms.map(({ destination }) => destination);
    assert.deepEqual(destinations(), ['b', 'c']);
    assert.deepEqual(
      destinations((t) => t.rules.push(rule('KeepTogether', 'w1 w2', 'a b c', required))),
      ['b', 'b'],
    );
  });

  it('says whether etcd would outlast a shutdown of the held VMs', () => {
    const topology = topologyOf({ a: 'cp1 cp2 w1', b: 'cp3' });
    const manual = { drs: 'manual' } as const;
    const touched = { name: 'default/prod', controlPlane: 2, workers: 1, held: 2 };
    assert.deepEqual(judge(topology, { vms: { cp1: manual, w1: manual } }).clusters, [
      { ...touched, keepsQuorum: true },
    ]);
    assert.deepEqual(judge(topology, { vms: { cp1: manual, cp2: manual } }).clusters, [
      { ...touched, keepsQuorum: false },
    ]);
  });

  it('finds a host by its whole or short name, and never guesses', () => {
    const fleet = fleetOf(
      topologyOf({ 'esx1.north.example': '', 'esx1.south.example': '', 'esx2.north.example': '' }),
    );
    assert.equal(findHost(fleet, 'ESX2').name, 'esx2.north.example');
    assert.equal(findHost(fleet, 'esx1.south.example').name, 'esx1.south.example');
    assert.throws(() => findHost(fleet, 'esx1'), /matches 2 hosts/);
    assert.throws(() => findHost(fleet, 'esx3'), /in no compute cluster .* Closest: /);
  });
});
