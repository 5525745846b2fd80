import { randomUUID } from 'node:crypto';
import type { Cluster, Machine } from '../../api/external/cluster-api.ts';
import { annotations, conditionTypes, finalizers, labels, noInstanceUuid } from '../../api/names.ts';
import { keyOf } from '../../api/objects.ts';
import type { VSphereCluster } from '../../api/v1beta2/vsphere-cluster.ts';
import { type VSphereMachine, vsphereMachines } from '../../api/v1beta2/vsphere-machine.ts';
import { type VSphereVM, vsphereVMs, type VSphereVMSpec } from '../../api/v1beta2/vsphere-vm.ts';
import { type Cause, Problem, providerErrorOf } from '../../pkg/common/errors.ts';
import type { KubeClient } from '../../pkg/kube/client/client.ts';
import { findCondition, type WantedCondition } from '../../pkg/kube/conditions.ts';
import { KubeError } from '../../pkg/kube/errors.ts';
import { mergePatchBetween } from '../../pkg/kube/merge-patch.ts';
import type { Writer } from '../../pkg/kube/runtime/writer.ts';
import { summarize } from '../../pkg/placement/decision.ts';
import type { Caches } from '../../pkg/resolve/caches.ts';
import type { Access } from '../../pkg/resolve/credentials/access.ts';
import {
  decisionAnnotation,
  type DecisionRecord,
  decisionRecordOf,
} from '../../pkg/resolve/placement/decision-record.ts';
import {
  clusterKeyOf,
  isControlPlane,
  isPaused,
  type Relations,
  siblingKey,
} from '../../pkg/resolve/relations.ts';
import { isAbandoned } from '../../pkg/resolve/vm/claim.ts';
import {
  correctionsOf,
  desiredSpec,
  machineZoneOf,
  newVm,
  policiesOf,
} from '../../pkg/resolve/vm/desired.ts';
import { madeBefore } from '../../pkg/vm/clone-outcome.ts';
import type { ConnectionPool } from '../../pkg/vsphere/connection/pool.ts';
import { displacementIn } from '../placement/displaced.ts';
import { lackOfRoom } from '../placement/lack-of-room.ts';
import type { Placer } from '../placement/placer.ts';
import { UncachedPlacements } from '../placement/uncached.ts';
import type { Reconciler, Report } from '../runtime/lifecycle.ts';
import type { Controllers } from '../runtime/shared.ts';
import { readUnpaused } from '../runtime/unpaused.ts';
import { unseen } from '../vm/drift.ts';
import type { Zones } from '../zones/controller.ts';
import { beingChecked } from '../zones/directory.ts';
import { deleting, hostLabelOf, mirror, notProvisioned } from './status.ts';
import { TemplateAddresses } from './template-addresses.ts';
import { identityAnnotationsOf, machineFor, recordPatchOf, vsphereVmOf } from './vm-record.ts';

export interface MachineDependencies {
  client: KubeClient;
  signal: AbortSignal;
  caches: Caches;
  relations: Relations;
  controllers: Controllers;
  access: Access;
  pool: ConnectionPool;
  zones: Zones;
  placer: Placer;
  writers: { machines: Writer<Machine>; vsphereMachines: Writer<VSphereMachine>; vms: Writer<VSphereVM> };
}

interface Parties {
  vsphereMachine: VSphereMachine;
  machine: Machine;
  cluster: Cluster;
  vsphereCluster: VSphereCluster;
}

const nameClashRetryMs = 30_000;
const zoneRetryMs = 5000;
const lagRetryMs = 1000;

/** What has to happen before a VM may be built. */
function obstacle(machine: Machine, cluster: Cluster, vsphereCluster: VSphereCluster): Cause | undefined {
  const { infrastructureProvisioned, controlPlaneInitialized } = cluster.status?.initialization ?? {};
  if (!infrastructureProvisioned) {
    const cause = findCondition(vsphereCluster.status?.conditions, conditionTypes.vCenter)?.message;
    const message = `Waiting for VSphereCluster ${vsphereCluster.metadata.name}${cause ? `: ${cause}` : ''}`;
    return { reason: 'WaitingForClusterInfrastructureReady', message };
  }
  if (machine.spec.bootstrap.dataSecretName !== undefined) return undefined;
  return !isControlPlane(machine) && !controlPlaneInitialized
    ? { reason: 'WaitingForControlPlaneInitialized', message: 'Waiting for the control plane to come up' }
    : { reason: 'WaitingForBootstrapData', message: "Waiting for the Machine's bootstrap data" };
}

