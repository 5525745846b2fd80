/** One item for each id: the last of them, in the place of the first. */
export function distinct<T>(items: readonly T[], idOf: (item: T) => string | undefined): T[] {
  return [...new Map(items.map((item) => [idOf(item), item])).values()];
}
