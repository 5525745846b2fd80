// Finds every object of the management cluster that names an image, or may come to.
import { uniqBy } from 'es-toolkit/array';
import { clusters } from '../../api/external/cluster-api.ts';
import { valueAt } from '../../api/field-path.ts';
import { asJsonObject } from '../../api/json.ts';
import { keyOf, type KubeObject, namespacedKind, type Resource } from '../../api/objects.ts';
import type { CloneSpec } from '../../api/v1beta2/clone-spec.ts';
import { withZone } from '../../api/v1beta2/zone-overrides.ts';
import { KubeError } from '../kube/errors.ts';
import { infrastructures } from '../openshift/infrastructure.ts';
import { controlPlaneMachineSets, mapiMachines, mapiMachineSets } from '../openshift/machine-api.ts';
import type { Management } from '../resolve/command/management-cluster.ts';
import { clusterKeyOf, ownerKey, siblingKey } from '../resolve/relations.ts';

/** Where a name is looked up. Without a server or a datacenter, any may be meant. */
export interface Lookup {
  server?: string;
  datacenter?: string;
  contentLibrary?: string;
  template: string;
}

export interface Referrer {
  kind: string;
  namespace?: string;
  name: string;
}

export interface Reference {
  by: Referrer;
  /** One of these has to find an image, unless there are none. */
  lookups: Lookup[];
  /** Values of unknown meaning, any of which may be the name of an image. */
  texts?: string[];
  /** Every image whose name starts with this is meant. */
  prefix?: string;
  /** Set for a machine that has its VM, and so is never cloned again. */
  biosUuid?: string;
}

export interface References {
  references: Reference[];
  /** Why there may be more. */
  doubts: string[];
}

type Spec = Partial<CloneSpec>;

const clusterClasses = namespacedKind<KubeObject>('cluster.x-k8s.io/v1beta2', 'ClusterClass');

export function labelOf({ kind, namespace, name }: Referrer): string {
  return `${kind} ${keyOf({ metadata: { namespace, name } })}`;
}

function referrer(kind: string, { metadata: { namespace, name } }: KubeObject): Referrer {
  return { kind, namespace, name };
}

function lookupsOf(...specs: Spec[]): Lookup[] {
  const lookups = specs.flatMap(({ server, datacenter, contentLibrary, template }) =>
    template === undefined ? [] : { server, datacenter, contentLibrary, template },
  );
  return uniqBy(lookups, (lookup) => JSON.stringify(lookup));
}

/** Gives the value and all that is nested in it. */
function partsOf(value: unknown): unknown[] {
  return [value, ...(typeof value === 'object' && value ? Object.values(value).flatMap(partsOf) : [])];
}

function textsIn(value: unknown): string[] {
  return [...new Set(partsOf(value).filter((part) => typeof part === 'string'))];
}

function listAt(root: unknown, field: string): unknown[] {
  return [valueAt(root, field) ?? []].flat();
}

/** Our own class looks the name up in the variable vmTemplates, whose values are read from each Cluster. */
export function computesImage(clusterClass: KubeObject): boolean {
  const setsImage = (patch: unknown): boolean => {
    const [path, text] = [valueAt(patch, 'path'), valueAt(patch, 'valueFrom.template')];
    const isAbove = (field: string): boolean =>
      `/spec/template/spec/${field}/`.startsWith(`${String(path)}/`);
    return (
      ['template', 'contentLibrary'].some(isAbove) &&
      typeof text === 'string' &&
      !/get \.vmTemplates /.test(text)
    );
  };
  return listAt(clusterClass, 'spec.patches').some(
    (patch) =>
      valueAt(patch, 'external') !== undefined ||
      listAt(patch, 'definitions').some(
        (definition) =>
          valueAt(definition, 'selector.kind') === 'VSphereMachineTemplate' &&
          listAt(definition, 'jsonPatches').some(setsImage),
      ),
  );
}

function machineTemplatesOf(clusterClass: KubeObject): string[] {
  return partsOf(valueAt(clusterClass, 'spec')).flatMap((part) => {
    const { kind, name, namespace } = asJsonObject(part);
    if (kind !== 'VSphereMachineTemplate' || typeof name !== 'string') return [];
    return typeof namespace === 'string' ? `${namespace}/${name}` : (siblingKey(clusterClass, name) ?? []);
  });
}

