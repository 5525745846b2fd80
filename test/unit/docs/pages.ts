import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { PROJECT_ROOT } from '../../../hack/sandbox/command.ts';
import { headingAnchor } from '../../../hack/generate/heading-anchor.ts';

export const read = (path: string) => readFileSync(join(PROJECT_ROOT, path), 'utf8');

/** Paths from the repository's root. */
export const filesBelow = (folder: string, ending: string) =>
  readdirSync(join(PROJECT_ROOT, folder), { recursive: true, encoding: 'utf8' })
    .filter((name) => name.endsWith(ending))
    .map((name) => join(folder, name));

export const firstGroups = (text: string, pattern: RegExp) =>
  Array.from(text.matchAll(pattern), ([, group]) => group!);

function pageAt(path: string) {
  const fence = /^( *)```(\w*)\n(.*?)^ *```$/gms;
  const text = read(path);
  const prose = text.replaceAll(fence, '');
  return {
    path,
    prose,
    /** Fenced code. */
    blocks: Array.from(text.matchAll(fence), ([, indent, language, code]) => ({
      language,
      code: code!.replaceAll(new RegExp(`^${indent}`, 'gm'), ''),
    })),
    /** Code within a line. */
    spans: firstGroups(prose, /(?<!\\)`([^`]+)`/g),
    /** The text from each heading to the next, by anchor. */
    sections: new Map(
      prose
        .split(/^#+ /m)
        .slice(1)
        .toReversed()
        .map((section) => [headingAnchor(section.split('\n')[0]!), section]),
    ),
  };
}

export const pages = ['README.md', 'CONTRIBUTING.md', ...filesBelow('docs', '.md')].map(pageAt);

export const pageOf = (path: string) => pages.find((page) => page.path === path);
