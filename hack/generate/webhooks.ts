import { admissions, webhookPath } from '../../api/admission/admissions.ts';
import type { ApiObject, Resource } from '../../api/resource.ts';
import { providerLabels } from './crds.ts';
import { caInjection, clientConfig } from './webhook-service.ts';

/** File name to webhook configuration. */
export function webhookConfigurations(): Record<string, object> {
  return {
    'mutating.yaml': configuration(
      'Mutating',
      admissions.filter((entry) => 'defaults' in entry).map(({ resource }) => webhook('mutate', resource)),
    ),
    'validating.yaml': configuration(
      'Validating',
      admissions.filter((entry) => 'validate' in entry).map(({ resource }) => webhook('validate', resource)),
    ),
  };
}

function configuration(sort: 'Mutating' | 'Validating', webhooks: object[]): object {
  return {
    apiVersion: 'admissionregistration.k8s.io/v1',
    kind: `${sort}WebhookConfiguration`,
    metadata: {
      name: `capv-${sort.toLowerCase()}-webhook-configuration`,
      labels: providerLabels,
      annotations: caInjection,
    },
    webhooks,
  };
}

function webhook(action: 'mutate' | 'validate', resource: Resource<ApiObject>): object {
  const { group, version, kind, plural } = resource;
  return {
    name: `${action === 'mutate' ? 'default' : 'validation'}.${kind.toLowerCase()}.${group}`,
    admissionReviewVersions: ['v1'],
    clientConfig: clientConfig(webhookPath(action, resource)),
    failurePolicy: 'Fail',
    matchPolicy: 'Equivalent',
    sideEffects: 'None',
    rules: [
      { apiGroups: [group], apiVersions: [version], operations: ['CREATE', 'UPDATE'], resources: [plural] },
    ],
  };
}
