// These flags choose a management cluster or a vCenter. None takes a password, which `ps` would show.
import { type Command, Option } from 'commander';

export function insecureOption(): Option {
  return new Option(
    '--insecure-skip-tls-verify',
    'accept any certificate from a vCenter that has no thumbprint or CA bundle',
  );
}

export function addClusterFlags(command: Command, withoutNamespace = "the context's"): Command {
  return command
    .option('--kubeconfig <file>', 'the management cluster (default: KUBECONFIG, else ~/.kube/config)')
    .option('--context <name>', 'a context of the kubeconfig (default: the current one)')
    .option('-n, --namespace <name>', `where the objects are (default: ${withoutNamespace})`)
    .option(
      '--manager-namespace <name>',
      'where the manager and identities keep their Secrets',
      'capv-system',
    )
    .option('--credentials-file <file>', "the manager's own account, if it is not in its usual Secret")
    .addOption(insecureOption());
}

export function vcenterOptions(): [server: Option, thumbprint: Option, caFile: Option] {
  return [
    new Option('--server <address>', 'vCenter').env('VSPHERE_SERVER'),
    new Option('--thumbprint <hex>', 'SHA-1 or SHA-256 fingerprint of its certificate').env(
      'VSPHERE_TLS_THUMBPRINT',
    ),
    new Option('--ca-file <file>', 'authorities that sign its certificate, as PEM'),
  ];
}

export function addVCenterFlags(command: Command): Command {
  const [server, thumbprint, caFile] = vcenterOptions();
  return command
    .addOption(server.makeOptionMandatory())
    .addOption(thumbprint)
    .addOption(caFile)
    .addOption(insecureOption())
    .addHelpText('after', '\nThe account is read from VSPHERE_USERNAME and VSPHERE_PASSWORD.');
}

/** For a command that reads every namespace, and can also be given the account for one vCenter. */
export function addOptionalVCenterFlags(command: Command, heading: string): Command {
  addClusterFlags(command, 'all');
  for (const option of vcenterOptions()) command.addOption(option.helpGroup(heading));
  return command;
}

/** VSPHERE_SERVER is often set for clusterctl, and must not bring in a vCenter by itself. */
export function statedVCenter<Flags extends { server?: string }>(flags: Flags, command: Command): Flags {
  const isGiven = (name: string): boolean => command.getOptionValueSource(name) === 'cli';
  if (isGiven('server')) return flags;
  if (isGiven('thumbprint') || isGiven('caFile'))
    command.error('error: --thumbprint and --ca-file go with --server');
  return { ...flags, server: undefined };
}
