import { readFile } from 'node:fs/promises';
import { program } from 'commander';
import project from '../../package.json' with { type: 'json' };
import { exitOnSignals, runCommand, withProgress } from '../sandbox/command.ts';
import { applicationFiles, SETTINGS } from './application.ts';
import { tarOf } from './layer.ts';
import { requireFreeOrLayout, writeLayout } from './layout.ts';
import { runtimeLayer } from './runtime.ts';

const tag = `v${project.version}`;

async function buildImage(directory: string): Promise<number> {
  requireFreeOrLayout(directory);
  const layers = [
    await readFile(await runtimeLayer()),
    await tarOf(await withProgress('Building the provider', applicationFiles)),
  ];
  console.log(await writeLayout(directory, { tag, settings: SETTINGS, layers }));
  return 0;
}

exitOnSignals();
await program
  .name('npm run image --')
  .description('Writes the image for linux/amd64 as an OCI layout, with no Docker. Prints its digest.')
  .argument('[directory]', 'where to write it', 'out/image')
  .addHelpText(
    'after',
    `\nExample:\n  npm run image && crane push out/image registry.example.com/capv-ts:${tag}`,
  )
  .exitOverride(({ exitCode }) => process.exit(exitCode === 0 ? 0 : 2))
  .action((directory: string) => runCommand(() => buildImage(directory)))
  .parseAsync();
