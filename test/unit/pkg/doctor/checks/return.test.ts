import assert from 'node:assert/strict';
import { returnCheck } from '../../../../../pkg/doctor/checks/return.ts';

describe('the check of a return to Go CAPV', () => {
  const dataDisks = [{}, { datastore: 'fast' }, { storagePolicyName: 'gold' }];
  const spec = { template: 't', network: {}, dataDisks };
  for (const [kind, path, content] of [
    ['VSphereVM', 'spec', spec],
    ['VSphereMachineTemplate', 'spec.template.spec', { template: { spec } }],
  ] as const)
    it(`warns of each data disk of a ${kind} that has storage of its own`, () => {
      const object = { apiVersion: 'infrastructure.cluster.x-k8s.io/v1beta2', kind, spec: content };
      const findings = returnCheck.run({ objects: [object], plannedVms: [], isReturning: true } as any);
      assert.deepEqual(
        findings.flat().map(({ severity, reason, field }: any) => `${severity} ${reason} ${field}`),
        [
          `warning LostOnReturn ${path}.dataDisks[1].datastore`,
          `warning LostOnReturn ${path}.dataDisks[2].storagePolicyName`,
        ],
      );
    });

  it('warns of a cordon', () => {
    const object = {
      apiVersion: 'infrastructure.cluster.x-k8s.io/v1beta2',
      kind: 'VSphereDeploymentZone',
      spec: { cordoned: true },
    };
    const findings = returnCheck.run({ objects: [object], plannedVms: [], isReturning: true } as any);
    assert.deepEqual(
      findings.flat().map(({ severity, field }: any) => `${severity} ${field}`),
      ['warning spec.cordoned'],
    );
  });
});
