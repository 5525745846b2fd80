import { VSphereError } from '../errors.ts';
import type { AnyMethodFault, LocalizedMethodFault } from './types.generated.ts';

function explain(fault: AnyMethodFault, text: string | undefined): string {
  const details = (fault.faultMessage ?? []).flatMap(({ message }) => message ?? []);
  if (fault._type === 'NoPermission' && fault.privilegeId) {
    const target = fault.object ? ` on ${fault.object.type} ${fault.object.value}` : '';
    details.push(`Grant the account ${fault.privilegeId}${target}.`);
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
