import { keyOf } from '../../api/objects.ts';
import { groupBy } from '../../pkg/common/collections.ts';
import type { ImageList } from '../../pkg/images/list.ts';
import type { Referrer } from '../../pkg/images/references.ts';
import type { Image } from '../../pkg/images/usage.ts';
import { counted, type Paint, printable } from '../common/output.ts';

const maxNamed = 5;

const headings: Record<Image['verdict'], [text: string, style: Parameters<Paint>[0]]> = {
  InUse: ['In use', 'bold'],
  Unknown: ['Unknown, so keep them', 'yellow'],
  Unused: ['Unused', 'green'],
};

function counting(noun: string, names: readonly string[]): string[] {
  if (names.length === 0) return [];
  const more = names.length > maxNamed ? ', …' : '';
  return [`    ${noun} (${names.length}): ${names.slice(0, maxNamed).join(', ')}${more}`];
}

function imageLines({ id, name, path, library, linkedClones, neededBy, fullClones }: Image): string[] {
  const nameOf = (metadata: Referrer): string => keyOf({ metadata });
  return [
    `  ${library === undefined ? (path ?? name) : `${name} in library ${library}`} (${id})`,
    ...counting(
      'linked clones that are machines',
      linkedClones.flatMap(({ machine }) => (machine ? nameOf(machine) : [])),
    ),
    ...counting(
      'other linked clones',
      linkedClones.flatMap((clone) => (clone.machine ? [] : clone.name)),
    ),
    ...groupBy(neededBy, ({ kind }) => kind).flatMap(([kind, objects]) =>
      counting(kind, objects.map(nameOf)),
    ),
    ...counting('full clones, which do not need it', fullClones.map(nameOf)),
  ];
}

/** Images that share their doubts are listed under them once. */
function groupLines(alike: readonly Image[]): string[] {
  const doubts = alike[0]?.doubts ?? [];
  const indent = doubts.length > 0 ? '  ' : '';
  return [
    ...doubts.map((doubt, index) => `  ${index === 0 ? 'Because' : 'And'} ${doubt}`),
    ...alike.flatMap(imageLines).map((line) => indent + line),
  ];
}

export function listLines({ servers, images }: ImageList, paint: Paint): string[] {
  const sections = Object.entries(headings).flatMap(([verdict, [heading, style]]) =>
    groupBy(images, (image) => (image.verdict === verdict ? image.server : undefined)).flatMap(
      ([server, ofServer]) => [
        paint(style, `${heading} (${server})`),
        ...groupBy(ofServer, ({ doubts }) => doubts.join('\n'))
          .flatMap(([, alike]) => groupLines(alike))
          .map(printable),
        '',
      ],
    ),
  );
  if (servers.length === 0) return ['No vCenter could be read.'];
  const countOf = (wanted: Image['verdict']): number =>
    images.filter(({ verdict }) => verdict === wanted).length;
  return [
    ...sections,
    `${counted(images.length, 'image')} in ${servers.join(', ')}: ${countOf('InUse')} in use, ${countOf('Unknown')} unknown, ${countOf('Unused')} unused.`,
    ...(countOf('Unused') > 0
      ? [
          'Unused means that no VM depends on its disks and no object here needs it. Others may still want to clone it.',
        ]
      : []),
  ];
}
