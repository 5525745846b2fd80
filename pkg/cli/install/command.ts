import { type Command, InvalidArgumentError } from 'commander';
import { isThumbprint } from '../../../api/thumbprint.ts';
import { infraIdPattern } from '../../openshift/install/infra-id.ts';
import { finish, outputOption } from '../output.ts';

export interface TrustFlags {
  thumbprint?: { server?: string; hex: string }[];
  caFile?: string;
  insecureSkipTlsVerify?: boolean;
}

export interface PlaceFlags extends TrustFlags {
  namespace?: string;
  managerNamespace: string;
}

export interface RenderFlags extends PlaceFlags {
  infraId: string;
  showSecrets?: boolean;
  output: string;
}

function matching(pattern: RegExp, wanted: string): (text: string) => string {
  return (text) => {
    if (!pattern.test(text)) throw new InvalidArgumentError(`Give ${wanted}.`);
    return text;
  };
}

function withThumbprint(text: string, earlier: TrustFlags['thumbprint'] = []): TrustFlags['thumbprint'] {
  const [, server, hex = ''] = /^(?:(.+)=)?(.*)$/s.exec(text) ?? [];
  if (!isThumbprint(hex)) throw new InvalidArgumentError('Give 20 or 32 bytes in hex, as in AB:CD:...');
  return [...earlier, { server: server?.toLowerCase(), hex }];
}

function addTrustFlags(command: Command): Command {
  return command
    .option(
      '--thumbprint <[server=]hex>',
      "fingerprint of a vCenter's certificate; repeatable",
      withThumbprint,
    )
    .option('--ca-file <file>', "authorities that sign the vCenters' certificates, as PEM");
}

function addPlaceFlags(command: Command): Command {
  const name = matching(/^[a-z\d]([-a-z\d]{0,61}[a-z\d])?$/, 'up to 63 lower-case letters, digits and "-"');
  return addTrustFlags(command)
    .option('-n, --namespace <name>', 'where the objects go (default: the infrastructure id)', name)
    .option('--manager-namespace <name>', 'where identities keep their Secrets', name, 'capv-system');
}

function example(text: string): ['after', string] {
  return ['after', `\nExample:\n  capv-ts install ${text}`];
}

export function addInstallCommand(program: Command): void {
  const install = program
    .command('install')
    .description("make, hand over and destroy an OpenShift cluster's machines, from install-config.yaml")
    .addHelpText(...example('render install-config.yaml --infra-id ocp-x7k2p'));

  addPlaceFlags(install.command('render'))
    .description('print the Cluster API objects for an install-config.yaml, offline')
    .argument('<file>', 'install-config.yaml, or -')
    .requiredOption(
      '--infra-id <id>',
      'infraID of metadata.json',
      matching(infraIdPattern, 'up to 40 lower-case letters, digits and "-"'),
    )
    .option('--show-secrets', "also print the Secrets with the vCenters' passwords")
    .addOption(outputOption(['yaml', 'json']))
    .addHelpText(...example('render install-config.yaml --infra-id ocp-x7k2p'))
    .action((file: string, flags: RenderFlags) =>
      finish(async () => (await import('./render.ts')).runRender(file, flags)),
    );
}
