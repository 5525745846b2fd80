import { type Command, InvalidArgumentError, Option } from 'commander';
import { write } from './output.ts';

function namespaceName(text: string): string {
  if (/^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$/.test(text)) return text;
  throw new InvalidArgumentError('A namespace has up to 63 lower-case letters, digits and "-".');
}

const examples = `
Examples:
  capv-ts manifests > infrastructure-components.yaml
  capv-ts manifests --openshift | oc apply --server-side -f -`;

export function addManifestsCommand(program: Command): void {
  program
    .command('manifests')
    .description('print infrastructure-components.yaml, with the variables that clusterctl fills in')
    .option('--openshift', 'print the components for OpenShift instead, which have no variables')
    .addOption(
      new Option(
        '--self-managed-namespace <name>',
        "with --openshift: where this cluster's own Cluster will be",
      )
        .argParser(namespaceName)
        .default('openshift-machine-api')
        .implies({ openshift: true }),
    )
    .addHelpText('after', examples)
    .action(async (options: { openshift?: boolean; selfManagedNamespace: string }) => {
      await write(
        options.openshift
          ? (await import('./openshift-manifests.ts')).renderOpenShiftComponents(options.selfManagedNamespace)
          : (await import('./manifests.ts')).renderComponents(),
      );
    });
}
