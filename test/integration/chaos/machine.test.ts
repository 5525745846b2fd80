import assert from 'node:assert/strict';
import { campaign } from '../../../hack/chaos/campaign.ts';
import { formatFailure } from '../../../hack/chaos/report.ts';
import { create } from '../../../hack/chaos/workflows/create.ts';
import { deleteWithVolume } from '../../../hack/chaos/workflows/delete.ts';

describe('a share of the fault campaign', function () {
  this.timeout(600_000);

  it('finds nothing wrong with creating a machine, or with deleting one that has a volume', async () => {
    const results = await campaign({ workflows: [create, deleteWithVolume], share: 0.04, seed: 1 });
    const failures = results.filter(({ outcome }) => outcome === 'failed').map(formatFailure);
    assert.equal(failures.length, 0, failures.join('\n\n'));
    const survived = results.filter(({ point, outcome }) => point && outcome === 'passed');
    assert.deepEqual(new Set(survived.map(({ workflow }) => workflow)), new Set(['create', 'delete']));
  });
});
