import assert from 'node:assert/strict';
import { holdOf } from '../../../../controllers/vm/holds.ts';

describe('the hold on a VM that vCenter cannot reach', () => {
  it('says to wait first, to restore next, and to link last', () => {
    const run: any = { object: {}, claim: {}, view: { get: () => ({ properties: { name: 'esx' } }) } };
    const vm: any = { name: 'w', host: { value: 'host-1' }, datastores: [] };
    assert.match(
      holdOf(run, { kind: 'inaccessible', vm } as any).message,
      /wait for vSphere HA .* Otherwise restore host esx\. Only if it is lost for good .*link-to$/,
    );
  });
});
