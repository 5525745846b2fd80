import assert from 'node:assert/strict';
import { validateZoneReference } from '../../../api/admission/zone-reference.ts';

describe('a Machine that names a zone', () => {
  const infrastructureRef = {
    apiGroup: 'infrastructure.cluster.x-k8s.io',
    kind: 'VSphereMachine',
    name: 'm',
  };
  const machine: any = { metadata: { namespace: 'n' }, spec: { failureDomain: 'a', infrastructureRef } };
  const verdict = (cordoned: boolean) => {
    const get = async ({ kind }: any) =>
      kind === 'VSphereDeploymentZone' ? { spec: { failureDomain: 'a', cordoned } } : undefined;
    return validateZoneReference(machine, undefined, {
      reader: { get } as any,
      path: 'spec',
      refusesUnknown: true,
    });
  };

  it('is accepted with a warning if the zone is cordoned', async () => {
    assert.deepEqual(await verdict(false), { errors: [], warnings: [] });
    const { errors, warnings } = await verdict(true);
    assert.deepEqual(errors, []);
    assert.match(warnings.join(), /^spec.failureDomain: VSphereDeploymentZone a is cordoned/);
  });
});
