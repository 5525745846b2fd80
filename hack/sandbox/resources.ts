// Kinds that the sandbox handles and the provider does not.
import type { KubeObject, Resource } from '../../api/objects.ts';

export interface AnyObject extends KubeObject {
  [field: string]: unknown;
}

export interface Deployment extends KubeObject {
  spec: {
    template: {
      spec: {
        serviceAccountName: string;
        containers: {
          name: string;
          args?: string[];
          env?: { name: string; value?: string }[];
          readinessProbe?: { httpGet: { path: string } };
        }[];
      };
    };
  };
}

export interface ClientConfig {
  service?: { path?: string };
  url?: string;
  caBundle?: string;
}

export interface WebhookConfiguration extends KubeObject {
  webhooks: { clientConfig: ClientConfig }[];
}

export interface CustomResourceDefinition extends KubeObject {
  spec: {
    versions: { storage: boolean; [field: string]: unknown }[];
    conversion?: { strategy: string; webhook?: { clientConfig: ClientConfig } };
    [field: string]: unknown;
  };
  status?: { conditions?: { type: string; status: string }[] | null };
}

/** For kinds whose plural only adds an "s". */
export function resourceOf<T = AnyObject>(
  apiVersion: string,
  kind: string,
  namespaced: boolean,
): Resource<T> {
  const [version = '', group = ''] = apiVersion.split('/').reverse();
  return { group, version, kind, plural: `${kind.toLowerCase()}s`, namespaced };
}

export const configMaps = resourceOf('v1', 'ConfigMap', true);
export const nodes = resourceOf('v1', 'Node', false);
export const pods = resourceOf('v1', 'Pod', true);
export const deployments = resourceOf<Deployment>('apps/v1', 'Deployment', true);
export const kubeadmConfigs = resourceOf('bootstrap.cluster.x-k8s.io/v1beta2', 'KubeadmConfig', true);
export const crds = resourceOf<CustomResourceDefinition>(
  'apiextensions.k8s.io/v1',
  'CustomResourceDefinition',
  false,
);
export const webhookConfigurations = ['Mutating', 'Validating'].map((type) =>
  resourceOf<WebhookConfiguration>('admissionregistration.k8s.io/v1', `${type}WebhookConfiguration`, false),
);
