import assert from 'node:assert/strict';
import { cloneRemarks, cloneStatusOf } from '../../../../pkg/vm/clone-outcome.ts';
import { disk, specWith, vmWith } from './support.ts';

const clonedFrom = (snapshot?: string) =>
  vmWith({
    devices: [disk(0, 'node')],
    settings: snapshot ? { 'capv-ts.snapshot': snapshot, 'capv-ts.disks': '1000:0,1000:1' } : {},
  });

describe('the outcome of a clone', () => {
  it('is read from the mark', () => {
    assert.deepEqual([undefined, 'none', 's1'].map(clonedFrom).map(cloneStatusOf), [
      {},
      { cloneMode: 'fullClone' },
      { cloneMode: 'linkedClone', snapshot: 's1' },
    ]);
  });

  const cases: [string | undefined, Parameters<typeof specWith>[0], ...string[]][] = [
    [
      'none',
      { snapshot: 'x' },
      'The template had no snapshot "x", so this is a full clone: correct spec.snapshot.',
    ],
    ['none', { snapshot: 'x', cloneMode: 'fullClone' }],
    ['none', { cloneMode: 'linkedClone', diskGiB: 30 }],
    ['s1', { diskGiB: 20 }],
    [
      's1',
      { diskGiB: 30 },
      "A linked clone keeps the template's disk size, so spec.diskGiB (30) has no effect: set spec.cloneMode to fullClone.",
    ],
    ['none', { additionalDisksGiB: [30, 0] }],
    [
      'none',
      { additionalDisksGiB: [30], dataDisks: [{ name: 'd', sizeGiB: 1 }] },
      'The template has no disk 2, so spec.additionalDisksGiB[0] (30) has no effect: use spec.dataDisks for new disks.',
    ],
    [undefined, { snapshot: 'x', diskGiB: 30 }],
  ];
  for (const [snapshot, fields, ...remarks] of cases) {
    it(`has ${remarks.length} remarks on ${JSON.stringify(fields)} with the mark ${snapshot}`, () => {
      assert.deepEqual(cloneRemarks(specWith(fields), clonedFrom(snapshot)), remarks);
    });
  }
});
