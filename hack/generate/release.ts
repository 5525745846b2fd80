import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { stringify } from 'yaml';
import { renderComponents } from '../../pkg/cli/manifests.ts';
import { templateFiles } from './templates.ts';

const root = new URL('../../', import.meta.url);

/** Writes a local clusterctl repository under `directory`. The version comes with its leading "v". */
export async function writeRelease(directory: string): Promise<{ version: string; componentsPath: string }> {
  const manifest = JSON.parse(await readFile(new URL('package.json', root), 'utf8')) as { version: string };
  const [major, minor] = manifest.version.split('.').map(Number);
  const version = `v${manifest.version}`;
  const folder = resolve(directory, 'infrastructure-vsphere', version);
  const componentsPath = join(folder, 'infrastructure-components.yaml');
  const metadata = {
    apiVersion: 'clusterctl.cluster.x-k8s.io/v1alpha3',
    kind: 'Metadata',
    releaseSeries: [{ major, minor, contract: 'v1beta2' }],
  };
  await mkdir(folder, { recursive: true });
  await writeFile(componentsPath, renderComponents());
  await writeFile(join(folder, 'metadata.yaml'), stringify(metadata));
  for (const [name, content] of Object.entries(templateFiles())) await writeFile(join(folder, name), content);
  return { version, componentsPath };
}
