// Bootstrap data holds join tokens, and on a control plane node the cluster's private keys.
import { marks } from '../../vm/marks.ts';
import type { Examination, ExistingVm } from '../examination/examination.ts';
import type { Check, CheckOutcome } from './check.ts';

function ofVm({ relations }: Examination, { object, ownership }: ExistingVm): CheckOutcome[] {
  if (!ownership) return ['skipped'];
  // The provider blanks its own VMs by default, and a node that has not joined needs its data.
  if (ownership.kind !== 'owned' || ownership.vm.settings[marks.owner] || !relations.hasNode(object))
    return [];
  if (!ownership.vm.readable) return ['skipped'];
  if (!ownership.vm.bootstrapDigest) return [[]];
  const message =
    'the VM was taken over and still holds its bootstrap data, which anyone who may read its settings can read: set spec.bootstrapDataPolicy of its VSphereMachine to BlankAfterJoin, or replace the Machine';
  return [[{ severity: 'warning', object, reason: 'BootstrapDataKept', message }]];
}

export const bootstrapDataCheck: Check = {
  name: 'bootstrap-data',
  run: (examination) => examination.vms.flatMap((vm) => ofVm(examination, vm)),
};
