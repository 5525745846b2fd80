import assert from 'node:assert/strict';
import { Capacity } from '../../../../pkg/placement/capacity.ts';
import { fitOn } from '../../../../pkg/placement/fit.ts';
import { overheadMiB, quotasWithout } from '../../../../pkg/placement/quotas.ts';
import type { Demand, HostRule, Quota } from '../../../../pkg/placement/snapshot.ts';
import { host } from './support.ts';

const vm: Demand = { cpus: 2, reservedCpuMHz: 0, memoryMiB: 4096, networks: [], pool: 'pool' };
const hosts = [host('a', { freeMemoryMiB: 200_000 }), host('b', { datastores: ['ds', 'local'] })];
const zone = { name: '', hosts: ['a', 'b'] };

const quota = (kind: Quota['kind'], measure: Quota['measure'], free: number, more = {}): Quota => ({
  owner: kind,
  kind,
  name: 'n',
  pools: ['pool'],
  measure,
  free,
  ...more,
});
const rule = (kind: HostRule['kind'], ...named: string[]) => ({ rules: [{ name: 'r', kind, hosts: named }] });

/** Gives the host of each of `count` VMs in turn, or the objection to it. */
function fill(changes: Partial<Demand>, quotas: Quota[] = [], count = 1): string[] {
  const datastores = ['local', 'far'].map((id) => ({ id, name: id, freeBytes: 0 }));
  const capacity = new Capacity({ hosts, datastores, quotas, reservations: [] });
  return Array.from({ length: count }, () => {
    const found = fitOn(capacity.usableHostsOf(zone), { ...vm, ...changes }, capacity);
    if ('filter' in found) return `${found.filter}: ${found.message}`;
    capacity.reserve(found);
    return found.host;
  });
}

describe('whether a VM fits', () => {
  const noSeat = 'Rule: anti-affinity "r" needs a host of its own, and no suitable one is left';
  const cases: [string, Partial<Demand>, Quota[], string][] = [
    ['takes the emptiest host', {}, [], 'a'],
    ['needs the datastores of its files, but no room on them', { mounts: ['ds', 'local'] }, [], 'b'],
    [
      'names a datastore out of reach',
      { mounts: ['far'] },
      [],
      'Datastore: datastore "far" is mounted by no suitable host',
    ],
    ['avoids a peer', rule('Separate', 'a', 'elsewhere'), [], 'b'],
    ['finds every host taken', rule('Separate', 'a', 'b'), [], noSeat],
    ['leaves the empty host to peers that share one', rule('Separate', 'a', 'a'), [], noSeat],
    [
      'has no use for a free host that lacks its disks',
      { ...rule('Separate', 'b'), mounts: ['local'] },
      [],
      noSeat,
    ],
    ['keeps a must rule', rule('RunOn', 'b'), [], 'b'],
    ['keeps a must-not rule', rule('Avoid', 'a', 'b'), [], 'Rule: rule "r" allows no suitable host'],
    ['fills a memory limit', {}, [quota('Pool', 'Memory', 4096)], 'a'],
    [
      'stays below a memory limit',
      {},
      [quota('Pool', 'Memory', 4095)],
      'Pool: resource pool "n" has less than 4096 MiB left below its memory limit',
    ],
    [
      'reserves only its overhead by default',
      {},
      [quota('Pool', 'ReservedMemory', 43), quota('FailoverReserve', 'ReservedMemory', 43)],
      'a',
    ],
    [
      'needs room for its overhead',
      { reservedMemoryMiB: 4096 },
      [quota('Pool', 'ReservedMemory', 4096)],
      `Pool: resource pool "n" cannot reserve 4139 MiB of memory, which includes the VM's overhead`,
    ],
    ['reserves no CPU in a pool by default', {}, [quota('Pool', 'ReservedCPU', -1)], 'a'],
    [
      'counts for 32 MHz with HA',
      {},
      [quota('FailoverReserve', 'ReservedCPU', 31)],
      'FailoverReserve: HA admission control of compute cluster "n" cannot spare 32 MHz',
    ],
    [
      'takes one slot that can grow',
      { reservedMemoryMiB: 4096 },
      [quota('FailoverReserve', 'Slots', 1)],
      'a',
    ],
    [
      'takes several fixed slots',
      { reservedCpuMHz: 1001 },
      [quota('FailoverReserve', 'Slots', 2, { slot: { cpuMHz: 500, memoryMiB: 100 } })],
      'FailoverReserve: HA admission control of compute cluster "n" cannot spare 3 slots',
    ],
    ["ignores another pool's quota", { pool: 'other' }, [quota('Pool', 'Memory', 0)], 'a'],
    ['asks no quota when it only moves', { pool: undefined }, [quota('FailoverReserve', 'Slots', 0)], 'a'],
  ];
  for (const [what, changes, quotas, expected] of cases)
    it(what, () => assert.deepEqual(fill(changes, quotas), [expected]));

  it('uses up a quota that two zones list only once', () => {
    const slots = quota('FailoverReserve', 'Slots', 2);
    assert.deepEqual(
      fill({}, [slots, { ...slots }], 3).map((each) => each.slice(0, 8)),
      ['a', 'a', 'Failover'],
    );
  });

  it('counts the slots anew when a large reservation would enlarge them', () => {
    const growth = { used: 2, hosts: [{ cpuMHz: 64_000, memoryMiB: 17_000 }] };
    const fits = (reservedMemoryMiB: number) =>
      fill({ reservedMemoryMiB }, [quota('FailoverReserve', 'Slots', 300, { growth })], 3).map(
        (each) => each === 'a',
      );
    assert.deepEqual(
      [fits(0), fits(4096)],
      [
        [true, true, true],
        [true, true, false],
      ],
    );
  });

  it("loses a lost host's share of HA's room", () => {
    const slots = quota('FailoverReserve', 'Slots', 10, { byHost: { a: 4, b: 5 } });
    assert.deepEqual(
      quotasWithout([slots, quota('Pool', 'Memory', 7)], ['a', 'c']).map(({ free }) => free),
      [6, 7],
    );
  });

  it('estimates overhead a little below what real hosts reserve', () => {
    // The first four are from VMware's guide to resource management, and the rest are VMs of a vCenter 8.0.1.
    const samples = [
      [1, 256, 20.29],
      [8, 256, 48.16],
      [2, 4096, 52.72],
      [8, 16_384, 168.6],
      [4, 8192, 98.9],
      [4, 24_576, 193.4],
      [8, 28_672, 224.9],
    ] as const;
    for (const [cpus, memoryMiB, real] of samples) {
      const share = overheadMiB({ cpus, memoryMiB }) / real;
      assert.ok(share > 0.7 && share <= 1, `${cpus} vCPUs and ${memoryMiB} MiB: ${share}`);
    }
  });
});
