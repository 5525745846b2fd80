import { accessSync, constants, existsSync, readFileSync } from 'node:fs';
import { symlink } from 'node:fs/promises';
import { delimiter, join, posix, resolve } from 'node:path';
import { cached, cacheRoot, digest, digestGoModule } from './cache.ts';
import { PROJECT_ROOT, withProgress } from './command.ts';
import { run } from './processes.ts';

export const KUBERNETES_VERSION = '1.34.3';
const GO_VERSION = '1.26.3';

export const CLUSTER_API = 'sigs.k8s.io/cluster-api';
/** The supported series, each with the folder of its module that holds the core provider. */
export const CLUSTER_API_SERIES: Readonly<Record<string, string>> = { '1.13': '.', '1.14': 'core' };
const clusterApi = chooseClusterApi(process.env['CAPV_TS_CLUSTER_API'] || '1.13');
export const CLUSTER_API_PINS = clusterApi.pins;
export const CLUSTER_API_CORE = clusterApi.core;
export const MACHINE_API = 'github.com/openshift/machine-api-operator';
export const MACHINE_API_PINS = join(PROJECT_ROOT, 'hack/tools/machine-api');
export const CLOUD_PROVIDER_VERSION = 'v1.34.0';
export const SIMULATOR_SOURCES = join(PROJECT_ROOT, 'hack/tools/simulator');

interface CondaTool {
  readonly condaPackage: string;
  readonly version: string;
  /** A copy that the user already has is taken if it prints at least this version. */
  readonly oldest: string;
  readonly versionArgs: readonly string[];
}

interface GoTool {
  readonly module: string;
  readonly goPackage: string;
}

const KUBERNETES = { version: KUBERNETES_VERSION, oldest: '1.33', versionArgs: ['--version'] };

// Debug data and inlining are a third of a build. The standard library, which does most work, stays fast.
export const CHEAP_BUILD = ['-gcflags=all=-dwarf=false -l', '-gcflags=std=-dwarf=false', '-ldflags=-s -w'];
const GO: CondaTool = {
  condaPackage: 'go-nocgo',
  version: GO_VERSION,
  oldest: '1.26',
  versionArgs: ['version'],
};

const TOOLS = {
  etcd: { module: join(PROJECT_ROOT, 'hack/tools/etcd'), goPackage: 'go.etcd.io/etcd/server/v3' },
  'kube-apiserver': { ...KUBERNETES, condaPackage: 'kubernetes-server' },
  'kube-controller-manager': { ...KUBERNETES, condaPackage: 'kubernetes-server' },
  kubectl: { ...KUBERNETES, condaPackage: 'kubernetes-client', versionArgs: ['version', '--client'] },
  crane: { condaPackage: 'crane', version: '0.21.6', oldest: '0.19', versionArgs: ['version'] },
  simulator: { module: SIMULATOR_SOURCES, goPackage: '.' },
  clusterctl: { module: CLUSTER_API_PINS, goPackage: `${CLUSTER_API}/cmd/clusterctl` },
  'cluster-api-manager': { module: CLUSTER_API_PINS, goPackage: posix.join(CLUSTER_API, CLUSTER_API_CORE) },
  'kubeadm-bootstrap-manager': { module: CLUSTER_API_PINS, goPackage: `${CLUSTER_API}/bootstrap/kubeadm` },
  'kubeadm-control-plane-manager': {
    module: CLUSTER_API_PINS,
    goPackage: `${CLUSTER_API}/controlplane/kubeadm`,
  },
  'machine-api-vsphere': { module: MACHINE_API_PINS, goPackage: `${MACHINE_API}/cmd/vsphere` },
  'machine-api-machineset': { module: MACHINE_API_PINS, goPackage: `${MACHINE_API}/cmd/machineset` },
  'machine-api-nodelink': { module: MACHINE_API_PINS, goPackage: `${MACHINE_API}/cmd/nodelink-controller` },
  'name-template': { module: join(PROJECT_ROOT, 'hack/tools/name-template'), goPackage: '.' },
  'cloud-provider': {
    module: join(PROJECT_ROOT, 'hack/tools/cloud-provider'),
    goPackage: 'k8s.io/cloud-provider-vsphere/cmd/vsphere-cloud-controller-manager',
  },
} satisfies Record<string, CondaTool | GoTool>;

export type ToolName = keyof typeof TOOLS;

const SERVERS = ['kube-apiserver', 'kube-controller-manager', 'kubectl', 'etcd', 'simulator'] as const;
const CORE = [...SERVERS, 'clusterctl', 'cluster-api-manager'] as const;
const KUBEADM = ['kubeadm-bootstrap-manager', 'kubeadm-control-plane-manager'] as const;
const OPENSHIFT = ['machine-api-vsphere', 'machine-api-machineset', 'machine-api-nodelink'] as const;

/** What each kind of run starts. */
export const TOOLS_FOR = {
  lightSandbox: SERVERS,
  fullSandbox: [...CORE, ...KUBEADM],
  openshift: [...CORE, ...OPENSHIFT],
  realNodes: [...CORE, ...KUBEADM, 'cloud-provider'],
  chaos: [...CORE, ...KUBEADM, ...OPENSHIFT],
  tests: [...CORE, ...KUBEADM, ...OPENSHIFT, 'crane', 'name-template'],
} as const satisfies Record<string, readonly ToolName[]>;

