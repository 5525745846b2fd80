// Reads a VM's guestinfo as cloud-init or Ignition would, up to the point of running kubeadm.
import { parse, parseAllDocuments } from 'yaml';
import { z } from 'zod';

export interface Boot {
  readonly hostname: string;
  readonly controlPlane: boolean;
  /** HOST:PORT of the API server that kubeadm would start or join. */
  readonly endpoint: string;
  /** The bootstrap token of `kubeadm join`; `kubeadm init` has none. */
  readonly token?: string;
  /** What `kubeadm init` uploads to the new cluster. */
  readonly clusterConfiguration?: Readonly<Record<string, unknown>>;
}

type GuestInfo = Readonly<Record<string, string | undefined>>;

interface Provisioning {
  readonly files: ReadonlyMap<string, string>;
  readonly script: string;
}

const metadataSchema = z.object({
  'instance-id': z.string().min(1),
  'local-hostname': z.string().regex(/^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$/),
});
const cloudConfigSchema = z.object({
  write_files: z.array(z.object({ path: z.string(), content: z.string() })),
  runcmd: z.array(z.string()),
});
const ignitionSchema = z.object({
  ignition: z.object({ version: z.string() }),
  storage: z.object({
    files: z.array(z.object({ path: z.string(), contents: z.object({ source: z.string() }) })),
  }),
});
const clusterConfigurationSchema = z.looseObject({ controlPlaneEndpoint: z.string() });
const joinConfigurationSchema = z.object({
  controlPlane: z.object({}).optional(),
  discovery: z.object({ bootstrapToken: z.object({ apiServerEndpoint: z.string(), token: z.string() }) }),
});

/** Throws, saying what is wrong, if a real guest would not come up with this data. */
export function readBootData(guestInfo: GuestInfo): Boot {
  const metadata = check('guestinfo.metadata', metadataSchema, parse(decode(guestInfo, 'metadata')));
  const hostname = metadata['local-hostname'];
  const { files, script } = guestInfo['guestinfo.ignition.config.data']
    ? readIgnition(decode(guestInfo, 'ignition.config.data'))
    : readCloudConfig(decode(guestInfo, 'userdata'));

  const [, verb, path = ''] = /kubeadm (init|join) --config (\S+)/.exec(script) ?? [];
  if (!verb) throw new Error('the bootstrap data runs neither "kubeadm init" nor "kubeadm join"');
  const documents = parseAllDocuments(files.get(path) ?? '');
  const ofKind = (kind: string): unknown => documents.find((each) => each.get('kind') === kind)?.toJS();

  if (verb === 'init') {
    const cluster = check(path, clusterConfigurationSchema, ofKind('ClusterConfiguration'));
    return {
      hostname,
      controlPlane: true,
      endpoint: cluster.controlPlaneEndpoint,
      clusterConfiguration: cluster,
    };
  }
  const { controlPlane, discovery } = check(path, joinConfigurationSchema, ofKind('JoinConfiguration'));
  const { apiServerEndpoint: endpoint, token } = discovery.bootstrapToken;
  return { hostname, controlPlane: controlPlane !== undefined, endpoint, token };
}

function decode(guestInfo: GuestInfo, name: string): string {
  const key = `guestinfo.${name}`;
  const value = guestInfo[key];
  if (!value) throw new Error(`${key} is missing`);
  if (guestInfo[`${key}.encoding`] !== 'base64') throw new Error(`${key}.encoding is not base64`);
  return Buffer.from(value, 'base64').toString();
}

function readCloudConfig(text: string): Provisioning {
  if (!/^(## template: jinja\n)?#cloud-config\n/.test(text)) {
    throw new Error('guestinfo.userdata does not start with #cloud-config');
  }
  const config = check('guestinfo.userdata', cloudConfigSchema, parse(text));
  return {
    files: new Map(config.write_files.map(({ path, content }) => [path, content])),
    script: config.runcmd.join('\n'),
  };
}

function readIgnition(text: string): Provisioning {
  const { storage } = check('guestinfo.ignition.config.data', ignitionSchema, JSON.parse(text));
  const files = new Map(
    storage.files.map(({ path, contents }) => [
      path,
      decodeURIComponent(contents.source.replace(/^data:,/, '')),
    ]),
  );
  return { files, script: files.get('/etc/kubeadm.sh') ?? '' };
}

function check<T>(name: string, schema: z.ZodType<T>, value: unknown): T {
  const result = schema.safeParse(value);
  if (!result.success) throw new Error(`${name} is not valid: ${z.prettifyError(result.error)}`);
  return result.data;
}
