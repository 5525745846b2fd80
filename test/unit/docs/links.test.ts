import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { PROJECT_ROOT } from '../../../hack/sandbox/command.ts';
import { firstGroups, pageOf, pages } from './pages.ts';

const links = pages.flatMap(({ path, prose }) =>
  firstGroups(prose, /\]\((?!https?:)([^)]+)\)/g).map((link) => {
    const [file, anchor] = link.split('#');
    return { from: path, link, target: file ? join(dirname(path), file) : path, anchor };
  }),
);

const exists = (path: string) => existsSync(join(PROJECT_ROOT, path));

describe("the manual's links", () => {
  it('lead to a file, and to a heading in it', () => {
    const broken = links.filter(({ target, anchor }) =>
      anchor ? !pageOf(target)?.sections.has(anchor) : !exists(target),
    );
    assert.deepEqual(
      broken.map(({ from, link }) => `${from}: ${link}`),
      [],
    );
  });

  it('reach every page from the README', () => {
    const reached = new Set(['README.md']);
    for (const path of reached) for (const { from, target } of links) if (from === path) reached.add(target);
    assert.deepEqual(
      pages.map(({ path }) => path).filter((path) => !reached.has(path)),
      [],
    );
  });

  it('name only source files that exist', () => {
    const source = /^(api|config|controllers|docs|hack|pkg|test|\.ci)\/[\w./-]+$/;
    const missing = pages.flatMap(({ path, spans }) =>
      spans.filter((span) => source.test(span) && !exists(span)).map((span) => `${path}: ${span}`),
    );
    assert.deepEqual(missing, []);
  });
});
