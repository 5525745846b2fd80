import type { Command } from 'commander';
import { addOptionalVCenterFlags, statedVCenter } from '../common/connection-flags.ts';
import { matching } from '../common/flag-values.ts';
import { finish, outputOption } from '../common/output.ts';
import type { AdoptFlags, ListFlags, RemovalFlags } from './run.ts';

function addSearchFlags(command: Command): Command {
  return addOptionalVCenterFlags(
    command,
    'A vCenter that no object names, with VSPHERE_USERNAME and VSPHERE_PASSWORD:',
  );
}

function examples(...lines: string[]): ['after', string] {
  const heading = lines.length > 1 ? 'Examples' : 'Example';
  return ['after', `\n${heading}:${lines.map((line) => `\n  capv-ts orphans ${line}`).join('')}`];
}

export function addOrphansCommand(program: Command): void {
  const orphans = program
    .command('orphans')
    .description('find, adopt and destroy what the provider made in vCenter and no object has')
    .addHelpText(...examples('list'));

  addSearchFlags(orphans.command('list'))
    .description('list such VMs, rules, policies, modules and kept disks, changing nothing')
    .addOption(outputOption())
    .addHelpText(...examples('list', 'list --namespace prod -o json'))
    .action((flags: ListFlags, command: Command) =>
      finish(async () => (await import('./run.ts')).runList(statedVCenter(flags, command))),
    );

  addSearchFlags(orphans.command('adopt'))
    .description('give a VM a VSphereVM, link it to the one that lost it, or allow one to have it')
    .argument(
      '<vm>',
      "vCenter's id, such as vm-123; vm-123@SERVER if several vCenters have it",
      matching(/^vm-\d+(@.+)?$/, 'an id such as vm-123'),
    )
    .option(
      '--for <namespace/name>',
      'the VSphereVM that is to have the VM',
      matching(/^[^/]+\/[^/]+$/, 'NAMESPACE/NAME'),
    )
    .option('--cluster <name>', "the Cluster of a new VSphereVM, if the VM's marks name none")
    .addHelpText(...examples('adopt vm-123', 'adopt vm-123 --for prod/prod-md-0-x7k2p'))
    .action((vm: string, flags: AdoptFlags, command: Command) => {
      if (flags.for && flags.cluster)
        command.error('error: --cluster is for a new VSphereVM, and so does not go with --for');
      return finish(async () => (await import('./run.ts')).runAdopt(vm, statedVCenter(flags, command)));
    });

  addSearchFlags(orphans.command('destroy'))
    .description('list the orphans, ask, and remove them; volumes are detached and kept')
    .argument('[item...]', 'ids or names, as listed (default: every orphan)')
    .option('--yes', 'do not ask')
    .addHelpText(...examples('destroy', 'destroy vm-123 vm-124 --yes'))
    .action((items: string[], flags: RemovalFlags, command: Command) =>
      finish(async () => (await import('./run.ts')).runRemoval(items, statedVCenter(flags, command))),
    );
}
