// Validates the failureDomain of Cluster API's own kinds. Unlike the other rules, it reads other objects.
import { z } from 'zod';
import {
  type Machine,
  machineDeployments,
  type MachineGroup,
  machines,
  machineSets,
} from '../external/cluster-api.ts';
import { valueAt } from '../field-path.ts';
import { infrastructureGroup } from '../names.ts';
import { isObjectName } from '../naming.ts';
import type { KubeObject, Resource } from '../objects.ts';
import { vsphereDeploymentZones } from '../v1beta2/vsphere-deployment-zone.ts';
import { vsphereFailureDomains } from '../v1beta2/vsphere-failure-domain.ts';
import { vsphereMachines, type VSphereMachineSpec } from '../v1beta2/vsphere-machine.ts';
import { vsphereMachineTemplates } from '../v1beta2/vsphere-machine-template.ts';
import { cordonMessage, overriddenFields, unknownZoneMessage } from '../v1beta2/zone-overrides.ts';
import type { ValidationResult } from './admission.ts';

interface ObjectReader {
  get<T>(resource: Resource<T>, name: { namespace?: string; name: string }): Promise<T | undefined>;
  list<T extends KubeObject>(resource: Resource<T>): Promise<{ items: T[] }>;
}

const machineSpec = z.object({
  failureDomain: z.string().optional(),
  infrastructureRef: z.object({ apiGroup: z.string(), kind: z.string(), name: z.string() }),
});
const ofMachine = { path: 'spec', schema: z.object({ spec: machineSpec }) };
const ofGroup = {
  path: 'spec.template.spec',
  schema: z.object({ spec: z.object({ template: z.object({ spec: machineSpec }) }) }),
};

/** Each kind, where it keeps a Machine's spec, and the part of it that is read. */
export const zoneReferrers: readonly { resource: Resource<KubeObject>; path: string; schema: z.ZodObject }[] =
  [
    { resource: machines, ...ofMachine },
    { resource: machineSets, ...ofGroup },
    { resource: machineDeployments, ...ofGroup },
  ];

interface Options {
  reader: ObjectReader;
  path: string;
  refusesUnknown: boolean;
}

const accepted: ValidationResult = { errors: [], warnings: [] };

/** Cluster API accepts any text as a failure domain, even one that is not a valid object name. */
async function find<T>(
  reader: ObjectReader,
  resource: Resource<T>,
  name: string,
  namespace?: string,
): Promise<T | undefined> {
  const canExist = isObjectName(name) && (!resource.namespaced || isObjectName(namespace ?? ''));
  return canExist ? reader.get(resource, { namespace, name }) : undefined;
}

async function readSpec(
  reader: ObjectReader,
  namespace: string | undefined,
  { kind, name }: Machine['spec']['infrastructureRef'],
): Promise<VSphereMachineSpec | undefined> {
  return kind === vsphereMachines.kind
    ? (await find(reader, vsphereMachines, name, namespace))?.spec
    : (await find(reader, vsphereMachineTemplates, name, namespace))?.spec?.template.spec;
}

async function validate(
  next: Machine | MachineGroup,
  previous: Machine | MachineGroup | undefined,
  { reader, path, refusesUnknown }: Options,
): Promise<ValidationResult> {
  const machineSpecOf = (object: KubeObject): Machine['spec'] => valueAt(object, path) as Machine['spec'];
  const { failureDomain: name, infrastructureRef: source } = machineSpecOf(next);
  const before = previous && machineSpecOf(previous);
  const isNewName = name !== before?.failureDomain;
  if (!name || source.apiGroup !== infrastructureGroup || !source.kind.startsWith(vsphereMachines.kind))
    return accepted;
  if (!isNewName && source.name === before?.infrastructureRef.name) return accepted;

  const field = `${path}.failureDomain`;
  const zone = await find(reader, vsphereDeploymentZones, name);
  if (!zone) {
    const known = (await reader.list(vsphereDeploymentZones)).items.map(({ metadata }) => metadata.name);
    const message = unknownZoneMessage(name, known);
    return refusesUnknown && isNewName
      ? { errors: [{ field, message }], warnings: [] }
      : { errors: [], warnings: [`${field}: ${message}. Until then no VM is made`] };
  }
  const [domain, spec] = await Promise.all([
    find(reader, vsphereFailureDomains, zone.spec.failureDomain),
    readSpec(reader, next.metadata.namespace, source),
  ]);
  const overridden = domain && spec ? overriddenFields(spec, zone.spec, domain.spec.topology) : [];
  const overrides = `zone ${name} overrides ${overridden.join(', ')} of ${source.kind} ${source.name}`;
  const warnings = [
    ...(zone.spec.cordoned ? [`${cordonMessage(name)}. Until then no VM is made`] : []),
    ...(overridden.length > 0 ? [overrides] : []),
  ];
  return { errors: [], warnings: warnings.map((warning) => `${field}: ${warning}`) };
}

/** A failed read only warns, because `failurePolicy: Ignore` does not apply to a webhook that answers with a refusal. */
export function validateZoneReference(
  next: Machine | MachineGroup,
  previous: Machine | MachineGroup | undefined,
  options: Options,
): Promise<ValidationResult> {
  return validate(next, previous, options).catch((error: Error) => ({
    errors: [],
    warnings: [`${options.path}.failureDomain: was not checked: ${error.message}`],
  }));
}