function waitForZone(why: Cause): Report<VSphereMachine> {
  return { ...notProvisioned(why), warning: why.reason === beingChecked ? undefined : why };
}

/** Throws any error that is not a mistake in the machine's spec. */
function asWarning(error: unknown): { warning: Cause } {
  const isInvalid = error instanceof KubeError && error.reason === 'Invalid';
  if (!isInvalid && !(error instanceof Problem)) throw error;
  return { warning: { reason: 'InvalidConfiguration', message: error.message } };
}

export class MachineReconciler implements Reconciler<VSphereMachine> {
  readonly finalizer = finalizers.machine;
  readonly whilePaused: (object: VSphereMachine) => WantedCondition[] = unseen;
  readonly #with: MachineDependencies;
  readonly #uncachedPlacements: UncachedPlacements;
  readonly #templateAddresses: TemplateAddresses;

  constructor(dependencies: MachineDependencies) {
    this.#with = dependencies;
    this.#uncachedPlacements = new UncachedPlacements(dependencies);
    this.#templateAddresses = new TemplateAddresses(dependencies);
  }

  standing(vsphereMachine: VSphereMachine): 'active' | 'paused' | 'ignored' {
    const { machine, cluster } = this.#ownersOf(vsphereMachine);
    if (isPaused(vsphereMachine, cluster)) return 'paused';
    return machine && cluster ? 'active' : 'ignored';
  }

