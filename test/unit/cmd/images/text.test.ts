import assert from 'node:assert/strict';
import { importLines } from '../../../../cmd/images/import-text.ts';
import { listLines } from '../../../../cmd/images/list-text.ts';

const plain = (_: unknown, text: string) => text;

describe('the text of the images commands', () => {
  it('names the zones whose own image would win over that of a machine', () => {
    const zones = {
      open: undefined,
      old: { template: 'v1' },
      done: { template: 'v2' },
      library: { contentLibrary: 'l' },
    };
    const targets = Object.entries(zones).map(([zone, zoneImage]) => ({
      zone,
      zoneImage,
      result: 'Present' as const,
    }));
    assert.deepEqual(
      importLines({ name: 'v2', sha256: '', targets }, plain).filter((line) => line.startsWith('- Zone')),
      [
        '- Zone old chooses the image for its machines: set its spec.template to "v2". That replaces no machine.',
        '- Zone library chooses the image for its machines: set its spec.template to "v2", and remove spec.contentLibrary. That replaces no machine.',
      ],
    );
  });

  it('gives shared doubts once, and keeps a name from driving the terminal', () => {
    const unknown = {
      server: 'vc',
      verdict: 'Unknown',
      linkedClones: [],
      neededBy: [],
      fullClones: [],
      doubts: ['x', 'y'],
    };
    const images: any = [
      { ...unknown, id: 'vm-1', name: 'a\u001b' },
      { ...unknown, id: '2', name: 'b', library: 'l' },
    ];
    assert.deepEqual(listLines({ servers: ['vc'], images, failures: [] }, plain), [
      'Unknown, so keep them (vc)',
      '  Because x',
      '  And y',
      '    a\\x1b (vm-1)',
      '    b in library l (2)',
      '',
      '2 images in vc: 0 in use, 2 unknown, 0 unused.',
    ]);
  });
});
