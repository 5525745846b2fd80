import assert from 'node:assert/strict';
import { pciDevicesToAdd, pciRemarks } from '../../../../pkg/vm/pci.ts';
import { buildReconfigureSpec } from '../../../../pkg/vm/reconfigure-spec.ts';
import { disk, specWith, vmWith } from './support.ts';

const card = { vendorId: 1, deviceId: 2 };
const grid = { vGPUProfile: 'grid' };

describe('buildReconfigureSpec', () => {
  const vm = vmWith({
    changeVersion: 'v1',
    settings: { 'capv-ts.disks': '1000:0,1000:1' },
    devices: [disk(0, 'node'), disk(1, 'node_1'), disk(2, 'volume')],
  });
  for (const [name, spec, isFirst, policyId, expected] of [
    ['a plain VM', {}, true, undefined, [undefined, undefined, undefined]],
    ['a policy', {}, true, 'p', [1, ['edit 2000', 'edit 2001'], 'v1']],
    ['an encrypted home', { cryptoProfile: 'e' }, true, 'p', [undefined, ['edit 2000', 'edit 2001'], 'v1']],
    [
      'PCI devices',
      { pciDevices: [card, grid] },
      true,
      undefined,
      [undefined, ['add -300', 'add -301'], 'v1'],
    ],
    ['a VM that has run', { pciDevices: [card] }, false, 'p', [undefined, undefined, undefined]],
  ] as [string, object, boolean, string | undefined, unknown][]) {
    it(name, () => {
      const built = buildReconfigureSpec(
        specWith(spec),
        vm,
        { kind: 'configure', settings: {}, isFirst },
        policyId,
      );
      const changes = built.deviceChange?.map(({ operation, device }) => `${operation} ${device.key}`);
      assert.deepEqual([built.vmProfile?.length, changes, built.changeVersion], expected);
    });
  }
});

describe('PCI devices', () => {
  for (const [name, present, wanted, lacking] of [
    ['all there', [grid, card], [card, grid], []],
    ['one of two alike', [card], [card, card], [1]],
    ['another label', [card], [{ ...card, customLabel: 'left' }], [0]],
    ['another card and profile', [card, grid], [{ ...card, deviceId: 3 }, { vGPUProfile: 'big' }], [0, 1]],
  ] as [string, object[], object[], number[]][]) {
    it(name, () => {
      const vm = vmWith({ devices: pciDevicesToAdd(specWith({ pciDevices: present }), vmWith()) });
      const spec = specWith({ pciDevices: wanted });
      assert.equal(pciDevicesToAdd(spec, vm).length, lacking.length);
      assert.deepEqual((pciRemarks(spec, vm).join().match(/\d+/g) ?? []).map(Number), lacking);
    });
  }
});
