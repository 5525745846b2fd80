import { mkdir, writeFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { join, resolve } from 'node:path';
import { stringify } from 'yaml';
import { renderComponents } from '../../pkg/components/provider.ts';
import { templateFiles } from './templates.ts';

const manifest = createRequire(import.meta.url)('capv-ts/package.json') as { version: string };
export const VERSION = `v${manifest.version}`;

/** Our versions sort above Go CAPV's, so that `clusterctl upgrade` leads from its releases to ours. */
export const GO_CAPV_SERIES = [
  { major: 1, minor: 15, contract: 'v1beta1' },
  { major: 1, minor: 16, contract: 'v1beta2' },
  { major: 1, minor: 17, contract: 'v1beta2' },
];
const OUR_MAJOR = 2;

export interface Release {
  version: string;
  metadata: string;
  components: string;
  componentsPath: string;
}

/** Writes a release into the local clusterctl repository `directory`. Versions have their leading "v". */
export async function writeRelease(directory: string, version = VERSION, image?: string): Promise<Release> {
  const components = renderComponents(image);
  const metadata = metadataOf(seriesUpTo(version));
  const folder = resolve(directory, 'infrastructure-vsphere', version);
  const componentsPath = join(folder, 'infrastructure-components.yaml');
  await mkdir(folder, { recursive: true });
  await writeFile(componentsPath, components);
  await writeFile(join(folder, 'metadata.yaml'), metadata);
  for (const [name, content] of Object.entries(templateFiles())) await writeFile(join(folder, name), content);
  return { version, metadata, components, componentsPath };
}

export function metadataOf(releaseSeries: typeof GO_CAPV_SERIES): string {
  return stringify({ apiVersion: 'clusterctl.cluster.x-k8s.io/v1alpha3', kind: 'Metadata', releaseSeries });
}

/** clusterctl upgrades only from a series that the newest release lists. */
function seriesUpTo(version: string): typeof GO_CAPV_SERIES {
  const [major, newest = 0] = version.slice(1).split('.').map(Number);
  if (major !== OUR_MAJOR) {
    throw new Error(
      `${version} is not of major version ${OUR_MAJOR}: list its series in hack/generate/release.ts`,
    );
  }
  const ours = Array.from({ length: newest + 1 }, (_, minor) => ({ major, minor, contract: 'v1beta2' }));
  return [...GO_CAPV_SERIES, ...ours];
}
