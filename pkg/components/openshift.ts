// Renders the components for `oc apply`, because clusterctl would bring cert-manager to OpenShift.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseAllDocuments } from 'yaml';
import type { KubeObject } from '../../api/objects.ts';
import { manifestsOf } from '../manifest/yaml.ts';
import { adaptToOpenShift, certificateSecretOf, podOf } from './openshift-adaptation.ts';
import { configDirectory, renderComponents, renderMonitoring, substitute } from './provider.ts';

interface PodMonitor extends KubeObject {
  spec?: { podMetricsEndpoints?: { tlsConfig: { ca: object } }[] };
}

function objectsIn(text: string, variables: Record<string, string>): KubeObject[] {
  return parseAllDocuments(substitute(text, variables)).map((document) => document.toJS() as KubeObject);
}

/** Returns the objects of config/openshift, which only OpenShift gets. */
export function openShiftAdditions(selfManagedNamespace: string): KubeObject[] {
  const folder = join(configDirectory(), 'openshift');
  // The value is quoted, or a namespace such as 123 would be read as a number.
  const variables = { SELF_MANAGED_NAMESPACE: JSON.stringify(selfManagedNamespace) };
  return readdirSync(folder)
    .toSorted()
    .flatMap((file) => objectsIn(readFileSync(join(folder, file), 'utf8'), variables));
}

/** Leaves out the manager's default credentials, because each VSphereCluster names its own. */
export function renderOpenShiftComponents(selfManagedNamespace: string, image?: string): string {
  const plain = objectsIn(renderComponents(image), { VSPHERE_USERNAME: '', VSPHERE_PASSWORD: '' });
  const certificateSecret = certificateSecretOf(plain) ?? '';
  for (const pod of plain.flatMap((object) => podOf(object) ?? [])) {
    pod.containers[0]?.args?.push(`--self-managed-namespace=${selfManagedNamespace}`);
    for (const { secret } of pod.volumes ?? [])
      if (secret && secret.secretName !== certificateSecret) secret.optional = true;
  }
  const objects = [
    ...plain.filter(({ kind }) => kind !== 'Secret'),
    ...openShiftAdditions(selfManagedNamespace),
  ];
  return manifestsOf(adaptToOpenShift(objects, certificateSecret), 'yaml');
}

export function renderOpenShiftMonitoring(): string {
  const objects: PodMonitor[] = objectsIn(renderMonitoring(), {});
  // OpenShift puts its service CA into every namespace, and not into the certificate's Secret.
  for (const { tlsConfig } of objects.flatMap(({ spec }) => spec?.podMetricsEndpoints ?? []))
    tlsConfig.ca = { configMap: { name: 'openshift-service-ca.crt', key: 'service-ca.crt' } };
  return manifestsOf(objects, 'yaml');
}
