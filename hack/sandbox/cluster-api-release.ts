import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { parseAllDocuments } from 'yaml';
import { cached } from './cache.ts';
import { withProgress } from './command.ts';
import { run } from './processes.ts';
import { crds, type CustomResourceDefinition } from './resources.ts';
import { CLUSTER_API, CLUSTER_API_CORE, CLUSTER_API_PINS, clusterApiVersion, go, toolPath } from './tools.ts';

/** Cluster API's own providers: how clusterctl knows each, and where the module keeps it. */
export const CLUSTER_API_PROVIDERS = [
  {
    name: 'cluster-api',
    type: 'CoreProvider',
    label: 'cluster-api',
    source: CLUSTER_API_CORE,
    manager: 'cluster-api-manager',
  },
  {
    name: 'kubeadm',
    type: 'BootstrapProvider',
    label: 'bootstrap-kubeadm',
    source: 'bootstrap/kubeadm',
    manager: 'kubeadm-bootstrap-manager',
  },
  {
    name: 'kubeadm',
    type: 'ControlPlaneProvider',
    label: 'control-plane-kubeadm',
    source: 'controlplane/kubeadm',
    manager: 'kubeadm-control-plane-manager',
  },
] as const;

export interface ClusterApiRelease {
  readonly version: string;
  /** The components of a provider, in a local clusterctl repository. */
  componentsPath(label: string): string;
  /** The core provider's objects as a JSON array, which loads far faster than their YAML. */
  readonly coreObjectsPath: string;
}

/** Renders the pinned Cluster API's release files from its Go module into the cache. */
export async function clusterApiRelease(): Promise<ClusterApiRelease> {
  const version = clusterApiVersion();
  const releaseIn = (directory: string): ClusterApiRelease => ({
    version,
    componentsPath: (label) => join(directory, label, version, 'components.yaml'),
    coreObjectsPath: join(directory, 'core.json'),
  });
  const entry = await cached(`cluster-api-components-${version}`, async (directory) => {
    const kubectl = await toolPath('kubectl');
    await withProgress(`Rendering Cluster API ${version}`, () => render(kubectl, releaseIn(directory)));
  });
  return releaseIn(entry);
}

export async function coreDefinitions(): Promise<CustomResourceDefinition[]> {
  const { coreObjectsPath } = await clusterApiRelease();
  const objects = JSON.parse(await readFile(coreObjectsPath, 'utf8')) as CustomResourceDefinition[];
  return objects.filter(({ kind }) => kind === crds.kind);
}

async function render(kubectl: string, release: ClusterApiRelease): Promise<void> {
  const download = await go(CLUSTER_API_PINS, ['mod', 'download', '-json', CLUSTER_API]);
  const { Dir: module } = JSON.parse(download) as { Dir: string };
  const metadata = await readFile(join(module, 'metadata.yaml'));
  for (const { label, source, type } of CLUSTER_API_PROVIDERS) {
    const path = release.componentsPath(label);
    const yaml = await run({ command: kubectl, args: ['kustomize', join(module, source, 'config/default')] });
    await mkdir(join(path, '..'), { recursive: true });
    // As in a published release, so that a node can use an image that it has.
    await writeFile(path, yaml.replace('imagePullPolicy: Always', 'imagePullPolicy: IfNotPresent'));
    await writeFile(join(path, '../metadata.yaml'), metadata);
    if (type === 'CoreProvider') {
      await writeFile(release.coreObjectsPath, JSON.stringify(parseAllDocuments(yaml)));
    }
  }
}
