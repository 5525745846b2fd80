import { type Command, Option } from 'commander';
import { matching, shortName } from '../common/flag-values.ts';
import { finish, write } from '../common/output.ts';
import { managerImage } from './image-flag.ts';

interface Flags {
  image?: string;
  openshift?: boolean;
  core?: string;
  prometheus?: boolean;
  autoscaler?: boolean;
  autoscalerImage?: string;
  selfManagedNamespace: string;
}

const examples = `
Examples:
  capv-ts manifests --image registry.example.com/capv-ts:v2.1.0 > infrastructure-components.yaml
  capv-ts manifests --openshift --core core-components.yaml | oc apply --server-side -f -
  capv-ts manifests --openshift --image registry.example.com/capv-ts:v2.1.0 | oc apply --server-side -f -
  capv-ts manifests --autoscaler > autoscaler.yaml
  capv-ts manifests --prometheus | kubectl apply -f -`;

async function render(flags: Flags): Promise<string> {
  const { image, openshift, core, prometheus, autoscaler, autoscalerImage, selfManagedNamespace } = flags;
  if (autoscaler) {
    const { renderAutoscaler } = await import('../../pkg/components/autoscaler.ts');
    return renderAutoscaler(selfManagedNamespace, autoscalerImage);
  }
  if (core !== undefined) {
    const { readManifests } = await import('../../pkg/manifest/files.ts');
    const { renderCoreForOpenShift } = await import('../../pkg/components/core.ts');
    return renderCoreForOpenShift(await readManifests([core]), process.env);
  }
  if (openshift) {
    const { renderOpenShiftComponents, renderOpenShiftMonitoring } =
      await import('../../pkg/components/openshift.ts');
    return prometheus ? renderOpenShiftMonitoring() : renderOpenShiftComponents(selfManagedNamespace, image);
  }
  const { renderComponents, renderMonitoring } = await import('../../pkg/components/provider.ts');
  return prometheus ? renderMonitoring() : renderComponents(image);
}

export function addManifestsCommand(program: Command): void {
  program
    .command('manifests')
    .description('print infrastructure-components.yaml, with the variables that clusterctl fills in')
    .addOption(
      new Option('--image <reference>', "the manager's image, with its registry and a tag or digest")
        .argParser(managerImage)
        .conflicts(['core', 'prometheus', 'autoscaler']),
    )
    .option('--openshift', 'print the components for OpenShift instead, which have no variables')
    .addOption(
      new Option(
        '--core <file>',
        "with --openshift: print Cluster API's core-components.yaml, made fit for OpenShift; - reads standard input",
      )
        .implies({ openshift: true })
        .conflicts(['prometheus', 'selfManagedNamespace']),
    )
    .option('--prometheus', 'print only alert rules and a PodMonitor, for the Prometheus Operator')
    .addOption(
      new Option(
        '--autoscaler',
        "print only Kubernetes' cluster autoscaler, to run beside OpenShift's own",
      ).conflicts(['core', 'prometheus']),
    )
    .addOption(
      new Option('--autoscaler-image <image>', 'with --autoscaler: another image of it')
        .argParser(
          matching(/^\w[\w.:/@-]*$/, 'an image, such as registry.example.com/cluster-autoscaler:v1.34.5'),
        )
        .implies({ autoscaler: true })
        .conflicts(['core', 'prometheus']),
    )
    .addOption(
      new Option(
        '--self-managed-namespace <name>',
        "with --openshift or --autoscaler: where this cluster's own Cluster will be",
      )
        .argParser(shortName)
        .default('openshift-machine-api')
        .implies({ openshift: true })
        .conflicts('prometheus'),
    )
    .addHelpText('after', examples)
    .action((flags: Flags) =>
      finish(async () => {
        await write(await render(flags));
        return 0;
      }),
    );
}
