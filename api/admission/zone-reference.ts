// Judges the failureDomain of Cluster API's own kinds. Unlike the other rules it needs other objects.
import {
  type Machine,
  machineDeployments,
  type MachineGroup,
  machines,
  machineSets,
} from '../cluster-api.ts';
import type { ApiObject, Resource } from '../resource.ts';
import { vsphereDeploymentZones } from '../v1beta2/vsphere-deployment-zone.ts';
import { vsphereFailureDomains } from '../v1beta2/vsphere-failure-domain.ts';
import { vsphereMachineTemplates } from '../v1beta2/vsphere-machine-template.ts';
import { vsphereMachines, type VSphereMachineSpec } from '../v1beta2/vsphere-machine.ts';
import { overriddenFields, unknownZoneMessage } from '../zone-overrides.ts';
import type { Verdict } from './admission.ts';
import { infrastructureGroup } from '../names.ts';

export interface ObjectReader {
  get<T>(resource: Resource<T>, name: { namespace?: string; name: string }): Promise<T | undefined>;
  list<T extends ApiObject>(resource: Resource<T>): Promise<{ items: T[] }>;
}

/** Each kind, and where it keeps a Machine's spec. */
export const zoneReferrers: readonly { resource: Resource<ApiObject>; path: string }[] = [
  { resource: machines, path: 'spec' },
  { resource: machineSets, path: 'spec.template.spec' },
  { resource: machineDeployments, path: 'spec.template.spec' },
];

const silence: Verdict = { errors: [], warnings: [] };

function machineSpecOf({ spec }: Machine | MachineGroup): Machine['spec'] {
  return 'template' in spec ? spec.template.spec : spec;
}

async function readSpec(
  reader: ObjectReader,
  namespace: string | undefined,
  { kind, name }: Machine['spec']['infrastructureRef'],
): Promise<VSphereMachineSpec | undefined> {
  return kind === vsphereMachines.kind
    ? (await reader.get(vsphereMachines, { namespace, name }))?.spec
    : (await reader.get(vsphereMachineTemplates, { namespace, name }))?.spec?.template.spec;
}

export async function judgeZoneReference(
  next: Machine | MachineGroup,
  previous: Machine | MachineGroup | undefined,
  { reader, path, refusesUnknown }: { reader: ObjectReader; path: string; refusesUnknown: boolean },
): Promise<Verdict> {
  const { failureDomain: name, infrastructureRef: source } = machineSpecOf(next);
  const before = previous && machineSpecOf(previous);
  const isNewName = name !== before?.failureDomain;
  if (!name || source.apiGroup !== infrastructureGroup || !source.kind.startsWith(vsphereMachines.kind))
    return silence;
  if (!isNewName && source.name === before?.infrastructureRef.name) return silence;

  const field = `${path}.failureDomain`;
  const zone = await reader.get(vsphereDeploymentZones, { name });
  if (!zone) {
    const known = (await reader.list(vsphereDeploymentZones)).items.map(({ metadata }) => metadata.name);
    const message = unknownZoneMessage(name, known);
    return refusesUnknown && isNewName
      ? { errors: [{ field, message }], warnings: [] }
      : { errors: [], warnings: [`${field}: ${message}. Until then no VM is made`] };
  }
  const [domain, spec] = await Promise.all([
    reader.get(vsphereFailureDomains, { name: zone.spec.failureDomain }),
    readSpec(reader, next.metadata.namespace, source),
  ]);
  const overridden = domain && spec ? overriddenFields(spec, zone.spec, domain.spec.topology) : [];
  if (overridden.length === 0) return silence;
  const warning = `${field}: zone ${name} overrides ${overridden.join(', ')} of ${source.kind} ${source.name}`;
  return { errors: [], warnings: [warning] };
}
