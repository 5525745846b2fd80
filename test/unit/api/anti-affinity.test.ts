import assert from 'node:assert/strict';
import { antiAffinityErrors } from '../../../api/admission/anti-affinity.ts';
import type { AntiAffinitySpec } from '../../../api/v1beta2/anti-affinity.ts';

describe('admission of anti-affinity', () => {
  const cases: [spec: AntiAffinitySpec | undefined, fields: string[]][] = [
    [undefined, []],
    [{ mode: 'Required', mechanism: 'DRSRule', adoptRule: 'r' }, []],
    [{ adoptRule: 'r' }, []],
    [{ mode: 'None', mechanism: 'Auto' }, []],
    [{ mode: 'None', mechanism: 'DRSRule', adoptRule: 'r' }, ['mechanism', 'adoptRule']],
    [{ mechanism: 'ClusterModule', adoptRule: 'r' }, ['adoptRule']],
    [{ machineAPI: 'Local', mechanism: 'ClusterModule' }, []],
    [{ machineAPI: 'Remote', mode: 'Required', mechanism: 'HostChoice' }, ['mode', 'mechanism']],
  ];
  for (const [spec, fields] of cases) {
    it(`${fields.length > 0 ? 'refuses' : 'takes'} ${JSON.stringify(spec)}`, () => {
      assert.deepEqual(
        antiAffinityErrors(spec).map(({ field }) => field),
        fields.map((field) => `spec.antiAffinity.${field}`),
      );
    });
  }
});
