// Finds the account and the thumbprint in the settings of the cloud provider and the CSI driver.
import { valueAt } from '../../../api/field-path.ts';
import { asJsonObject } from '../../../api/json.ts';
import { keyOf, type KubeObject } from '../../../api/objects.ts';
import { parseDocument } from '../../manifest/parser.ts';
import { textAt } from './values.ts';

/** What an add-on knows of one vCenter. Without `server`, that is the cluster's own. */
export interface Copy {
  server?: string;
  username?: string;
  password?: string;
  thumbprint?: string;
}

type Values = Record<string, string | undefined>;

export interface CopyHolder {
  addOn: 'the cloud provider' | 'the CSI driver';
  kind: 'Secret' | 'ConfigMap';
  metadata: { namespace: string; name: string };
  read(values: Values): Copy[];
}

/** The cloud provider takes SERVER.username and SERVER.password, or server_N, username_N and password_N. */
function inCloudSecret(values: Values): Copy[] {
  return Object.entries(values).flatMap(([key, value]): Copy[] => {
    const [, server] = /^(.+)\.password$/.exec(key) ?? [];
    const trimmed = (text?: string): string | undefined => text?.replace(/\n$/, '');
    if (server)
      return [{ server, username: trimmed(values[`${server}.username`]), password: trimmed(value) }];
    const [, id] = /^password_(.+)/.exec(key) ?? [];
    return id
      ? [{ server: values[`server_${id}`], username: values[`username_${id}`], password: value }]
      : [];
  });
}

/** A vCenter's section takes what it lacks from the global one. */
function inSections(
  global: unknown,
  sections: [string, unknown][],
  [insecure, caFile]: [string, string],
): Copy[] {
  return sections.map(([name, section]) => {
    const text = (key: string): string | undefined => textAt(section, key) ?? textAt(global, key);
    const isInsecure = [section, global].some((each) =>
      /^(true|1|yes|on)$/i.test(String(valueAt(each, insecure))),
    );
    return {
      server: textAt(section, 'server') ?? name,
      username: text('user'),
      password: text('password'),
      thumbprint: isInsecure || text(caFile) ? undefined : text('thumbprint'),
    };
  });
}

/** Reads the INI dialect of Go's gcfg, in which quotes may come anywhere in a value and a backslash escapes. */
function inIni(text: string): Copy[] {
  const global: Values = {};
  const vcenters: [string, Values][] = [];
  let section: Values = {};
  for (const line of text.split(/\r?\n/)) {
    const [, title, server] = /^\s*\[\s*(\w+)\s*(?:"(.*)")?\s*\]/.exec(line) ?? [];
    if (title) section = title.toLowerCase() === 'global' ? global : {};
    if (title?.toLowerCase() === 'virtualcenter' && server) vcenters.push([server, section]);
    const [, key, value = ''] = /^\s*([\w-]+)\s*=((?:"(?:\\.|[^"\\])*"|[^";#])*)/.exec(line) ?? [];
    if (key) section[key.toLowerCase()] = value.trim().replaceAll(/\\(.)|"/g, '$1');
  }
  return inSections(global, vcenters, ['insecure-flag', 'ca-file']);
}

function inCloudConfig({ 'vsphere.conf': text = '' }: Values): Copy[] {
  if (/^\s*\[\w/m.test(text)) return inIni(text);
  const config = parseDocument('vsphere.conf', text)?.value;
  const vcenters = Object.entries(asJsonObject(valueAt(config, 'vcenter')));
  return inSections(valueAt(config, 'global'), vcenters, ['insecureFlag', 'caFile']);
}

/** The driver reads this one only when it starts. */
export const csiEnvironment: CopyHolder = {
  addOn: 'the CSI driver',
  kind: 'Secret',
  metadata: { namespace: 'vmware-system-csi', name: 'vsphere-csi-environment' },
  read: (values) => [{ username: values['VSPHERE_USER'], password: values['VSPHERE_PASSWORD'] }],
};

/** These are the objects that our cluster templates and Go CAPV's put in a workload cluster. */
export const copyHolders: readonly CopyHolder[] = [
  {
    addOn: 'the cloud provider',
    kind: 'Secret',
    metadata: { namespace: 'kube-system', name: 'cloud-provider-vsphere-credentials' },
    read: inCloudSecret,
  },
  // Go CAPV 1.9 used the second name.
  ...['cloud-config', 'vsphere-cloud-config'].map((name): CopyHolder => ({
    addOn: 'the cloud provider',
    kind: 'ConfigMap',
    metadata: { namespace: 'kube-system', name },
    read: inCloudConfig,
  })),
  {
    addOn: 'the CSI driver',
    kind: 'Secret',
    metadata: { namespace: 'vmware-system-csi', name: 'vsphere-config-secret' },
    read: (values) => inIni(values['csi-vsphere.conf'] ?? ''),
  },
  csiEnvironment,
];

export function holderOf(object: KubeObject): CopyHolder | undefined {
  return copyHolders.find((holder) => holder.kind === object.kind && keyOf(holder) === keyOf(object));
}

/** The text of each key of a Secret or a ConfigMap. */
export function valuesOf(object: KubeObject): Record<string, string> {
  const textsAt = (field: string, encoding: BufferEncoding): [string, string][] =>
    Object.entries(asJsonObject(valueAt(object, field))).map(([key, value]) => [
      key,
      Buffer.from(String(value), encoding).toString(),
    ]);
  return Object.fromEntries([
    ...textsAt('data', object.kind === 'Secret' ? 'base64' : 'utf8'),
    ...textsAt('stringData', 'utf8'),
  ]);
}
