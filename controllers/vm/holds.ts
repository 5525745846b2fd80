// Says why a VSphereVM cannot go on with its VM, and what its user can do about that.
import { annotations } from '../../api/names.ts';
import type { VSphereVM } from '../../api/v1beta2/vsphere-vm.ts';
import type { Cause } from '../../pkg/common/errors.ts';
import { labelOf } from '../../pkg/vm/ownership.ts';
import type { Unowned } from '../../pkg/vm/presence.ts';
import { inaccessible } from '../../pkg/vm/removal-step.ts';
import { displayName } from '../../pkg/vsphere/inventory/vm.ts';
import type { Ref } from '../../pkg/vsphere/soap/schema.ts';
import type { Run } from './run.ts';

function annotate({ metadata }: VSphereVM, key: string, value: string): string {
  return `\`kubectl -n ${metadata.namespace} annotate vspherevm ${metadata.name} --overwrite ${key}=${value}\``;
}

export function holdOf({ object, claim, view }: Run, presence: Unowned): Cause {
  const uuids = `BIOS UUID ${claim.biosUuid}${claim.instanceUuid ? ` and instance UUID ${claim.instanceUuid}` : ''}`;
  const restored = `was restored from backup, give the copy's instance UUID in the annotation ${annotations.linkTo}`;
  const orLink = `If it ${restored}`;
  const nameOf = ({ value }: Ref): string | undefined => {
    const name = view.get<'HostSystem' | 'Datastore'>(value)?.properties.name;
    return name && displayName(name);
  };
  switch (presence.kind) {
    case 'foreign':
    case 'ambiguous':
      return { reason: 'OwnershipConflict', message: presence.message };
    case 'unproven':
      return { reason: 'OwnershipUnproven', message: presence.message };
    case 'inaccessible': {
      const remedy = 'if its host has just failed, wait for vSphere HA to restart it. Otherwise restore';
      const { reason, message } = inaccessible(presence.vm, nameOf, remedy);
      return { reason, message: `${message}. Only if it is lost for good and ${restored}` };
    }
    case 'hidden': {
      const host = object.status?.host ? `, last on host ${object.status.host},` : '';
      const message = `VM ${claim.vmId ?? object.metadata.name}${host} exists, but the account may no longer see it: give the account its role on the VM again. ${orLink}`;
      return { reason: 'VMNotVisible', message };
    }
    case 'restored': {
      const copies = presence.copies.map((vm) => `${labelOf(vm)} with instance UUID ${vm.instanceUuid}`);
      const uuid = copies.length === 1 ? presence.copies[0]?.instanceUuid : undefined;
      const message = `vCenter does not show the VM, but has a copy of it: ${copies.join(', ')}. If that is the node, restored, link it with ${annotate(object, annotations.linkTo, uuid ?? 'INSTANCE-UUID')}`;
      return { reason: 'VMRestored', message };
    }
    case 'neverSeen': {
      const message = `vCenter shows the account no VM with ${uuids}, which may be gone, unregistered or hidden from the account: register it again, or give the account its role on it. ${orLink}`;
      return { reason: 'NotFoundByBIOSUUID', message };
    }
    case 'unregistered': {
      const message = `VM ${claim.vmId} has left vCenter's inventory and may still run, since ${presence.why}: register it again, or delete its files. ${orLink}`;
      return { reason: 'VMUnregistered', message };
    }
    case 'gone': {
      const message = `vCenter has no VM with ${uuids} any more: register it again, or delete the Machine to have it replaced`;
      return { reason: 'NotFoundByBIOSUUID', message };
    }
  }
}

/** Any deletion that holds can be ended this way. */
export function orAbandon(object: VSphereVM, { reason, message }: Cause): Cause {
  const command = annotate(object, annotations.abandon, 'true');
  return {
    reason,
    message: `${message.replace(/\.$/, '')}. To end the deletion now and leave the VM as it is, run ${command}`,
  };
}
