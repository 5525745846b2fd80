// Which machines of a cluster are to be kept apart, and who asks for it. A machine is in one group at most.
import type { Cluster, Machine } from '../../api/cluster-api.ts';
import { annotations, finalizers, labels } from '../../api/names.ts';
import { controlPlaneAnnotation } from '../../api/v1beta2/anti-affinity.ts';
import type { VSphereCluster } from '../../api/v1beta2/vsphere-cluster.ts';
import type { VSpherePlacement } from '../../api/v1beta2/vsphere-placement.ts';
import type { VSphereVM } from '../../api/v1beta2/vsphere-vm.ts';
import { keyOf } from '../../pkg/kube/objects.ts';
import { matchesSelector } from '../../pkg/kube/selector.ts';
import type { Wish } from '../../pkg/rules/site.ts';
import type { Caches } from '../caches.ts';
import type { Why } from '../conditions.ts';
import type { Shared } from '../feature.ts';
import { besides, isInShard, isPaused, ownerKey } from '../relations.ts';

/** What holds the records and the status of a group. */
export type Owner = VSphereCluster | VSpherePlacement;

export interface Group {
  /** Unique in the cluster. */
  id: string;
  owner: Owner;
  name: string;
  wish: Wish;
}

export const controlPlaneGroup = 'control-plane';
export const deploymentPrefix = 'deployment/';

const deploymentLabel = 'cluster.x-k8s.io/deployment-name';
const strictness = ['Required', 'Preferred', 'None'];

export function isPlacement(owner: Owner): owner is VSpherePlacement {
  return 'machineSelector' in owner.spec;
}

export function ownerIdOf(owner: Owner): string {
  return `${isPlacement(owner) ? 'VSpherePlacement' : 'VSphereCluster'} ${keyOf(owner)}`;
}

export function groupIdOf(owner: Owner, name: string): string {
  return `${ownerIdOf(owner)} ${name}`;
}

/** A VSphereCluster that is managed elsewhere need not have an owner reference. */
export function clusterKeysOf(owner: Owner, { clusters }: Caches): string[] {
  const key = isPlacement(owner) ? besides(owner, owner.spec.clusterName) : ownerKey(owner, 'Cluster');
  if (key) return [key];
  return clusters
    .list()
    .filter((cluster) => besides(cluster, cluster.spec?.infrastructureRef?.name) === keyOf(owner))
    .map(keyOf);
}

function holdsRecords(owner: Owner): boolean {
  const finalizer = isPlacement(owner) ? finalizers.placement : finalizers.cluster;
  return owner.metadata.finalizers?.includes(finalizer) === true;
}

/** With its Cluster gone, only what is being deleted for good goes on. */
export function mayWork(owner: Owner, cluster: Groups['cluster']): boolean {
  const { deletionTimestamp, annotations: marks } = owner.metadata;
  if (!holdsRecords(owner) || isPaused(owner, cluster) || marks?.[annotations.deleteForMove] !== undefined)
    return false;
  return cluster !== undefined || deletionTimestamp !== undefined;
}

export function isControlPlane({ metadata }: VSphereVM): boolean {
  return metadata.labels?.[labels.controlPlane] !== undefined;
}

export function modeOf({ spec }: VSpherePlacement): Wish['mode'] | 'None' {
  return spec.antiAffinity?.mode ?? 'Preferred';
}

/** Admission refuses these, but it can be bypassed. */
export function mistakeIn(owner: Owner): Why | undefined {
  if (isPlacement(owner)) {
    try {
      matchesSelector(owner.spec.machineSelector);
      return undefined;
    } catch (error) {
      return { reason: 'InvalidConfiguration', message: `spec.machineSelector: ${(error as Error).message}` };
    }
  }
  const mode = owner.metadata.annotations?.[controlPlaneAnnotation];
  if (mode === undefined || mode === 'Preferred' || mode === 'None') return undefined;
  const message = `annotation ${controlPlaneAnnotation} is ${JSON.stringify(mode)}: set it to Preferred or None`;
  return { reason: 'InvalidConfiguration', message };
}

/** The groups of one cluster, as the caches have them now. */
export class Groups {
  readonly key: string;
  readonly cluster: Cluster | undefined;
  readonly vsphereCluster: VSphereCluster | undefined;
  readonly placements: VSpherePlacement[];
  readonly vms: VSphereVM[];
  /** Whether each control plane and MachineDeployment gets a module, as in Go CAPV. */
  readonly hasGoModules: boolean;
  readonly #shared: Shared;
  /** In order of precedence. Age would not do: `clusterctl move` resets it. */
  readonly #claimants: VSpherePlacement[];

