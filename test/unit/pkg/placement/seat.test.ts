import assert from 'node:assert/strict';
import { seatsFor } from '../../../../pkg/placement/seat.ts';
import type { PlacementHost } from '../../../../pkg/placement/snapshot.ts';
import { host } from './support.ts';

const vm = {
  cpus: 4,
  reservedCpuMHz: 1000,
  memoryMiB: 4096,
  networks: [{ name: 'net', ids: ['net'] }],
  mounts: ['ds'],
  runsOn: 'own',
};
const seats = (other: Partial<PlacementHost>, isOutside = false) =>
  seatsFor([host('own', { freeMemoryMiB: 0 }), host('other', other)], { ...vm, isOutside });

describe('a seat in a rule', () => {
  const cases: [string, Partial<PlacementHost>, boolean][] = [
    ['is on a host with just enough memory', { freeMemoryMiB: 4096 }, true],
    ['is on a busy host', { freeCpuMHz: 0 }, true],
    ['is not on a full host', { freeMemoryMiB: 4095 }, false],
    ['is not on a host without the network', { networks: [] }, false],
    ['is not on a host without the datastore', { datastores: [] }, false],
    ['is not on a host with too few processors', { cpuThreads: 2 }, false],
    ['is not on a host in maintenance', { unusable: 'in maintenance' }, false],
  ];
  for (const [title, other, fits] of cases)
    it(title, () => assert.deepEqual(seats(other).hosts, fits ? ['other', 'own'] : ['own']));

  it('is given up once, and not taken again, while memory drifts about the size of the VM', () => {
    let isHeld = true;
    const history = [4500, 4000, 4500, 3900, 6000, 6200, 4200].map(
      (freeMemoryMiB) => (isHeld = seats({ freeMemoryMiB }, !isHeld).hosts.includes('other')),
    );
    assert.deepEqual(history, [true, false, false, false, false, true, true]);
  });

  it('is worth newer figures only if memory is what lacks', () => {
    assert.deepEqual(
      [seats({ freeMemoryMiB: 0 }).lacksMemory, seats({ networks: [] }).lacksMemory],
      [true, false],
    );
  });
});
