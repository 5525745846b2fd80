import assert from 'node:assert/strict';
import { annotations, noInstanceUuid } from '../../../../api/names.ts';
import { VmReconciler } from '../../../../controllers/vm/reconciler.ts';

describe('the deletion of a VSphereVM that was never cloned', () => {
  it('does not call vCenter available while it waits for its claims', async () => {
    const reconciler = new VmReconciler({
      caches: { vms: { list: () => [] } },
      ipClaims: { releaseAll: () => ({ reason: 'IPAMUnavailable', message: '' }) },
    } as any);
    const metadata = { name: 'a', annotations: { [annotations.instanceUuid]: noInstanceUuid } };
    const { conditions, without }: any = await reconciler.cleanup({ metadata, spec: {} } as any, {} as any);
    assert.deepEqual(
      [conditions.map(({ status }: any) => status), without],
      [['False', 'False'], ['VCenterAvailable']],
    );
  });
});