  constructor(shared: Shared, key: string) {
    this.#shared = shared;
    this.key = key;
    this.cluster = shared.relations.cluster(key);
    this.vsphereCluster = shared.relations.vsphereClusterOf(key);
    this.vms = shared.relations.vmsOfCluster(key);
    this.placements = shared.relations
      .placementsOfCluster(key)
      .filter((placement) => isInShard(placement, shared.watchFilter));
    this.hasGoModules =
      shared.featureGates?.includes('NodeAntiAffinity') === true &&
      !this.vsphereCluster?.spec.disableClusterModule;
    this.#claimants = this.placements
      .filter((one) => one.spec.antiAffinity && !one.metadata.deletionTimestamp && !mistakeIn(one))
      .toSorted(
        (a, b) =>
          strictness.indexOf(modeOf(a)) - strictness.indexOf(modeOf(b)) ||
          (a.metadata.name < b.metadata.name ? -1 : 1),
      );
  }

  get clusterName(): string {
    return this.key.slice(this.key.indexOf('/') + 1);
  }

  readonly mayWorkOn = (owner: Owner): boolean =>
    mayWork(owner, this.cluster) &&
    isInShard(owner, this.#shared.watchFilter) &&
    !(this.vsphereCluster && isPaused(this.vsphereCluster, this.cluster));

  get owners(): Owner[] {
    return this.vsphereCluster ? [this.vsphereCluster, ...this.placements] : this.placements;
  }

  /** A control plane none of whose VMs exists yet, and about which nothing has been said. */
  get isNewControlPlane(): boolean {
    if (this.vsphereCluster?.metadata.annotations?.[controlPlaneAnnotation] !== undefined) return false;
    const vms = this.vms.filter(isControlPlane);
    return vms.length > 0 && vms.every(({ spec }) => !spec.biosUUID);
  }

  nameOf(vm: VSphereVM): string {
    return (this.#machineOf(vm) ?? vm).metadata.name;
  }

  /** The placements that select it. The first one counts. */
  claimantsOf(vm: VSphereVM): VSpherePlacement[] {
    if (this.#claimants.length === 0) return [];
    const { metadata } = this.#machineOf(vm) ?? vm;
    return this.#claimants.filter(({ spec }) => matchesSelector(spec.machineSelector, metadata.labels));
  }

  groupOf(vm: VSphereVM): Group | undefined {
    if (vm.metadata.deletionTimestamp) return undefined;
    const [placement] = this.claimantsOf(vm);
    if (!placement) return this.#defaultGroupOf(vm);
    const mode = modeOf(placement);
    if (mode === 'None') return undefined;
    const { mechanism = 'Auto', adoptRule } = placement.spec.antiAffinity ?? {};
    return this.#group(placement, placement.metadata.name, {
      mode,
      mechanism: adoptRule === undefined ? mechanism : 'DRSRule',
      adoptRule,
    });
  }

  /** The group that it is in unless a placement selects it. */
  defaultNameOf(vm: VSphereVM): string | undefined {
    if (isControlPlane(vm)) return controlPlaneGroup;
    const deployment = this.#machineOf(vm)?.metadata.labels?.[deploymentLabel];
    return deployment && deploymentPrefix + deployment;
  }

  #defaultGroupOf(vm: VSphereVM): Group | undefined {
    const owner = this.vsphereCluster;
    // Without our finalizer, as on one that is managed elsewhere, nothing would clean up.
    if (!owner || !holdsRecords(owner) || !(this.hasGoModules || isControlPlane(vm))) return undefined;
    const isWanted =
      isControlPlane(vm) &&
      (owner.metadata.annotations?.[controlPlaneAnnotation] === 'Preferred' || this.isNewControlPlane);
    const name = this.defaultNameOf(vm);
    if (!name || !(isWanted || this.hasGoModules)) return undefined;
    return this.#group(owner, name, { mode: 'Preferred', mechanism: isWanted ? 'Auto' : 'ClusterModule' });
  }

  #group(owner: Owner, name: string, asked: Pick<Wish, 'mode' | 'mechanism' | 'adoptRule'>): Group {
    const barred = this.vsphereCluster?.spec.disableClusterModule
      ? { ClusterModule: 'spec.disableClusterModule of the VSphereCluster is set' }
      : {};
    const wish = { ...asked, barred, wantsLoneModule: this.hasGoModules && !isPlacement(owner) };
    return { id: groupIdOf(owner, name), owner, name, wish };
  }

  #machineOf(vm: VSphereVM): Machine | undefined {
    const { caches, relations } = this.#shared;
    const vsphereMachine = caches.vsphereMachines.get(ownerKey(vm, 'VSphereMachine') ?? '');
    return vsphereMachine && relations.machineOf(vsphereMachine);
  }
}
