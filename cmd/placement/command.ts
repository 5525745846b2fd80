import { type Command, Option } from 'commander';
import { addClusterFlags } from '../common/connection-flags.ts';
import { finish, outputOption } from '../common/output.ts';
import type { PlacementFlags } from './run.ts';

export function addPlacementCommands(program: Command): void {
  addClusterFlags(program.command('explain'))
    .description("show why a machine is in its zone, or has none: each zone's filter results and scores")
    .argument('<machine>', 'name of a Machine')
    .addOption(outputOption())
    .addHelpText('after', '\nExample:\n  capv-ts explain prod-md-0-x7k2p-4tq9z -n clusters')
    .action((machine: string, flags: PlacementFlags) =>
      finish(async () => (await import('./run.ts')).runExplain(machine, flags)),
    );

  addClusterFlags(program.command('topology'))
    .description('show the sites, zones, hosts and VMs of one cluster or all, with rules and violations')
    .argument('[cluster]', 'name of a Cluster')
    .addOption(allOption())
    .addOption(outputOption(['text', 'json', 'html']))
    .addHelpText('after', '\nExamples:\n  capv-ts topology prod\n  capv-ts topology -A -o html > fleet.html')
    .action((cluster: string | undefined, flags: PlacementFlags, command: Command) => {
      requireOneScope(command, cluster, flags);
      return finish(async () => (await import('./run.ts')).runTopology(cluster, flags));
    });

  addClusterFlags(program.command('what-if'))
    .description(
      "show what the loss of each host, datastore, zone and site would cost, or a host's maintenance",
    )
    .argument('[cluster]', 'name of a Cluster')
    .addOption(allOption())
    .option(
      '--host <name>',
      'say whether this host can enter maintenance now; reads every namespace unless -n is given',
    )
    .addOption(outputOption())
    .addHelpText(
      'after',
      '\nIt fails when the loss of one host would leave etcd without quorum. With --host, it fails unless\n' +
        'every running VM can leave the host by itself.\n\n' +
        'Examples:\n  capv-ts what-if prod -n clusters\n  capv-ts what-if -A\n  capv-ts what-if --host esx-07',
    )
    .action((cluster: string | undefined, flags: PlacementFlags, command: Command) => {
      const { host } = flags;
      if (host === undefined) {
        requireOneScope(command, cluster, flags);
        return finish(async () => (await import('./run.ts')).runWhatIf(cluster, flags));
      }
      if (cluster !== undefined)
        command.error('error: --host covers every cluster on the host, so leave out the name');
      return finish(async () => (await import('./run.ts')).runMaintenance(host, flags));
    });
}

function allOption(): Option {
  return new Option('-A, --all-namespaces', 'every cluster in every namespace').conflicts('namespace');
}

function requireOneScope(command: Command, cluster: string | undefined, flags: PlacementFlags): void {
  if ((cluster !== undefined) === Boolean(flags.allNamespaces))
    command.error("error: give either a cluster's name or -A");
}