  async apply(vsphereMachine: VSphereMachine): Promise<Report<VSphereMachine>> {
    const { relations } = this.#with;
    const { machine, cluster } = this.#ownersOf(vsphereMachine);
    if (!machine || !cluster) return {};
    const vm = await vsphereVmOf(this.#with, vsphereMachine);
    const vsphereCluster = relations.vsphereClusterOf(keyOf(cluster));
    if (!vsphereCluster) {
      const message = `Cluster ${cluster.metadata.name} has no VSphereCluster: create it, or correct spec.infrastructureRef`;
      return vm ? mirror(vm) : notProvisioned({ reason: 'WaitingForClusterInfrastructureReady', message });
    }
    const parties = { vsphereMachine, machine, cluster, vsphereCluster };
    try {
      return await (vm ? this.#follow(parties, vm) : this.#begin(parties));
    } catch (error) {
      const { warning: why } = asWarning(error);
      return { ...(vm?.status?.ready ? mirror(vm, [why.message]) : notProvisioned(why)), warning: why };
    }
  }

  async cleanup(vsphereMachine: VSphereMachine): Promise<Report<VSphereMachine> | 'done'> {
    const vm = await vsphereVmOf(this.#with, vsphereMachine);
    if (!vm) return this.#withoutVm(vsphereMachine);
    const { vms, vsphereMachines: machines } = this.#with.writers;
    // The annotation on either object counts for both, so it also holds should the VSphereVM be made anew.
    const abandoned = { metadata: { annotations: { [annotations.abandon]: 'true' } } };
    if (isAbandoned(vm) && !isAbandoned(vsphereMachine)) await machines.set(vsphereMachine, abandoned);
    if (isAbandoned(vsphereMachine) && !isAbandoned(vm)) await vms.set(vm, abandoned);
    // Changing a policy is the way out when a guest will not shut down, or a snapshot holds the deletion.
    const patch = mergePatchBetween(policiesOf(vm.spec), policiesOf(vsphereMachine.spec));
    if (patch) await vms.set(vm, { spec: patch });
    if (!vm.metadata.deletionTimestamp) await vms.delete(vm);
    return deleting(vm);
  }

  /** A machine that has lost its VSphereVM still has its VM, which only a new VSphereVM can remove. */
  async #withoutVm(vsphereMachine: VSphereMachine): Promise<Report<VSphereMachine> | 'done'> {
    const { metadata, spec, status } = vsphereMachine;
    const hasDeletedIt = findCondition(status?.conditions, conditionTypes.deleting)?.status === 'True';
    if (
      hasDeletedIt ||
      !spec.providerID ||
      isAbandoned(vsphereMachine) ||
      this.#isNamespaceGoing(vsphereMachine)
    )
      return 'done';
    const machine = machineFor(this.#with, vsphereMachine);
    const clusterKey = siblingKey(vsphereMachine, machine.spec.clusterName) ?? '';
    const vsphereCluster = this.#with.relations.vsphereClusterOf(clusterKey);
    const missing = `Cluster ${clusterKey} has no VSphereCluster to take credentials from: create it`;
    const report: Report<VSphereMachine> = await (vsphereCluster
      ? this.#recreate({ vsphereMachine, machine, vsphereCluster }).catch(asWarning)
      : { warning: new Problem('ClusterNotFound', missing) });
    if (!report.warning) return report;
    const command = `kubectl -n ${metadata.namespace} annotate vspheremachine ${metadata.name} ${annotations.abandon}=true`;
    const message = `${report.warning.message}. To end the deletion now and leave the VM as it is, run \`${command}\``;
    const why = { reason: report.warning.reason, message };
    return { ...notProvisioned(why), warning: why, requeueAfterMs: nameClashRetryMs };
  }

  /** Nothing can be created in a terminating namespace, and each object in it is about to be deleted anyway. */
  #isNamespaceGoing({ metadata }: VSphereMachine): boolean {
    return (
      this.#with.caches.namespaces.get(metadata.namespace ?? '')?.metadata.deletionTimestamp !== undefined
    );
  }

  /** Makes a new VSphereVM for a machine that names its VM, with what the last VSphereVM had recorded. */
  async #recreate({
    vsphereMachine,
    machine,
    vsphereCluster,
  }: Omit<Parties, 'cluster'>): Promise<Report<VSphereMachine>> {
    // The last VSphereVM may have been removed under a pause that the caches do not show yet. A new one would be
    // deleted with its owner, and destroy the VM.
    if (!(await readUnpaused(this.#with, vsphereMachines, vsphereMachine)))
      return { requeueAfterMs: lagRetryMs };
    const recorded = vsphereMachine.metadata.annotations ?? {};
    const name =
      recorded[annotations.failureDomain] ??
      machineZoneOf(machine, undefined) ??
      vsphereMachine.status?.failureDomain;
    const zone =
      name === undefined
        ? undefined
        : this.#with.zones.directory.resolve(name, vsphereMachine.metadata.namespace);
    // A change of the zone wakes only machines whose Machine or VSphereVM names it.
    if (zone && 'reason' in zone) return { ...waitForZone(zone), requeueAfterMs: zoneRetryMs };
    const spec = desiredSpec(vsphereMachine, machine, vsphereCluster, { zone });
    const marks = { [annotations.instanceUuid]: noInstanceUuid, ...identityAnnotationsOf(vsphereMachine) };
    return this.#create(newVm(vsphereMachine, machine, spec, marks));
  }

  #ownersOf(vsphereMachine: VSphereMachine): { machine?: Machine; cluster?: Cluster } {
    const { relations } = this.#with;
    const machine = relations.machineOf(vsphereMachine);
    const clusterKey = siblingKey(vsphereMachine, machine?.spec.clusterName) ?? clusterKeyOf(vsphereMachine);
    return { machine, cluster: relations.cluster(clusterKey) };
  }

  /**
   * Recording the UUID at once saves a write, but from then on deletion needs vCenter's word that no VM has it.
   * So while vCenter cannot be reached it is left for later, and the machine stays deletable.
   */
  async #firstInstanceUuid(cluster: VSphereCluster, spec: VSphereVMSpec): Promise<string> {
    const { access, pool } = this.#with;
    const target = await access.targetOf(cluster, spec).catch(providerErrorOf);
    return 'origin' in target && pool.isReady(target) ? randomUUID() : noInstanceUuid;
  }

  async #create(vm: VSphereVM): Promise<Report<VSphereMachine>> {
    if (this.#with.caches.vms.get(keyOf(vm))) {
      const message = `VSphereVM ${vm.metadata.name} belongs to another machine: make spec.naming.template give each its own name`;
      const why: Cause = { reason: 'NameInUse', message };
      return { ...notProvisioned(why), warning: why, requeueAfterMs: nameClashRetryMs };
    }
    await this.#with.writers.vms.create(vm);
    return {};
  }

