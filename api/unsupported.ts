// What the schemas hold for Go CAPV's sake but the controllers do not implement.
// Admission refuses it, so that nothing is accepted and then ignored.
import type { FieldError } from './field-error.ts';
import type { VSphereClusterSpec } from './v1beta2/vsphere-cluster.ts';

const withoutZones = 'set datacenter, resourcePool, datastore and network in each VSphereMachineTemplate';

/** Each entry says what to do instead. */
const unsupported = {
  cluster: { failureDomainSelector: `remove it and ${withoutZones}`, clusterModules: 'remove it' },
  kinds: { VSphereFailureDomain: withoutZones, VSphereDeploymentZone: withoutZones },
};

export function unsupportedClusterFields(spec: VSphereClusterSpec, path = 'spec'): FieldError[] {
  return fieldsInUse(spec, unsupported.cluster, path);
}

export function unsupportedKind(kind: keyof typeof unsupported.kinds): FieldError {
  return { field: 'spec', message: `${kind} is not supported by this release: ${unsupported.kinds[kind]}` };
}

function fieldsInUse<Key extends string>(
  values: Partial<Record<NoInfer<Key>, unknown>>,
  advice: Record<Key, string>,
  path: string,
): FieldError[] {
  return (Object.keys(advice) as Key[])
    .filter((key) => {
      const value = values[key];
      return Array.isArray(value) ? value.length > 0 : value !== undefined;
    })
    .map((key) => ({ field: `${path}.${key}`, message: `not supported by this release: ${advice[key]}` }));
}
