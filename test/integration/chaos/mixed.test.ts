import assert from 'node:assert/strict';
import { runMixes } from '../../../hack/chaos/mixed/campaign.ts';
import { formatMix } from '../../../hack/chaos/mixed/report.ts';
import { TROUBLES } from '../../../hack/chaos/mixed/schedule.ts';
import { buildProvider } from '../../../hack/sandbox/build.ts';
import { BUILT_VARIABLE } from '../../../hack/sandbox/manager.ts';

/** A short schedule that has every kind of trouble. */
const seed = 78;

describe('machines that are made, rolled and deleted', function () {
  this.timeout(600_000);

  it('end the same under every kind of trouble at once as under none', async () => {
    if (!process.env[BUILT_VARIABLE]) await buildProvider();
    const results = await runMixes({ seeds: [seed] });
    for (const result of results) assert.deepEqual(result.findings, [], formatMix(result));
    assert.deepEqual(new Set(results[1]!.fired.map(({ trouble }) => trouble)), new Set(TROUBLES));
  });
});
