// Stands in for Cluster API's topology controller. It applies no patches, because those are Go templates.
import { valueAt } from '../../../api/field-path.ts';
import { asJsonObject } from '../../../api/json.ts';
import { apiVersionOf, type KubeObject } from '../../../api/objects.ts';
import { type VSphereCluster, vsphereClusters } from '../../../api/v1beta2/vsphere-cluster.ts';
import { classOf } from './uses.ts';
import { listAt, textAt } from './values.ts';

/** A patch of these paths changes no vCenter name in a VSphereMachineTemplate. */
const harmlessPath =
  /^\/spec\/template\/(metadata|spec\/(numCPUs|numCoresPerSocket|memoryMiB|resources|customVMXKeys|naming))(\/|$)/;

/** `part` is the topology's control plane or one of its MachineDeployments, which may override variables. */
function variablesOf(cluster: KubeObject, part?: unknown): object {
  return Object.fromEntries(
    [...listAt(cluster, 'spec.topology.variables'), ...listAt(part, 'variables.overrides')].map(
      (variable) => [textAt(variable, 'name'), valueAt(variable, 'value')],
    ),
  ) as object;
}

/** This patch of our ClusterClass does what `imageOf` does. */
function isImagePatch(patch: unknown): boolean {
  return textAt(patch, 'enabledIf') === '{{ if .vmTemplates }}true{{ end }}';
}

/** The VM template that replaces the class's. Is null if the Cluster lists some, but none for its version. */
export function imageOf(
  cluster: KubeObject,
  objects: readonly KubeObject[],
  part?: unknown,
): string | null | undefined {
  const images = Object.entries(asJsonObject(valueAt(variablesOf(cluster, part), 'vmTemplates')));
  if (images.length === 0 || !listAt(classOf(cluster, objects), 'spec.patches').some(isImagePatch))
    return undefined;
  // Cluster API adds the "v" to a version that lacks it.
  const version = textAt(cluster, 'spec.topology.version')?.replace(/^v/, '');
  const image = images.find(([key]) => key.replace(/^v/, '') === version)?.[1];
  return typeof image === 'string' ? image : null;
}

/** Applies the variables that our ClusterClass and Go CAPV's define to the class's VSphereClusterTemplate. */
export function impliedVSphereCluster(
  cluster: KubeObject,
  objects: readonly KubeObject[],
): VSphereCluster | undefined {
  if (!valueAt(cluster, 'spec.topology') || valueAt(cluster, 'spec.infrastructureRef')) return undefined;
  const variables = variablesOf(cluster);
  const clusterClass = classOf(cluster, objects);
  const templateName = textAt(
    clusterClass,
    'spec.infrastructure.templateRef.name',
    'spec.infrastructure.ref.name',
  );
  const template = objects.find(
    ({ kind, metadata }) =>
      kind === 'VSphereClusterTemplate' &&
      metadata.name === templateName &&
      metadata.namespace === clusterClass?.metadata.namespace,
  );
  const base: Partial<VSphereCluster['spec']> = asJsonObject(valueAt(template, 'spec.template.spec'));
  const server = textAt(variables, 'infraServer.url') ?? base.server;
  if (server === undefined) return undefined;
  const secret = textAt(variables, 'credsSecretName');
  const { name, namespace } = cluster.metadata;
  return {
    apiVersion: apiVersionOf(vsphereClusters),
    kind: vsphereClusters.kind,
    metadata: {
      name,
      namespace,
      ownerReferences: [{ apiVersion: cluster.apiVersion ?? '', kind: 'Cluster', name, uid: '' }],
    },
    spec: {
      ...base,
      server,
      thumbprint: textAt(variables, 'infraServer.thumbprint') ?? base.thumbprint,
      identityRef: secret ? { kind: 'Secret', name: secret } : base.identityRef,
    },
  };
}

/** Tells whether the class may replace the vCenter names in its VSphereMachineTemplates, in ways that we do not follow. */
export function patchesNames(clusterClass: KubeObject): boolean {
  return listAt(clusterClass, 'spec.patches')
    .filter((patch) => !isImagePatch(patch))
    .some(
      (patch) =>
        valueAt(patch, 'external') !== undefined ||
        listAt(patch, 'definitions').some(
          (definition) =>
            textAt(definition, 'selector.kind') === 'VSphereMachineTemplate' &&
            listAt(definition, 'jsonPatches').some((each) => !harmlessPath.test(textAt(each, 'path') ?? '')),
        ),
    );
}
