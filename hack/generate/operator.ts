// A release as cluster-api-operator reads it from a ConfigMap.
import { gzipSync } from 'node:zlib';
import { stringify } from 'yaml';
import type { Release } from './release.ts';

export function operatorConfigMap(release: Release): string {
  const configMap = {
    apiVersion: 'v1',
    kind: 'ConfigMap',
    metadata: {
      // The operator fails when two ConfigMaps match its selector, so each release replaces the last.
      name: 'capv-ts-components',
      namespace: 'capv-system',
      labels: { 'provider-components': 'capv-ts', 'provider.cluster.x-k8s.io/version': release.version },
      annotations: { 'provider.cluster.x-k8s.io/compressed': 'true' },
    },
    data: { metadata: release.metadata },
    // As text, the components would exceed the 256 KiB of the annotation that a client-side apply writes,
    // and a GitOps tool that fills in ${VARIABLES} would take the operator's for its own.
    binaryData: { components: gzipSync(release.components).toString('base64') },
  };
  return stringify(configMap, { lineWidth: 0 });
}
