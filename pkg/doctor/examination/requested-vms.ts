// Lists the new VMs that the objects ask for: one for each spec, cluster and zone.
import { keyBy } from 'es-toolkit/array';
import { labels } from '../../../api/names.ts';
import { keyOf, type KubeObject } from '../../../api/objects.ts';
import type { VSphereCluster } from '../../../api/v1beta2/vsphere-cluster.ts';
import type { VSphereMachine } from '../../../api/v1beta2/vsphere-machine.ts';
import type { VSphereMachineTemplate } from '../../../api/v1beta2/vsphere-machine-template.ts';
import type { VSphereVM, VSphereVMSpec } from '../../../api/v1beta2/vsphere-vm.ts';
import { groupBy } from '../../common/collections.ts';
import type { Management } from '../../resolve/command/management-cluster.ts';
import { choosesFor } from '../../resolve/placement/selection.ts';
import { clusterKeyOf, siblingKey, templateClusterKey } from '../../resolve/relations.ts';
import { zonesFor } from '../../resolve/zones/allowed.ts';
import { imageOf, patchesNames } from './topology.ts';
import { classOf, type Use, usesIn } from './uses.ts';
import { textAt } from './values.ts';

export interface RequestedVm {
  /** This is a VSphereMachineTemplate, or a VSphereMachine or VSphereVM that has no VM yet. */
  object: KubeObject;
  spec: Partial<VSphereVMSpec>;
  vsphereCluster?: VSphereCluster;
  zoneName?: string;
  /** A caveat says why a fault in this spec may do no harm. It turns failures into warnings. */
  caveat?: string;
}

export interface ClusterState extends Management {
  isLive: boolean;
  /** This is set when only one namespace of a live cluster was read. */
  namespace?: string;
  /** These are the objects to check: those of the files, or all that were read from a live cluster. */
  objects: readonly KubeObject[];
}

export function ofKind<T extends KubeObject>({ objects }: Pick<ClusterState, 'objects'>, kind: string): T[] {
  return objects.filter((object) => object.kind === kind) as T[];
}

/** Files often leave it to Cluster API to link objects. The namespace's only cluster is then meant. */
export function vsphereClusterFor(
  { caches, relations, isLive }: ClusterState,
  object: KubeObject,
  clusterKey: string | undefined,
): VSphereCluster | undefined {
  const related = clusterKey === undefined ? undefined : relations.vsphereClusterOf(clusterKey);
  if (related || isLive) return related;
  const [only, ...others] = caches.vsphereClusters
    .list()
    .filter(({ metadata }) => metadata.namespace === object.metadata.namespace);
  return others.length === 0 ? only : undefined;
}

function isPlaced({ relations }: ClusterState, use: Use): boolean {
  return relations
    .placementsOfCluster(use.cluster ?? '')
    .some((placement) => choosesFor(placement, use.labels));
}

/** Returns no names for machines outside all zones. */
function zoneNamesOf(state: ClusterState, use: Use, cluster: VSphereCluster | undefined): string[] {
  if (use.failureDomain !== undefined) return [use.failureDomain];
  if (!cluster) return [];
  const isControlPlane = labels.controlPlane in use.labels;
  if (isControlPlane ? !cluster.spec.failureDomainSelector : !isPlaced(state, use)) return [];
  return zonesFor(state, cluster)
    .filter(({ spec }) => !isControlPlane || spec.controlPlane !== false)
    .map(({ metadata }) => metadata.name);
}

function requestsFor(state: ClusterState, request: RequestedVm, use: Use): RequestedVm[] {
  const vsphereCluster = vsphereClusterFor(state, request.object, use.cluster);
  const names = zoneNamesOf(state, use, vsphereCluster);
  return (names.length > 0 ? names : [undefined]).map((zoneName) => ({
    ...request,
    vsphereCluster,
    zoneName,
  }));
}

function templateRequests(
  state: ClusterState,
  object: VSphereMachineTemplate,
  uses: readonly Use[],
): RequestedVm[] {
  const spec = object.spec?.template.spec;
  if (!spec) return [];
  const cluster = templateClusterKey(object);
  if (uses.length === 0) {
    // A template without a cluster may be a ClusterClass's, of which each cluster has a patched copy.
    if (state.isLive && !cluster) return [];
    const isComplete = spec.template !== undefined && spec.network !== undefined;
    const caveat =
      state.isLive || !isComplete ? 'nothing is seen to make machines from this template' : undefined;
    return requestsFor(state, { object, spec, caveat }, { template: keyOf(object), cluster, labels: {} });
  }
  const requests = uses.flatMap((use) => {
    const user = state.relations.cluster(use.cluster);
    const clusterClass = user && classOf(user, state.objects);
    const caveat =
      clusterClass && patchesNames(clusterClass)
        ? `the patches of ClusterClass ${clusterClass.metadata.name} may replace this`
        : undefined;
    const template = user && imageOf(user, state.objects, use.part);
    return requestsFor(state, { object, spec: template ? { ...spec, template } : spec, caveat }, use);
  });
  const identityOf = ({ vsphereCluster, zoneName, spec: { template } }: RequestedVm): string =>
    `${vsphereCluster && keyOf(vsphereCluster)} ${zoneName} ${template}`;
  return Object.values(keyBy(requests, identityOf));
}

/** `referrers` holds the Machines by the key of the object that they refer to. */
function machineRequests(
  state: ClusterState,
  object: VSphereMachine,
  referrers: ReadonlyMap<string, KubeObject[]>,
): RequestedVm[] {
  if (object.spec.providerID || state.relations.vmsOfMachine(keyOf(object)).length > 0) return [];
  const machine = state.relations.machineOf(object) ?? referrers.get(keyOf(object))?.[0];
  const use = {
    template: undefined,
    cluster: clusterKeyOf(object) ?? siblingKey(object, textAt(machine, 'spec.clusterName')),
    failureDomain: textAt(machine, 'spec.failureDomain'),
    labels: { ...machine?.metadata.labels },
  };
  return requestsFor(state, { object, spec: object.spec }, use);
}

export function requestedVmsOf(state: ClusterState): RequestedVm[] {
  const uses = new Map(groupBy(usesIn(state.objects), ({ template }) => template));
  const referrers = new Map(
    groupBy(state.caches.machines.list(), (machine) =>
      siblingKey(machine, textAt(machine, 'spec.infrastructureRef.name')),
    ),
  );
  const isWanted = ({ metadata }: KubeObject): boolean => !metadata.deletionTimestamp;
  return [
    ...ofKind<VSphereMachineTemplate>(state, 'VSphereMachineTemplate').flatMap((template) =>
      templateRequests(state, template, uses.get(keyOf(template)) ?? []),
    ),
    ...ofKind<VSphereMachine>(state, 'VSphereMachine')
      .filter(isWanted)
      .flatMap((machine) => machineRequests(state, machine, referrers)),
    ...ofKind<VSphereVM>(state, 'VSphereVM')
      .filter((vm) => isWanted(vm) && !vm.spec.biosUUID)
      .map((object) => ({
        object,
        spec: object.spec,
        vsphereCluster: vsphereClusterFor(state, object, clusterKeyOf(object)),
      })),
  ];
}
