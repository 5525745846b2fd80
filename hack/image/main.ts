import { program } from 'commander';
import { exitOnSignals, runCommand } from '../sandbox/command.ts';
import { buildImage, IMAGE_TAG } from './build.ts';

exitOnSignals();
await program
  .name('npm run image --')
  .description('Writes the image for linux/amd64 as an OCI layout, with no Docker. Prints its digest.')
  .argument('[directory]', 'where to write it', 'out/image')
  .addHelpText(
    'after',
    `\nExample:\n  npm run image && crane push out/image registry.example.com/capv-ts:${IMAGE_TAG}`,
  )
  .exitOverride(({ exitCode }) => process.exit(exitCode === 0 ? 0 : 2))
  .action((directory: string) =>
    runCommand(async () => {
      console.log(await buildImage(directory));
      return 0;
    }),
  )
  .parseAsync();
