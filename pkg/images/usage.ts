// Decides what uses each image. Deleting an image destroys its linked clones, so any doubt rules out `Unused`.
import { posix } from 'node:path';
import { uniqBy } from 'es-toolkit/array';
import { listOf } from '../../api/list-of.ts';
import { byName, compareText, groupBy } from '../common/collections.ts';
import type { ListedItem } from '../vsphere/services/library.ts';
import type { HeldVm, Holdings, StoredFile } from './holdings.ts';
import type { Meanings } from './lookups.ts';
import { labelOf, type Reference, type References, type Referrer } from './references.ts';

export type Survey = Holdings & Meanings;

export interface Dependent {
  server: string;
  id: string;
  name: string;
  /** Its VSphereVM, if it is of this management cluster. */
  machine?: Referrer;
}

export interface Image {
  server: string;
  kind: 'Template' | 'VM' | 'LibraryItem';
  id: string;
  name: string;
  path?: string;
  library?: string;
  sha256?: string;
  verdict: 'InUse' | 'Unknown' | 'Unused';
  /** The VMs that share a disk file with it. */
  linkedClones: Dependent[];
  /** The objects from which a new VM would be made of it. */
  neededBy: Referrer[];
  /** The machines that were made of it, and have disks of their own. */
  fullClones: Referrer[];
  /** Why it is `Unknown`. */
  doubts: string[];
}

export interface Judged {
  image: Image;
  /** The URLs of the datastores that hold its disks. */
  urls: string[];
}

interface Source {
  survey: Survey;
  id: string;
  name: string;
  vm?: HeldVm;
  item?: ListedItem;
}

/** A file whose datastore is not known may be on any. */
export function mayBeSame(a: StoredFile, b: StoredFile): boolean {
  if (a.objectId !== undefined && a.objectId === b.objectId) return true;
  return a.path === b.path && (a.url === undefined || b.url === undefined || a.url === b.url);
}

function sourcesOf(survey: Survey): Source[] {
  const { vms, items, found } = survey;
  const named = new Set([...found.values()].flat());
  const inLibrary = new Set(items.map(({ vm }) => vm));
  return [
    ...vms
      .filter(({ id, isTemplate }) => (isTemplate || named.has(id)) && !inLibrary.has(id))
      .map((vm) => ({ survey, id: vm.id, name: vm.name, vm })),
    ...items.map((item) => ({
      survey,
      id: item.id,
      name: item.name,
      item,
      vm: vms.find(({ id }) => id === item.vm),
    })),
  ];
}

function dependentsIn(surveys: readonly Survey[]): (image: HeldVm) => { server: string; vm: HeldVm }[] {
  const all = surveys.flatMap(({ server, vms }) =>
    vms.flatMap((vm) => vm.disks.map((file) => ({ server, vm, file }))),
  );
  const byPath = new Map(groupBy(all, ({ file }) => file.path));
  const byObject = new Map(groupBy(all, ({ file }) => file.objectId));
  return (image) =>
    uniqBy(
      image.disks.flatMap((own) =>
        [...(byPath.get(own.path) ?? []), ...(byObject.get(own.objectId ?? '') ?? [])].filter(
          ({ vm, file }) => vm !== image && mayBeSame(own, file),
        ),
      ),
      ({ vm }) => vm,
    );
}

function mentions({ texts = [], prefix }: Reference, { id, name, vm }: Source): boolean {
  if (prefix !== undefined && name.startsWith(prefix)) return true;
  return texts.some((text) => [id, name, vm?.instanceUuid].includes(posix.basename(text)));
}

/** A name that finds nothing may mean an image that was moved or renamed, or that the account cannot see. */
function unresolvedIn(survey: Survey, surveys: readonly Survey[]): string[] {
  return [...survey.found.keys()]
    .filter((reference) => reference.biosUuid === undefined)
    .filter((reference) => !surveys.some(({ found }) => found.get(reference)?.length))
    .map(
      ({ by, lookups: [first] }) =>
        `${labelOf(by)} names ${JSON.stringify(first?.template)}, which was not found: correct or delete it`,
    );
}

