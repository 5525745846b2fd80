import { readFile } from 'node:fs/promises';
import project from '../../package.json' with { type: 'json' };
import { withProgress } from '../sandbox/command.ts';
import { applicationFiles, SETTINGS } from './application.ts';
import { tarOf } from './layer.ts';
import { requireFreeOrLayout, writeLayout } from './layout.ts';
import { runtimeLayer } from './runtime.ts';

export const IMAGE_TAG = `v${project.version}`;

/** Writes the provider's image into a folder as an OCI layout, and returns its digest. */
export async function buildImage(directory: string, { tag = IMAGE_TAG } = {}): Promise<string> {
  requireFreeOrLayout(directory);
  const layers = [
    await readFile(await runtimeLayer()),
    await tarOf(await withProgress('Building the provider', applicationFiles)),
  ];
  return writeLayout(directory, { tag, settings: SETTINGS, layers });
}
