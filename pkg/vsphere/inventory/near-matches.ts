import { distance } from 'fastest-levenshtein';

const shown = 3;

/** The few candidates whose names are most like `wanted`, closest first. */
export function nearest<T>(wanted: string, candidates: readonly T[], nameOf: (candidate: T) => string): T[] {
  const target = wanted.trim().toLowerCase();
  return candidates
    .map((candidate) => {
      const name = nameOf(candidate);
      const lower = name.toLowerCase();
      const edits = distance(target, lower) / Math.max(target.length, lower.length, 1);
      return { candidate, name, score: lower.includes(target) || target.includes(lower) ? edits / 2 : edits };
    })
    .sort((a, b) => a.score - b.score || (a.name < b.name ? -1 : 1))
    .slice(0, shown)
    .map(({ candidate }) => candidate);
}

/** The sentence that ends a message about a name that was not found. */
export function closest(wanted: string, names: readonly string[]): string {
  const near = nearest(wanted, names, (name) => name).map((name) => JSON.stringify(name));
  return near.length > 0 ? `Closest: ${near.join(', ')}` : 'The account sees none at all';
}