/** A VM can depend only on disks that its host reaches. */
function unreadNear(urls: readonly string[], { server, vms, mounts }: Survey): string[] {
  const names = vms
    .filter(({ isWhole, host = '' }) => {
      if (isWhole) return false;
      const stores = mounts.get(host) ?? [];
      return stores.length === 0 || stores.some(({ url }) => url === undefined || urls.includes(url));
    })
    .map(({ id, name }) => `${name} (${id})`);
  return names.length > 0 ? [`the disks of these VMs in ${server} cannot be read: ${listOf(names)}`] : [];
}

function doubtsAbout(
  { survey, vm, item }: Source,
  urls: readonly string[],
  surveys: readonly Survey[],
): string[] {
  const published = item?.library.isPublished ? ['its library is published, and subscribers may use it'] : [];
  if (item?.kind === 'ovf') return published;
  if (!vm?.isWhole || vm.disks.length === 0 || vm.disks.some(({ url }) => url === undefined))
    return [...published, `its own disks cannot be read${vm?.outage ? `, since ${vm.outage}` : ''}`];
  const sharing = surveys.filter(
    (other) => other === survey || other.stores.some(({ url }) => url !== undefined && urls.includes(url)),
  );
  return [
    ...published,
    ...(survey.cloning.has(vm.id) ? ['it is being cloned'] : []),
    ...sharing.flatMap((other) => [...other.doubts, ...unreadNear(urls, other)]),
  ];
}

/** An image that comes out as `Unused` may still have linked clones that no vCenter shows. */
export function judge(surveys: readonly Survey[], { references, doubts: general }: References): Judged[] {
  const dependentsOf = dependentsIn(surveys);
  const machines = new Map(
    references.flatMap(({ biosUuid, by }) => (biosUuid ? [[biosUuid, by] as const] : [])),
  );
  const sources = surveys
    .flatMap(sourcesOf)
    .map((source) => ({ ...source, dependents: source.vm ? dependentsOf(source.vm) : [] }));
  const linked = new Set(sources.flatMap(({ dependents }) => dependents.map(({ vm }) => vm.biosUuid)));
  const unresolved = new Map(surveys.map((survey) => [survey, unresolvedIn(survey, surveys)]));
  const judged = sources.map((source): Judged => {
    const { survey, id, name, vm, item, dependents } = source;
    const users = references.filter(
      (reference) =>
        survey.found.get(reference)?.some((each) => each === id || each === vm?.id) ||
        mentions(reference, source),
    );
    const needing = users.filter(({ biosUuid }) => biosUuid === undefined).map(({ by }) => by);
    const urls = [...new Set(vm?.disks.flatMap(({ url }) => url ?? []))];
    const isInUse = needing.length > 0 || dependents.length > 0;
    const doubts = isInUse
      ? []
      : [
          ...general,
          ...survey.doubts,
          ...(unresolved.get(survey) ?? []),
          ...doubtsAbout(source, urls, surveys),
        ];
    const image: Image = {
      server: survey.server,
      kind: item ? 'LibraryItem' : vm?.isTemplate ? 'Template' : 'VM',
      id,
      name,
      path: vm && survey.paths.get(vm.id),
      library: item?.library.name,
      sha256: vm?.sha256,
      verdict: isInUse ? 'InUse' : doubts.length > 0 ? 'Unknown' : 'Unused',
      linkedClones: dependents
        .map(({ server, vm: clone }) => ({
          server,
          id: clone.id,
          name: clone.name,
          machine: machines.get(clone.biosUuid ?? ''),
        }))
        .toSorted(byName),
      neededBy: uniqBy(needing, labelOf),
      fullClones: users
        .filter(({ biosUuid }) => biosUuid !== undefined && !linked.has(biosUuid))
        .map(({ by }) => by),
      doubts: [...new Set(doubts)],
    };
    return { image, urls };
  });
  const keyOf = ({ image: { server, name, id } }: Judged): string => `${server} ${name} ${id}`;
  return judged.toSorted((a, b) => compareText(keyOf(a), keyOf(b)));
}
