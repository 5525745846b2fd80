export function without(items: readonly string[], others: readonly string[]): string[] {
  return items.filter((item) => !others.includes(item));
}

export function haveSameItems(a: readonly string[], b: readonly string[]): boolean {
  const items = new Set(a);
  return items.size === new Set(b).size && b.every((item) => items.has(item));
}

/** The item whose rank is lowest, comparing the ranks' parts in turn. Of equals, the first. */
export function best<T>(items: readonly T[], rankOf: (item: T) => (number | boolean)[]): T | undefined {
  let leader: { item: T; rank: number[] } | undefined;
  for (const item of items) {
    const rank = rankOf(item).map(Number);
    const toBeat = leader?.rank ?? [];
    const difference = rank.map((part, index) => part - (toBeat[index] ?? Infinity)).find(Boolean) ?? 0;
    if (!leader || difference < 0) leader = { item, rank };
  }
  return leader?.item;
}
