import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { program } from 'commander';
import { stringify } from 'yaml';
import { writeRelease } from './generate/release.ts';

await program
  .name('npm run release --')
  .description(
    'Writes a clusterctl repository, and a clusterctl.yaml for it. Prints the path of the components.',
  )
  .argument('[directory]', 'where to write it', 'out')
  .option('--registry <host/path>', 'where the image capv-ts was pushed', 'localhost')
  .action(async (directory: string, { registry }: { registry: string }) => {
    const { componentsPath } = await writeRelease(directory);
    const providers = [{ name: 'vsphere', type: 'InfrastructureProvider', url: componentsPath }];
    const images = { 'infrastructure-vsphere': { repository: registry } };
    await writeFile(join(directory, 'clusterctl.yaml'), stringify({ providers, images }, { lineWidth: 0 }));
    console.log(componentsPath);
  })
  .parseAsync();