function ofTopology(cluster: KubeObject): Reference[] {
  const by = referrer('Cluster', cluster);
  const parts = partsOf(valueAt(cluster, 'spec.topology'));
  const valuesOf = (variables: unknown[]): string[] =>
    textsIn(variables.map((each) => valueAt(each, 'value')));
  const images = valuesOf(parts.filter((part) => valueAt(part, 'name') === 'vmTemplates'));
  return [
    { by, lookups: [], texts: valuesOf(parts) },
    ...images.map((template) => ({ by, lookups: [{ template }] })),
  ];
}

function ofOwnKinds({ caches, relations }: Management): {
  references: Reference[];
  anywhere: (spec: Spec) => Lookup[];
} {
  const zones = caches.zones.list().map((zone) => ({
    zone,
    topology: caches.failureDomains.get(zone.spec.failureDomain)?.spec.topology ?? { datacenter: '*' },
  }));
  const open = zones.filter(({ zone }) => zone.spec.template === undefined);
  // A machine may be put into any zone, which then decides where its image is looked up.
  const anywhere = (spec: Spec): Lookup[] =>
    lookupsOf(spec, ...open.map(({ zone, topology }) => withZone(spec, zone.spec, topology)));
  const withVm = new Set(caches.vms.list().map((vm) => ownerKey(vm, 'VSphereMachine')));
  const references = [
    ...zones.map(({ zone, topology }) => ({
      by: referrer('VSphereDeploymentZone', zone),
      lookups: lookupsOf(withZone<Spec>({}, zone.spec, topology)),
    })),
    ...caches.machineTemplates.list().map((template) => ({
      by: referrer('VSphereMachineTemplate', template),
      lookups: anywhere(template.spec?.template.spec ?? {}),
    })),
    ...caches.vsphereMachines
      .list()
      .filter((machine) => !withVm.has(keyOf(machine)))
      .map((machine) => ({ by: referrer('VSphereMachine', machine), lookups: anywhere(machine.spec) })),
    ...caches.vms.list().map((vm) => {
      const { biosUUID, server = relations.vsphereClusterOf(clusterKeyOf(vm) ?? '')?.spec.server } = vm.spec;
      const lookups = lookupsOf({ ...vm.spec, server });
      return { by: referrer('VSphereVM', vm), lookups, biosUuid: biosUUID?.toLowerCase() };
    }),
  ];
  return { references, anywhere };
}

export async function readReferences(management: Management, namespace?: string): Promise<References> {
  const doubts = namespace ? [`only namespace ${namespace} was read: leave out --namespace`] : [];
  const list = async (resource: Resource<KubeObject>): Promise<KubeObject[]> => {
    try {
      return (await management.reader.list(resource, resource === infrastructures ? {} : { namespace }))
        .items;
    } catch (error) {
      if (!(error instanceof KubeError)) throw error;
      doubts.push(`${resource.plural}.${resource.group} cannot be listed: ${error.message}`);
      return [];
    }
  };
  const { references, anywhere } = ofOwnKinds(management);
  const otherVersions = ['v1beta1'];
  for (const cluster of await list({ ...clusters, otherVersions })) references.push(...ofTopology(cluster));
  for (const clusterClass of await list({ ...clusterClasses, otherVersions })) {
    const by = referrer('ClusterClass', clusterClass);
    const keys = machineTemplatesOf(clusterClass);
    if (keys.length === 0) continue;
    if (computesImage(clusterClass))
      doubts.push(`a patch of ${labelOf(by)} may compute the name of any image`);
    const specs = keys.flatMap(
      (key) => management.caches.machineTemplates.get(key)?.spec?.template.spec ?? [],
    );
    const texts = textsIn([valueAt(clusterClass, 'spec.patches'), valueAt(clusterClass, 'spec.variables')]);
    references.push({ by, lookups: specs.flatMap(anywhere), texts });
  }
  // OpenShift's own Machine API goes on making masters, and whichever workers have not been migrated.
  for (const resource of [mapiMachineSets, controlPlaneMachineSets, mapiMachines, infrastructures]) {
    for (const object of await list(resource)) {
      if (valueAt(object, 'spec.providerID')) continue;
      const infraId = valueAt(object, 'status.infrastructureName');
      references.push({
        by: referrer(`${resource.kind}.${resource.group}`, object),
        lookups: [],
        texts: textsIn(valueAt(object, 'spec')),
        // A failure domain that names no template gets one that is named after the installation.
        prefix: typeof infraId === 'string' ? `${infraId}-rhcos` : undefined,
      });
    }
  }
  return { references, doubts };
}
