// Reports what this provider would do with the objects and VMs that Go CAPV left.
import { annotations, infrastructureGroup } from '../../../api/names.ts';
import type { KubeObject, Resource } from '../../../api/objects.ts';
import { fileOf } from '../../vm/devices.ts';
import { nextStep } from '../../vm/next-step.ts';
import { foreignDisks } from '../../vm/own-disks.ts';
import { staysOff } from '../../vm/rhcos.ts';
import type { Vm } from '../../vsphere/inventory/vm.ts';
import type { Examination, ExistingVm } from '../examination/examination.ts';
import { type Check, type CheckOutcome, type Severity, unfinished } from './check.ts';

const supervisorClusters: Resource<KubeObject> = {
  group: `vmware.${infrastructureGroup}`,
  version: 'v1beta1',
  kind: 'VSphereCluster',
  plural: 'vsphereclusters',
  namespaced: true,
};

type Remark = [Severity, reason: string, message: string];

function remarksOnOwned({ metadata, spec, status }: ExistingVm['object'], vm: Vm): Remark[] {
  if (!vm.readable) {
    const message =
      'vCenter cannot reach the host or the files of the VM, so it cannot be examined: restore them first';
    return [['warning', 'VMInaccessible', message]];
  }
  const step = staysOff(spec, vm, status?.ready === true) ? undefined : nextStep(metadata.name, spec, vm);
  const action = step?.kind === 'powerOn' ? 'powered on' : 'configured and powered on';
  const starts = `the VM is not running, and would be ${action}: to keep it off, give the VSphereVM the annotation ${annotations.paused}`;
  const stays = `the VM ${vm.powerState === 'poweredOn' ? 'runs' : 'is stopped'}, and would not be touched. The VSphereVM gains annotations that record it, such as ${annotations.instanceUuid}`;
  const remarks: Remark[] = [step ? ['warning', 'VMWillStart', starts] : ['note', 'VMUntouched', stays]];
  const kept = foreignDisks(vm, vm.devices, spec.dataDisks).map(fileOf);
  if (kept.length > 0) {
    const message = `when the VM is deleted, these disks would be detached and kept, where Go CAPV deletes them: ${kept.join(', ')}`;
    remarks.push(['note', 'DisksKept', message]);
  }
  return remarks;
}

function remarksOf(object: ExistingVm['object'], ownership: NonNullable<ExistingVm['ownership']>): Remark[] {
  if (ownership.kind === 'owned') return remarksOnOwned(object, ownership.vm);
  if (ownership.kind === 'unproven') return [['failure', 'OwnershipUnproven', ownership.message]];
  if (ownership.kind !== 'absent') return [['failure', 'OwnershipConflict', ownership.message]];
  const { biosUUID } = object.spec;
  if (!biosUUID) {
    const message = 'there is no VM yet. One would be cloned, unless a clone that is running now makes it';
    return [['note', 'VMToClone', message]];
  }
  const message = `vCenter shows no VM with BIOS UUID ${biosUUID}, and none would be cloned: register it again, or delete the Machine`;
  return [['failure', 'NotFoundByBIOSUUID', message]];
}

function ofVm({ object, ownership }: ExistingVm): CheckOutcome {
  if (!ownership) return 'skipped';
  return remarksOf(object, ownership).map(([severity, reason, message]) => ({
    severity,
    object,
    reason,
    message,
  }));
}

async function ofSupervisorMode({ reader, namespace }: Examination): Promise<CheckOutcome[]> {
  const { items } = await reader.list(supervisorClusters, { namespace });
  const message = 'this cluster uses supervisor mode, which only Go CAPV has: do not replace it here';
  return items.map((object) => [{ severity: 'failure', object, reason: 'SupervisorMode', message }]);
}

export function isForTakeover({ object, ownership }: ExistingVm): boolean {
  return (
    object.metadata.annotations?.[annotations.instanceUuid] === undefined || ownership?.kind === 'unproven'
  );
}

export const takeoverCheck: Check = {
  name: 'takeover',
  run: async (examination) => [
    ...examination.vms.filter(isForTakeover).map(ofVm),
    ...(examination.isLive
      ? await ofSupervisorMode(examination).catch((error: Error) => [unfinished(error)])
      : []),
  ],
};
