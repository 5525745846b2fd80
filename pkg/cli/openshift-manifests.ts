// The components as OpenShift needs them, ready for `oc apply`: clusterctl would bring cert-manager.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseAllDocuments } from 'yaml';
import type { KubeObject } from '../kube/objects.ts';
import { yamlOf } from './kubernetes-yaml.ts';
import { configDirectory, renderComponents, renderMonitoring, substitute } from './manifests.ts';

interface Pod {
  securityContext: { runAsUser?: number; runAsGroup?: number };
  containers: { args: string[] }[];
  volumes: { secret: { secretName: string; optional?: boolean } }[];
}

interface Component extends KubeObject {
  spec?: {
    secretName?: string;
    template?: { spec: Pod };
    podMetricsEndpoints?: { tlsConfig: { ca: object } }[];
  };
}

const certManagerInjection = 'cert-manager.io/inject-ca-from';

function objectsIn(text: string, variables: Record<string, string>): Component[] {
  return parseAllDocuments(substitute(text, variables)).map((document) => document.toJS() as Component);
}

/** What only OpenShift gets: every file of config/openshift. */
export function openShiftAdditions(selfManagedNamespace: string): KubeObject[] {
  const folder = join(configDirectory(), 'openshift');
  // Quoted, or a namespace such as 123 would be read as a number.
  const variables = { SELF_MANAGED_NAMESPACE: JSON.stringify(selfManagedNamespace) };
  return readdirSync(folder)
    .toSorted()
    .flatMap((file) => objectsIn(readFileSync(join(folder, file), 'utf8'), variables));
}

function trustServiceCa({ kind, metadata }: Component, certificateSecret: string): void {
  const { [certManagerInjection]: injected, ...others } = metadata.annotations ?? {};
  if (injected) metadata.annotations = { ...others, 'service.beta.openshift.io/inject-cabundle': 'true' };
  if (kind === 'Service')
    metadata.annotations = {
      ...others,
      'service.beta.openshift.io/serving-cert-secret-name': certificateSecret,
    };
}

function adaptPod(pod: Pod, certificateSecret: string, selfManagedNamespace: string): void {
  // OpenShift assigns both from the namespace's range.
  delete pod.securityContext.runAsUser;
  delete pod.securityContext.runAsGroup;
  pod.containers[0]?.args.push(`--self-managed-namespace=${selfManagedNamespace}`);
  for (const { secret } of pod.volumes) if (secret.secretName !== certificateSecret) secret.optional = true;
}

/** Without the manager's default credentials: each VSphereCluster names its own. */
export function renderOpenShiftComponents(selfManagedNamespace: string): string {
  const plain = objectsIn(renderComponents(), { VSPHERE_USERNAME: '', VSPHERE_PASSWORD: '' });
  const certificateSecret = plain.find(({ kind }) => kind === 'Certificate')?.spec?.secretName ?? '';
  const objects: Component[] = [
    ...plain.filter(
      ({ apiVersion, kind }) => kind !== 'Secret' && !apiVersion?.startsWith('cert-manager.io/'),
    ),
    ...openShiftAdditions(selfManagedNamespace),
  ];
  for (const object of objects) {
    trustServiceCa(object, certificateSecret);
    const pod = object.kind === 'Deployment' && object.spec?.template?.spec;
    if (pod) adaptPod(pod, certificateSecret, selfManagedNamespace);
  }
  return objects.map((object) => yamlOf(object)).join('---\n');
}

export function renderOpenShiftMonitoring(): string {
  const objects = objectsIn(renderMonitoring(), {});
  // OpenShift puts its service CA into every namespace, and not into the certificate's Secret.
  for (const { tlsConfig } of objects.flatMap(({ spec }) => spec?.podMetricsEndpoints ?? []))
    tlsConfig.ca = { configMap: { name: 'openshift-service-ca.crt', key: 'service-ca.crt' } };
  return objects.map((object) => yamlOf(object)).join('---\n');
}
