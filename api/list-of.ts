const maxListed = 20;

/** Names for a message: sorted, so that it does not change with their order, and not too many. */
export function listOf(names: readonly string[]): string {
  const more = names.length > maxListed ? ` and ${names.length - maxListed} more` : '';
  return names.toSorted().slice(0, maxListed).join(', ') + more;
}
