import type { ApiObject, Resource } from '../resource.ts';
import { unsupportedKind } from '../unsupported.ts';
import { vsphereDeploymentZones } from '../v1beta2/vsphere-deployment-zone.ts';
import { vsphereFailureDomains } from '../v1beta2/vsphere-failure-domain.ts';
import { type Admission, judge } from './admission.ts';
import { clusterAdmission, identityAdmission } from './cluster.ts';
import { machineAdmission } from './machine.ts';
import { whenChanged } from './rule.ts';
import { clusterTemplateAdmission, machineTemplateAdmission } from './templates.ts';
import { vmAdmission } from './vm.ts';

function refusing(kind: Parameters<typeof unsupportedKind>[0]): Admission['validate'] {
  return (next, previous) => judge(next, previous, { errors: [whenChanged(() => [unsupportedKind(kind)])] });
}

/** The manager serves this table, and the webhook configurations are generated from it. */
export const admissions: readonly Admission[] = [
  clusterAdmission,
  identityAdmission,
  clusterTemplateAdmission,
  machineAdmission,
  machineTemplateAdmission,
  vmAdmission,
  { resource: vsphereDeploymentZones, validate: refusing('VSphereDeploymentZone') },
  { resource: vsphereFailureDomains, validate: refusing('VSphereFailureDomain') },
];

export function webhookPath(action: 'mutate' | 'validate', resource: Resource<ApiObject>): string {
  return `/${action}-${resource.group.replaceAll('.', '-')}-${resource.version}-${resource.kind.toLowerCase()}`;
}
