import { type Command, Option } from 'commander';
import type { ImportFlags } from '../../pkg/images/import.ts';
import type { ListFlags } from '../../pkg/images/list.ts';
import { addOptionalVCenterFlags, statedVCenter } from '../common/connection-flags.ts';
import { matching } from '../common/flag-values.ts';
import { finish, outputOption } from '../common/output.ts';

const vcenterHeading = 'A vCenter to log in to with VSPHERE_USERNAME and VSPHERE_PASSWORD:';

type Output = { output: string };

function examples(...lines: string[]): ['after', string] {
  return ['after', `\nExamples:${lines.map((line) => `\n  capv-ts images ${line}`).join('')}`];
}

function importFlags(flags: ImportFlags & Output, command: Command): ImportFlags & Output {
  if (flags.zone || flags.allZones) return statedVCenter(flags, command);
  if (command.getOptionValueSource('server') !== 'cli')
    command.error('error: say where the image goes, with --zone, --all-zones or --server');
  return flags;
}

export function addImagesCommand(program: Command): void {
  const toZones = 'import ubuntu-2404-kube-v1.34.3.ova --all-zones';
  const images = program
    .command('images')
    .description('publish node images, and see what uses them')
    .addHelpText(...examples(toZones, 'list'));

  const importer = images
    .command('import')
    .description('publish an OVA as a VM template; run it again to resume')
    .argument('<file>', 'the OVA')
    .option('--zone <name>', 'a zone to publish to; may be repeated', (name, others?: string[]) => [
      ...(others ?? []),
      name,
    ])
    .addOption(new Option('--all-zones', 'publish to every zone').conflicts('zone'))
    .option('--name <name>', "of the template (default: the file's, without .ova)")
    .option(
      '--sha256 <hex>',
      'the checksum that the file must have',
      matching(/^\s*[\da-f]{64}\s*$/i, '64 hex digits'),
    )
    .option('--folder <name>', "for the template (default: the zone's, else the datacenter's top folder)")
    .addOption(
      new Option('--datacenter <name>', 'without zones (default: the only one)').conflicts([
        'zone',
        'allZones',
      ]),
    )
    .option('--resource-pool <name>', 'or compute cluster, unless the zone has one (default: the only one)')
    .option('--datastore <name>', 'unless the zone has one (default: the only one)')
    .option('--network <name>', 'unless the zone has one (default: any, since a clone gets its own)')
    .addOption(
      new Option('--disk-type <type>', "of the template's disks")
        .choices(['thin', 'thick', 'eagerZeroedThick'])
        .default('thin'),
    )
    .option('--no-snapshot', 'take no snapshot, so that every clone is a full one');
  addOptionalVCenterFlags(importer, vcenterHeading)
    .addOption(outputOption())
    .addHelpText(
      ...examples(
        toZones,
        'import flatcar.ova --server vcenter.example.com --datastore gold --folder templates',
      ),
    )
    .action((file: string, flags: ImportFlags & Output, command: Command) => {
      const stated = importFlags(flags, command);
      return finish(async () => (await import('./run.ts')).runImport(file, stated));
    });

  addOptionalVCenterFlags(images.command('list'), vcenterHeading)
    .description('show what uses each template and library item, and which are unused, changing nothing')
    .addOption(outputOption())
    .addHelpText(...examples('list', 'list --server vcenter.example.com -o json'))
    .action((flags: ListFlags & Output, command: Command) => {
      const stated = statedVCenter(flags, command);
      return finish(async () => (await import('./run.ts')).runList(stated));
    });
}
