// Finds the clusters that make machines from each VSphereMachineTemplate. Core Cluster API's kinds are read
// loosely, because files hold them unchecked and in either version.
import { valueAt } from '../../../api/field-path.ts';
import { asJsonObject } from '../../../api/json.ts';
import { labels } from '../../../api/names.ts';
import { keyOf, type KubeObject } from '../../../api/objects.ts';
import { clusterKeyOf, isControlPlane, ownerKey, siblingKey } from '../../resolve/relations.ts';
import { listAt, textAt } from './values.ts';

export interface Use {
  /** This object names the template. It is absent when only a machine's annotation shows the use. */
  referrer?: KubeObject;
  /** `template` and `cluster` are keys, NAMESPACE/NAME. */
  template: string | undefined;
  cluster: string | undefined;
  failureDomain?: string;
  /** The Machines get these labels. */
  labels: Record<string, string>;
  /** The control plane or the MachineDeployment in the Cluster's topology. */
  part?: unknown;
}

const controlPlane = { [labels.controlPlane]: '' };

/** Returns undefined for another provider's template. */
function templateKey(referrer: KubeObject, root: unknown, ...fields: string[]): string | undefined {
  const reference = fields.map((field) => valueAt(root, field)).find(Boolean);
  return textAt(reference, 'kind') === 'VSphereMachineTemplate'
    ? siblingKey(referrer, textAt(reference, 'name'))
    : undefined;
}

function groupUse(group: KubeObject): Use {
  const nameLabel = `cluster.x-k8s.io/${group.kind === 'MachineSet' ? 'set' : 'deployment'}-name`;
  return {
    referrer: group,
    template: templateKey(group, group, 'spec.template.spec.infrastructureRef'),
    cluster: siblingKey(group, textAt(group, 'spec.clusterName')),
    failureDomain: textAt(group, 'spec.template.spec.failureDomain'),
    labels: {
      ...(asJsonObject(valueAt(group, 'spec.template.metadata.labels')) as Use['labels']),
      [nameLabel]: group.metadata.name,
    },
  };
}

const indexes = new WeakMap<readonly KubeObject[], Map<string, KubeObject>>();

/** Every cluster searches the same list, so each list is indexed once and must not change afterwards. */
function findInNamespaceOf(
  objects: readonly KubeObject[],
  referrer: KubeObject,
  kind?: string,
  name?: string,
): KubeObject | undefined {
  const index = indexes.get(objects) ?? new Map(objects.map((each) => [`${each.kind} ${keyOf(each)}`, each]));
  indexes.set(objects, index);
  return index.get(`${kind} ${siblingKey(referrer, name)}`);
}

export function classOf(cluster: KubeObject, objects: readonly KubeObject[]): KubeObject | undefined {
  const name = textAt(cluster, 'spec.topology.classRef.name', 'spec.topology.class');
  const namespace = textAt(
    cluster,
    'spec.topology.classRef.namespace',
    'spec.topology.classNamespace',
    'metadata.namespace',
  );
  return name === undefined
    ? undefined
    : findInNamespaceOf(objects, { metadata: { name, namespace } }, 'ClusterClass', name);
}

function classUses(cluster: KubeObject, clusterClass: KubeObject): Use[] {
  const key = siblingKey(cluster, cluster.metadata.name);

  const workers = listAt(cluster, 'spec.topology.workers.machineDeployments').map((deployment): Use => {
    const definition = listAt(clusterClass, 'spec.workers.machineDeployments').find(
      (each) => textAt(each, 'class') === textAt(deployment, 'class'),
    );
    return {
      referrer: clusterClass,
      template: templateKey(
        clusterClass,
        definition,
        'infrastructure.templateRef',
        'template.infrastructure.ref',
      ),
      cluster: key,
      failureDomain: textAt(deployment, 'failureDomain') ?? textAt(definition, 'failureDomain'),
      labels: asJsonObject(valueAt(deployment, 'metadata.labels')) as Use['labels'],
      part: deployment,
    };
  });
  const reference = valueAt(clusterClass, 'spec.controlPlane.machineInfrastructure');
  return [
    {
      referrer: clusterClass,
      template: templateKey(clusterClass, reference, 'templateRef', 'ref'),
      cluster: key,
      labels: controlPlane,
      part: valueAt(cluster, 'spec.topology.controlPlane'),
    },
    ...workers,
  ];
}

function clusterUses(cluster: KubeObject, objects: readonly KubeObject[]): Use[] {
  const clusterClass = classOf(cluster, objects);
  if (clusterClass) return classUses(cluster, clusterClass);
  const reference = valueAt(cluster, 'spec.controlPlaneRef');
  const provider = findInNamespaceOf(objects, cluster, textAt(reference, 'kind'), textAt(reference, 'name'));
  const template = templateKey(
    cluster,
    valueAt(provider, 'spec.machineTemplate'),
    'spec.infrastructureRef',
    'infrastructureRef',
  );
  return [
    {
      referrer: provider,
      template,
      cluster: siblingKey(cluster, cluster.metadata.name),
      labels: controlPlane,
    },
  ];
}

/** A live cluster's control plane may be of any kind, but its machines say what they were made from. */
function controlPlaneUses(machine: KubeObject): Use[] {
  if (!isControlPlane(machine) || !ownerKey(machine, 'Machine')) return [];
  const template = siblingKey(machine, machine.metadata.annotations?.['cluster.x-k8s.io/cloned-from-name']);
  return [{ template, cluster: clusterKeyOf(machine), labels: controlPlane }];
}

export function usesIn(objects: readonly KubeObject[]): Use[] {
  const neighbours = objects.filter(
    ({ kind = '' }) => kind === 'ClusterClass' || kind.endsWith('ControlPlane'),
  );
  return objects.flatMap((object) => {
    if (object.kind === 'Cluster') return clusterUses(object, neighbours);
    if (object.kind === 'VSphereMachine') return controlPlaneUses(object);
    // A deployment keeps its old sets, which make no machines.
    const isOwned = object.metadata.ownerReferences?.some(({ kind }) => kind === 'MachineDeployment');
    return object.kind === 'MachineDeployment' || (object.kind === 'MachineSet' && !isOwned)
      ? groupUse(object)
      : [];
  });
}
