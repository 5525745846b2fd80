/** What moves as one: a MachineSet with its Machines, or a Machine that has no set. */
export interface Unit {
  kind: 'MachineSet' | 'Machine';
  name: string;
}

export function titleOf({ kind, name }: Unit): string {
  return `${kind}/${name}`;
}

/** The value of each pause and the owner of each hook that we set, so that we lift no one else's. */
export function markOf(unit: Unit): string {
  return `capv-ts migrate ${titleOf(unit)}`;
}

/** Of the unit's journal and fence. */
export function recordNameOf({ kind, name }: Unit): string {
  return `capv-ts-migration-${kind.toLowerCase()}-${name}`;
}
