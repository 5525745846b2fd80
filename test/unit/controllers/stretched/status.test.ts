import assert from 'node:assert/strict';
import { conditionOf } from '../../../../controllers/stretched/status.ts';

describe('the condition StretchedClusterHealthy', () => {
  it('is not true while some VMs could not be looked at', () => {
    assert.equal(conditionOf([]).status, 'True');
    assert.equal(conditionOf([], { reason: 'VCenterUnreachable', message: '' }).status, 'Unknown');
  });
});
