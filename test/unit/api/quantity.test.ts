import assert from 'node:assert/strict';
import fc from 'fast-check';
import { toMHz, toMiB } from '../../../api/quantity.ts';

describe('quantities', () => {
  for (const [quantity, mhz] of [
    ['2G', 2000],
    ['1.1G', 1100],
    ['+.5G', 500],
    ['1500M', 1500],
    ['2e9', 2000],
    ['1E', 1e12],
    ['1Gi', 1074],
    ['500m', 1],
    [1_000_001, 2],
    ['0', 0],
  ] as const) {
    it(`reads ${quantity} as ${mhz} MHz`, () => assert.equal(toMHz(quantity), mhz));
  }
  for (const [quantity, mib] of [
    ['4Gi', 4096],
    ['1.5Gi', 1536],
    ['1G', 954],
    ['1025Ki', 2],
    ['1Ti', 1_048_576],
  ] as const) {
    it(`reads ${quantity} as ${mib} MiB`, () => assert.equal(toMiB(quantity), mib));
  }
  for (const quantity of ['', '.', 'Gi', '2GHz', '-1G', '1e1.5', '1 G', '1e999', '1e99999999']) {
    it(`refuses "${quantity}"`, () => assert.throws(() => toMHz(quantity), /not a quantity|too large/));
  }
  it('gives the smallest number of MiB that holds the bytes', () => {
    fc.assert(
      fc.property(fc.maxSafeNat(), (bytes) => toMiB(bytes) === Math.ceil(bytes / 2 ** 20)),
      { seed: 1 },
    );
  });
});
