/** A blocker, or a note that stops nothing. */
export interface Finding {
  /** As kubectl takes it, such as machines.machine.openshift.io/NAME. */
  object: string;
  reason: string;
  message: string;
}

/** Each entry is a test, a reason and a message. */
export function findingsOn(object: string, ...entries: [unknown, string, string][]): Finding[] {
  return entries.filter(([applies]) => applies).map(([, reason, message]) => ({ object, reason, message }));
}
