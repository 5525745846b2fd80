import assert from 'node:assert/strict';
import { hostTiesOf, mobilityIn } from '../../../../../pkg/vsphere/clusters/mobility.ts';
import { whyStuck } from '../../../../../pkg/vsphere/clusters/residents.ts';

const key = { type: 'VirtualMachine', value: 'vm-1' };
const on = { _type: 'ClusterConfigInfoEx', drsConfig: { enabled: true }, dasConfig: { enabled: true } };
const manual = [{ key, enabled: true, behavior: 'manual' }];
const priority = (restartPriority: string) => [{ key, dasSettings: { restartPriority } }];
const low = { enabled: true, defaultVmSettings: { restartPriority: 'low' } };

describe('what DRS and HA may do with a VM', () => {
  // prettier-ignore
  const settings: [string, object, string, number][] = [
    ['the defaults', on, 'fullyAutomated', 3],
    ['a host on its own', { _type: 'ComputeResourceConfigInfo' }, 'off', 0],
    ['DRS off, whatever the VM says', { ...on, drsConfig: { enabled: false }, drsVmConfig: manual }, 'off', 3],
    ['an override of the level', { ...on, drsVmConfig: manual }, 'manual', 3],
    ['an override that turns DRS off', { ...on, drsVmConfig: [{ key, enabled: false }] }, 'off', 3],
    ['overrides that are not allowed', { ...on, drsConfig: { enabled: true, enableVmBehaviorOverrides: false }, drsVmConfig: manual }, 'fullyAutomated', 3],
    ['an override of the priority', { ...on, dasConfig: low, dasVmConfig: priority('highest') }, 'fullyAutomated', 5],
    ["an override that names the cluster's priority", { ...on, dasConfig: low, dasVmConfig: priority('clusterRestartPriority') }, 'fullyAutomated', 2],
    ['restarts turned off for the VM', { ...on, dasVmConfig: priority('disabled') }, 'fullyAutomated', 0],
    ['no host monitoring', { ...on, dasConfig: { enabled: true, hostMonitoring: 'disabled' } }, 'fullyAutomated', 0],
  ];
  for (const [title, info, drs, restartPriority] of settings)
    it(`follows ${title}`, () => assert.deepEqual(mobilityIn(info as any)(key), { drs, restartPriority }));

  it('is not migrated while it is inaccessible or asks a question', () => {
    const states: any[] = [
      { 'runtime.connectionState': 'connected' },
      { 'runtime.connectionState': 'inaccessible' },
      { 'runtime.connectionState': 'connected', 'runtime.question': { id: '1' } },
    ];
    assert.deepEqual(
      states.map((properties) => whyStuck({ properties })),
      [undefined, 'is inaccessible', 'waits for the answer to a question'],
    );
  });

  const drive = (backing: string, connected: boolean) => ({
    _type: 'VirtualCdrom',
    backing: { _type: backing },
    connectable: { connected },
  });
  // prettier-ignore
  const devices: [string, object, string?][] = [
    ['DirectPath I/O', { _type: 'VirtualPCIPassthrough', backing: { _type: 'VirtualPCIPassthroughDynamicBackingInfo' } }, 'a PCI passthrough device'],
    ['a vGPU', { _type: 'VirtualPCIPassthrough', backing: { _type: 'VirtualPCIPassthroughVmiopBackingInfo' } }, 'a vGPU'],
    ['SR-IOV', { _type: 'VirtualSriovEthernetCard' }, 'an SR-IOV adapter'],
    ['a shared bus', { _type: 'ParaVirtualSCSIController', sharedBus: 'virtualSharing' }, 'a shared SCSI bus'],
    ['an ordinary bus', { _type: 'ParaVirtualSCSIController', sharedBus: 'noSharing' }],
    ["a host's drive", drive('VirtualCdromAtapiBackingInfo', true), "a host's CD drive"],
    ['a disconnected drive', drive('VirtualCdromAtapiBackingInfo', false)],
    ['an ISO file', drive('VirtualCdromIsoBackingInfo', true)],
  ];
  for (const [title, device, tie] of devices)
    it(`is ${tie ? 'tied' : 'not tied'} to its host by ${title}`, () =>
      assert.deepEqual(hostTiesOf([device as any]), tie ? [tie] : []));
});
