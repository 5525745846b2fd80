import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { Option, program } from 'commander';
import { stringify } from 'yaml';
import { managerImage } from '../cmd/manifests/image-flag.ts';
import { operatorConfigMap } from './generate/operator.ts';
import { VERSION, writeRelease } from './generate/release.ts';

await program
  .name('npm run release --')
  .description(
    'Writes a clusterctl repository, a clusterctl.yaml for it, and a ConfigMap for cluster-api-operator. ' +
      'Prints the path of the components.',
  )
  .argument('[directory]', 'where to write them', 'out')
  .option('--registry <host/path>', `where the image capv-ts:${VERSION} was pushed`, (registry) =>
    managerImage(`${registry.replace(/\/$/, '')}/capv-ts:${VERSION}`),
  )
  .addOption(
    new Option('--image <reference>', 'the whole name of the image, for another name, tag or a digest')
      .argParser(managerImage)
      .conflicts('registry'),
  )
  .exitOverride(({ exitCode }) => process.exit(exitCode === 0 ? 0 : 2))
  .action(async (directory: string, flags: { registry?: string; image?: string }) => {
    const release = await writeRelease(directory, VERSION, flags.image ?? flags.registry);
    const providers = [{ name: 'vsphere', type: 'InfrastructureProvider', url: release.componentsPath }];
    await writeFile(join(directory, 'clusterctl.yaml'), stringify({ providers }, { lineWidth: 0 }));
    await writeFile(join(directory, 'operator-configmap.yaml'), operatorConfigMap(release));
    console.log(release.componentsPath);
  })
  .parseAsync();