const paths = new Map<ToolName, Promise<string>>();

/** The path of a pinned program, installed first if need be. */
export function toolPath(name: ToolName): Promise<string> {
  const tool = TOOLS[name];
  const path = paths.get(name) ?? ('module' in tool ? buildWithGo(name, tool) : findOrInstall(name, tool));
  paths.set(name, path);
  return path;
}

/** Installs programs one after another, and returns a folder that holds them all. */
export async function installTools(names: readonly ToolName[]): Promise<string> {
  const targets = new Map<ToolName, string>();
  for (const name of names) targets.set(name, await toolPath(name));
  return cached(`bin-${digest([...targets.values()])}`, async (directory) => {
    for (const [name, target] of targets) await symlink(target, join(directory, name));
  });
}

export function chooseClusterApi(series: string): { pins: string; core: string } {
  const core = CLUSTER_API_SERIES[series];
  if (typeof core !== 'string') {
    const known = Object.keys(CLUSTER_API_SERIES).join(' or ');
    throw new Error(`CAPV_TS_CLUSTER_API is "${series}": set it to ${known}`);
  }
  return { pins: join(PROJECT_ROOT, 'hack/tools/cluster-api', series), core };
}

export function clusterApiVersion(): string {
  const goMod = readFileSync(join(CLUSTER_API_PINS, 'go.mod'), 'utf8');
  const version = /sigs\.k8s\.io\/cluster-api (v\S+)/.exec(goMod)?.[1];
  if (!version) throw new Error(`${CLUSTER_API_PINS}/go.mod does not pin ${CLUSTER_API}`);
  return version;
}

export async function go(module: string, args: readonly string[], input?: string): Promise<string> {
  const command = await findOrInstall('go', GO);
  return run({ command, args, cwd: module, env: { CGO_ENABLED: '0', GOWORK: 'off', GOGC: '400' } }, input);
}

/** Whether the first version number in a program's output is `oldest` (MAJOR.MINOR) or later. */
export function isAtLeast(output: string, oldest: string): boolean {
  const version = /\d+\.\d+/.exec(output)?.[0];
  return version !== undefined && version.localeCompare(oldest, 'en', { numeric: true }) >= 0;
}

/** Those of the programs that Go has yet to build. */
export async function unbuilt(names: readonly ToolName[]): Promise<ToolName[]> {
  const missing: ToolName[] = [];
  for (const name of names) {
    const tool = TOOLS[name];
    if ('module' in tool && !existsSync(join(cacheRoot(), await keyOf(name, tool)))) missing.push(name);
  }
  return missing;
}

async function keyOf(name: string, { module }: GoTool): Promise<string> {
  return `${name}-${await digestGoModule(module)}`;
}

async function buildWithGo(name: string, tool: GoTool): Promise<string> {
  const entry = await cached(await keyOf(name, tool), async (directory) => {
    await withProgress(`Building ${name} with Go (once; this can take minutes)`, () =>
      go(tool.module, ['build', ...CHEAP_BUILD, '-o', join(directory, name), tool.goPackage]),
    );
  });
  return join(entry, name);
}

async function findOrInstall(name: string, tool: CondaTool): Promise<string> {
  for (const command of executables(name, process.env['KUBEBUILDER_ASSETS'])) {
    const output = await run({ command, args: tool.versionArgs }).catch(() => '');
    if (isAtLeast(output, tool.oldest)) return command;
  }
  return condaProgram(name, tool);
}

/** The pinned build of one of Kubernetes' servers, whatever copy the user has. */
export function kubernetesProgram(name: string): Promise<string> {
  return condaProgram(name, TOOLS['kube-apiserver']);
}

async function condaProgram(name: string, tool: CondaTool): Promise<string> {
  const entry = await cached(`${tool.condaPackage}-${tool.version}`, (directory) =>
    installFromConda(join(directory, 'env'), [`${tool.condaPackage}=${tool.version}`], {
      what: name,
      otherwise: `put ${name} ${tool.oldest} or newer on PATH`,
    }),
  );
  return join(entry, 'env/bin', name);
}

/** `what` and `otherwise` are for messages. The platform is this machine's unless given. */
export async function installFromConda(
  prefix: string,
  pins: readonly string[],
  { what, otherwise, platform }: { what: string; otherwise: string; platform?: string },
): Promise<void> {
  const [command] = ['micromamba', 'mamba', 'conda'].flatMap((installer) => executables(installer));
  if (!command) {
    throw new Error(
      `${what} is missing: install micromamba (https://mamba.readthedocs.io) to have it fetched, or ${otherwise}`,
    );
  }
  const args = ['create', '--yes', '--prefix', prefix, '--override-channels', '--channel', 'conda-forge'];
  await withProgress(`Installing ${what} from conda-forge`, () =>
    run({ command, args: [...args, ...pins], env: platform ? { CONDA_SUBDIR: platform } : {} }),
  );
}

export function executables(name: string, firstDirectory?: string): string[] {
  return [firstDirectory, ...(process.env['PATH'] ?? '').split(delimiter)]
    .flatMap((directory) => (directory ? resolve(directory, name) : []))
    .filter((path) => {
      try {
        accessSync(path, constants.X_OK);
        return true;
      } catch {
        return false;
      }
    });
}
