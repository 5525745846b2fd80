import { VSphereError } from '../errors.ts';
import { nearest } from './near-matches.ts';
import { type Entity, pathOf, segmentsOf } from './paths.ts';
import { alternatives, type Search } from './search.ts';
import type { Tree } from './view.ts';

const maxListed = 5;

function quotedPath(tree: Tree, entity: Entity): string {
  return JSON.stringify(pathOf(tree, entity));
}

function whereOf(tree: Tree, { datacenter }: Search): string {
  return datacenter ? ` in datacenter ${pathOf(tree, datacenter)}` : '';
}

export function ambiguous(
  tree: Tree,
  search: Search,
  field: string,
  value: string | undefined,
  found: readonly Entity[],
): VSphereError {
  const choices = found.map((entity) => `${quotedPath(tree, entity)} (${entity.ref.value})`).sort();
  const subject =
    value === undefined ? `${field} is not set, and there are` : `${field} ${JSON.stringify(value)} matches`;
  return new VSphereError(
    `${search.reason}Ambiguous`,
    `${subject} ${found.length} ${search.noun}s${whereOf(tree, search)}. Set it to the path or id of one: ` +
      choices.slice(0, maxListed).join(', ') +
      (choices.length > maxListed ? ', …' : ''),
  );
}

export function notFound(tree: Tree, search: Search, field: string, value: string | undefined): VSphereError {
  const wanted = segmentsOf(value ?? '').at(-1) ?? '';
  const near = nearest(wanted, alternatives(tree, search), ({ properties }) => properties.name ?? '');
  const closest = near.map((entity) => quotedPath(tree, entity)).join(', ');
  return new VSphereError(
    `${search.reason}NotFound`,
    `no ${search.noun}${value === undefined ? '' : ` ${JSON.stringify(value)}`}${whereOf(tree, search)}: ` +
      `correct ${field}, or create it and let the account see it. ` +
      (closest ? `Closest: ${closest}` : 'The account sees none at all'),
  );
}
