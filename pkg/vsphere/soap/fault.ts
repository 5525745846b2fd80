import { VSphereError } from '../errors.ts';
import type { AnyMethodFault, LocalizedMethodFault } from './types.generated.ts';

function explain(fault: AnyMethodFault, text: string | undefined): string {
  const details = (fault.faultMessage ?? []).flatMap(({ message }) => message ?? []);
  if (fault._type === 'NoPermission') {
    // From 7.0 U3 on, vCenter lists everything that is missing, and may leave out the older two fields.
    const missing = fault.missingPrivileges ?? [
      { entity: fault.object, privilegeIds: fault.privilegeId ? [fault.privilegeId] : [] },
    ];
    for (const { entity, privilegeIds = [] } of missing) {
      const target = entity ? ` on ${entity.type} ${entity.value}` : '';
      if (privilegeIds.length > 0) details.push(`Grant the account ${privilegeIds.join(', ')}${target}.`);
    }
  }
  const sentences = [...new Set([text, ...details])].filter(Boolean);
  return sentences.length > 0 ? `${sentences.join(' ')} (${fault._type})` : fault._type;
}

/** vCenter's own refusal, from a call, a task or a property that could not be read. */
export class Fault extends VSphereError {
  /** `_type` is the name that vCenter sent, also for faults that have no generated type. */
  readonly detail: AnyMethodFault;

  constructor(action: string, { fault, localizedMessage }: LocalizedMethodFault) {
    super(
      fault._type === 'NoPermission' ? 'PermissionDenied' : 'TaskFailed',
      `${action} failed: ${explain(fault, localizedMessage)}`,
    );
    this.detail = fault;
  }
}

export function isFault(error: unknown, type: AnyMethodFault['_type']): error is Fault {
  return error instanceof Fault && error.detail._type === type;
}

/** Whether vCenter says that this very object does not exist: the same fault also tells of others that a call names. */
export function isGone(error: unknown, id: string): boolean {
  const detail = error instanceof Fault ? error.detail : undefined;
  return detail?._type === 'ManagedObjectNotFound' && detail.obj?.value === id;
}
