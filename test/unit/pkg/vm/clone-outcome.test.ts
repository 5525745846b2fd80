import assert from 'node:assert/strict';
import { cloneRemarks, cloneStatusOf } from '../../../../pkg/vm/clone-outcome.ts';
import { specRecordOf } from '../../../../pkg/vm/spec-record.ts';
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

  type Fields = Parameters<typeof specWith>[0];
  const nic = (device: object): Fields => ({ network: { devices: [{ networkName: 'a', ...device }] } });
  const edits: [Fields, Fields, string?][] = [
    [{ numCPUs: 2 }, { numCPUs: 4 }, 'spec.numCPUs'],
    [{ memoryMiB: 4096 }, { diskGiB: 30 }, 'spec.memoryMiB, spec.diskGiB'],
    [{ additionalDisksGiB: [0, 5] }, { additionalDisksGiB: [5, 0] }, 'spec.additionalDisksGiB'],
    [nic({}), nic({ networkName: 'b' }), 'spec.network'],
    [nic({}), nic({ ipAddrs: ['192.0.2.5/24'] })],
    [{ customVMXKeys: { a: '1', b: '2' } }, { customVMXKeys: { b: '2', a: '1' } }],
    [{ nestedHV: false, resources: {} }, { powerOffMode: 'soft' }],
  ];
  for (const [then, now, fields] of edits) {
    it(`names ${fields ?? 'no field'} when ${JSON.stringify(then)} became ${JSON.stringify(now)}`, () => {
      const vm = vmWith({ settings: { 'capv-ts.spec': specRecordOf(specWith(then)) } });
      assert.deepEqual(
        cloneRemarks(specWith(now), vm),
        fields ? [`The VM was made before ${fields} changed: replace the Machine to apply that.`] : [],
      );
    });
  }
});
