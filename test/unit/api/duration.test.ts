import assert from 'node:assert/strict';
import fc from 'fast-check';
import { formatSeconds, parseDuration } from '../../../api/duration.ts';

describe('durations', () => {
  it('are read as Go reads them', () => {
    const wanted = {
      '0': 0,
      '90s': 90_000,
      '1h30m': 5_400_000,
      '4.1m': 246_000,
      '.5s': 500,
      '+2ms': 2,
      '-1s': -1000,
      '1500µs': 1.5,
    };
    for (const [text, ms] of Object.entries(wanted)) assert.equal(parseDuration(text), ms, text);
    for (const text of ['', '-', '5', 's', '1d', '1s ', '1m-1s'])
      assert.equal(parseDuration(text), undefined, text);
  });

  it('are written as Go writes them, and read back', () => {
    assert.deepEqual([0, 59, 300, 3600, -61].map(formatSeconds), ['0s', '59s', '5m0s', '1h0m0s', '-1m1s']);
    const readsBack = (seconds: number) => parseDuration(formatSeconds(seconds)) === seconds * 1000;
    fc.assert(fc.property(fc.integer(), readsBack), { seed: 4 });
  });
});
