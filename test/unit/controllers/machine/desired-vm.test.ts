import assert from 'node:assert/strict';
import { annotations } from '../../../../api/names.ts';
import { correctionsOf } from '../../../../controllers/machine/desired-vm.ts';

const spec = { template: 'old', server: 'a', thumbprint: 'T1', folder: 'f', network: { devices: [] } };
const edited = { ...spec, template: 'new', server: 'b', thumbprint: 'T2', folder: undefined };

function vm(instanceUuid: string, reason: string, biosUUID?: string): any {
  return {
    metadata: { name: 'vm', annotations: { [annotations.instanceUuid]: instanceUuid } },
    spec: { ...spec, biosUUID },
    status: { conditions: [{ type: 'VirtualMachineProvisioned', reason }] },
  };
}

describe('correctionsOf', () => {
  const cases = [
    [
      'vCenter was never reached',
      vm('none', 'InvalidCredentials'),
      { folder: null, template: 'new', server: 'b', thumbprint: 'T2' },
      [],
    ],
    [
      'a clone may have been asked for',
      vm('u', 'TaskFailed'),
      { folder: null, template: 'new', thumbprint: 'T2' },
      ['spec.server'],
    ],
    ['the clone is under way', vm('u', 'WaitingForClone'), { thumbprint: 'T2' }, ['spec.server']],
    [
      'the VM exists',
      vm('u', 'Provisioned', 'bios'),
      { thumbprint: 'T2' },
      ['spec.folder', 'spec.template', 'spec.server'],
    ],
  ] as const;
  for (const [when, object, patch, tooLate] of cases) {
    it(`passes on what it may when ${when}`, () =>
      assert.deepEqual(correctionsOf(object, edited), { patch, tooLate }));
  }

  it('finds nothing in an unchanged spec', () => {
    assert.deepEqual(correctionsOf(vm('u', 'Provisioned', 'bios'), spec), { patch: undefined, tooLate: [] });
  });
});
