import { program } from 'commander';
import { writeRelease } from './generate/release.ts';

await program
  .name('npm run release --')
  .description('Writes a clusterctl repository and prints the path of its components file.')
  .argument('[directory]', 'where to write it', 'out')
  .action(async (directory: string) => {
    console.log((await writeRelease(directory)).componentsPath);
  })
  .parseAsync();
