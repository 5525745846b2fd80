import { existsSync, readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, dirname, join, resolve } from 'node:path';
import { KubeConfig } from '@kubernetes/client-node';
import { parse } from 'yaml';

/** The given file, else KUBECONFIG, else the pod's service account, else ~/.kube/config. */
export function loadKubeConfig(path: string | undefined, context?: string): KubeConfig {
  const { env } = process;
  if (path) return merge([path], context);
  if (env.KUBECONFIG) {
    const files = env.KUBECONFIG.split(delimiter).filter((file) => existsSync(file));
    if (files.length === 0) throw new Error(`KUBECONFIG is "${env.KUBECONFIG}", but no such file exists`);
    return merge(files, context);
  }
  if (!context && env.KUBERNETES_SERVICE_HOST && env.KUBERNETES_SERVICE_PORT) {
    const config = new KubeConfig();
    config.loadFromCluster();
    return config;
  }
  const usual = join(homedir(), '.kube', 'config');
  if (existsSync(usual)) return merge([usual], context);
  throw new Error(
    `no Kubernetes cluster is configured: pass --kubeconfig, set KUBECONFIG or create ${usual}`,
  );
}

/** As in kubectl, the first file to define a name wins. */
function merge(files: string[], context: string | undefined): KubeConfig {
  const parts = files.map(load);
  const config = new KubeConfig();
  config.clusters = parts.flatMap((part) => part.clusters);
  config.users = parts.flatMap((part) => part.users);
  config.contexts = parts.flatMap((part) => part.contexts);
  config.currentContext = context ?? parts.find((part) => part.currentContext)?.currentContext ?? '';
  if (!config.getCurrentCluster()) {
    throw new Error(
      `kubeconfig ${files.join(', ')}: ${context ? 'context' : 'current-context'} "${config.currentContext}" leads to no cluster: choose one with "kubectl config use-context"`,
    );
  }
  return config;
}

function load(file: string): KubeConfig {
  const config = new KubeConfig();
  try {
    const text = readFileSync(file, 'utf8');
    if (text.trim() === '') return config;
    config.loadFromFile(file);
    // KubeConfig overlooks `tokenFile`, though it can follow such a file as it does in a pod.
    const { users } = parse(text, { logLevel: 'error' }) as {
      users?: { name: string; user?: { tokenFile?: string } }[];
    };
    config.users = config.users.map((user) => {
      const tokenFile = users?.find(({ name }) => name === user.name)?.user?.tokenFile;
      if (!tokenFile) return user;
      return {
        ...user,
        token: undefined,
        authProvider: { name: 'tokenFile', config: { tokenFile: resolve(dirname(file), tokenFile) } },
      };
    });
    return config;
  } catch (error) {
    // After its first line a YAML error quotes the file, keys and all, so it cannot be the cause.
    const [summary] = (error as Error).message.split('\n');
    throw new Error(`cannot read kubeconfig ${file}: ${summary}`);
  }
}