  async #begin(parties: Parties): Promise<Report<VSphereMachine>> {
    const { vsphereMachine, machine, cluster, vsphereCluster } = parties;
    // In a terminating namespace, the machine's VSphereVM may have gone first.
    if (this.#isNamespaceGoing(vsphereMachine)) return {};
    const { zones, placer } = this.#with;
    const why = obstacle(machine, cluster, vsphereCluster);
    if (vsphereMachine.spec.providerID !== undefined)
      return why ? notProvisioned(why) : this.#recreate(parties);
    const name = machineZoneOf(machine, undefined);
    const named =
      name === undefined
        ? undefined
        : zones.directory.resolveForNew(name, machine.metadata.namespace, machine);
    if (named && 'reason' in named) return waitForZone(named);
    if (why) return notProvisioned(why);
    const clash = this.#templateAddresses.reserve(vsphereMachine);
    if (clash) return { ...notProvisioned(clash), warning: clash };

    const answer = placer.ask(vsphereMachine, machine);
    if (answer && !answer.record) return {};
    if (!answer && (await this.#uncachedPlacements.existFor(machine))) return { requeueAfterMs: lagRetryMs };
    const record = answer?.record;
    await this.#explainWait(vsphereMachine, answer?.zone ? undefined : record);
    if (record && !answer.zone) {
      const noFit: Cause = { reason: 'NoZoneFits', message: summarize(record) };
      return { ...notProvisioned(noFit), status: { failureDomain: undefined }, warning: noFit };
    }

    const spec = desiredSpec(vsphereMachine, machine, vsphereCluster, { zone: answer?.zone ?? named });
    const marks = {
      [annotations.instanceUuid]: await this.#firstInstanceUuid(vsphereCluster, spec),
      ...(record && { [decisionAnnotation]: JSON.stringify(record) }),
    };
    return this.#create(newVm(vsphereMachine, machine, spec, marks));
  }

  /** While no zone fits, keeps that decision on the VSphereMachine for `capv-ts explain`. */
  async #explainWait(vsphereMachine: VSphereMachine, record: DecisionRecord | undefined): Promise<void> {
    const stored = decisionRecordOf(vsphereMachine);
    if ((stored && summarize(stored)) === (record && summarize(record))) return;
    const metadata = { annotations: { [decisionAnnotation]: record ? JSON.stringify(record) : null } };
    await this.#with.writers.vsphereMachines.set(vsphereMachine, { metadata });
  }

  /**
   * The next VSphereVM is made only when this one has gone, and this one goes only on vCenter's word that it has
   * no VM. So a machine never has two.
   */
  async #leaveZone({ vsphereMachine, machine }: Parties, vm: VSphereVM): Promise<boolean> {
    const { client, signal, placer } = this.#with;
    const zone = decisionRecordOf(vm)?.zone;
    if (zone === undefined || vm.spec.biosUUID) return false;
    const refusal = machine.spec.failureDomain ? undefined : lackOfRoom(vm);
    if (refusal !== undefined) placer.refuse(vsphereMachine, zone, refusal);
    else if (!displacementIn(vm.status?.conditions)) return false;
    // A newer version may have a VM after all.
    const { uid, resourceVersion, deletionTimestamp } = vm.metadata;
    if (!deletionTimestamp) await client.delete(vsphereVMs, vm.metadata, { uid, resourceVersion, signal });
    return true;
  }

  async #follow(parties: Parties, vm: VSphereVM): Promise<Report<VSphereMachine>> {
    if (await this.#leaveZone(parties, vm)) return mirror(vm);
    const { vsphereMachine, machine, vsphereCluster } = parties;
    const { writers, zones } = this.#with;
    const name = machineZoneOf(machine, vm);
    const found = name === undefined ? undefined : zones.directory.resolve(name, machine.metadata.namespace);
    const zone = found && 'zone' in found ? found : undefined;
    const spec = desiredSpec(vsphereMachine, machine, vsphereCluster, { zone, vm });
    const { patch, tooLate } = correctionsOf(vm, spec);
    if (patch) await writers.vms.update(vm, { spec: patch });

    const { ready, host } = vm.status ?? {};
    const record = ready && !vm.metadata.deletionTimestamp && recordPatchOf(vsphereMachine, vm);
    if (record) await writers.vsphereMachines.set(vsphereMachine, record);
    const hostLabel = host && hostLabelOf(host);
    if (hostLabel && machine.metadata.labels?.[labels.esxiHost] !== hostLabel) {
      await writers.machines.set(machine, { metadata: { labels: { [labels.esxiHost]: hostLabel } } });
    }
    const report = mirror(vm, tooLate.length > 0 ? [madeBefore(tooLate)] : []);
    return { ...report, status: { ...report.status, failureDomain: vm.spec.failureDomain ?? name } };
  }
}
