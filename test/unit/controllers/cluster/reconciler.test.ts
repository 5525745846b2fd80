import assert from 'node:assert/strict';
import { clusterReconciler } from '../../../../controllers/cluster/reconciler.ts';
import { fails } from '../../../../controllers/runtime/conditions.ts';
import { Problem } from '../../../../pkg/common/errors.ts';

describe('a VSphereCluster that cannot log in', () => {
  it('still publishes what becomes of its zones', async () => {
    const failureDomains = [{ name: 'far', controlPlane: true }];
    const condition = fails('FailureDomainsReady', { reason: 'NotReady', message: '' });
    const reconciler = clusterReconciler({
      caches: { vms: { onChange() {} }, secrets: { get() {} } },
      relations: { vmsOfCluster: () => [] },
      access: { targetOf: () => Promise.reject(new Problem('SecretNotAvailable', 'no Secret')) },
      pool: { release() {} },
      keeper: { keep() {} },
      antiAffinity: { reportOn() {} },
      zones: { failureDomainsOf: () => ({ failureDomains, condition }) },
    } as any);
    const { conditions, status } = await reconciler.apply({ metadata: {}, spec: {} } as any, {} as any);
    assert.deepEqual(status, { failureDomains });
    assert.deepEqual(
      conditions?.map((each) => `${each.type} ${each.status}`),
      ['Ready False', 'VCenterAvailable False', 'FailureDomainsReady False'],
    );
  });
});
