import assert from 'node:assert/strict';
import { MachineApi } from '../../../../controllers/anti-affinity/machine-api.ts';
import { NotCached } from '../../../../pkg/vsphere/inventory/view.ts';

describe("Machine API's machines", () => {
  /** Nothing has been read yet, so a placement that still wants them has to wait. */
  function select(machineAPI: string, deletionTimestamp?: string) {
    const placement = { metadata: {}, spec: { machineSelector: {}, antiAffinity: { machineAPI } } };
    const groups = { vsphereCluster: { metadata: { deletionTimestamp } } };
    return new MachineApi({} as any, () => {}).selectedBy(groups as any, placement as any).candidates;
  }

  it('leave a Remote placement when its VSphereCluster is deleted, which waits for the rule', () => {
    assert.throws(() => select('Remote'), NotCached);
    assert.deepEqual(select('Remote', 'now'), []);
  });

  it('stay in a Local placement, which outlives the VSphereCluster', () => {
    assert.throws(() => select('Local', 'now'), NotCached);
  });
});
