// Gathers what the checks share: logins, zones, resolved specs and existing VMs.
import { once } from 'es-toolkit/function';
import type { VSphereCluster } from '../../../api/v1beta2/vsphere-cluster.ts';
import type { VSphereDeploymentZone } from '../../../api/v1beta2/vsphere-deployment-zone.ts';
import type { VSphereVM, VSphereVMSpec } from '../../../api/v1beta2/vsphere-vm.ts';
import { overriddenFields, unknownZoneMessage } from '../../../api/v1beta2/zone-overrides.ts';
import { type Cause, ProviderError } from '../../common/errors.ts';
import type { VCenter } from '../../resolve/command/vcenters.ts';
import { finderFor } from '../../resolve/names/destination.ts';
import { clusterKeyOf } from '../../resolve/relations.ts';
import { claimOf, withBootstrapProof } from '../../resolve/vm/claim.ts';
import { specInZone } from '../../resolve/vm/desired.ts';
import { identify, type Ownership } from '../../vm/ownership.ts';
import { findVms, readVms } from '../../vsphere/operations/fresh.ts';
import { type LoginAttempt, Logins } from './logins.ts';
import { type Manager, readManagers } from './managers.ts';
import {
  type ClusterState,
  ofKind,
  type RequestedVm,
  requestedVmsOf,
  vsphereClusterFor,
} from './requested-vms.ts';
import { type Resolution, resolve } from './resolution.ts';
import { type ExaminedZone, ZoneInspector } from './zones.ts';

export interface ResolvedSpec {
  spec: VSphereVMSpec;
  vcenter: VCenter;
  resolution: Resolution;
}

/** A planned VM is a requested one with its zone applied to its spec. */
export interface PlannedVm extends RequestedVm {
  /** This says why the spec cannot be looked up in vCenter at all. */
  obstacle?: Cause;
  /** The zone replaces these fields of the object's own spec. */
  overridden?: string[];
  /** This is absent when there is an obstacle, or when the zone or the login has failed. */
  resolved?: ResolvedSpec;
}

export interface ExistingVm {
  object: VSphereVM;
  vsphereCluster?: VSphereCluster;
  vcenter?: VCenter;
  ownership?: Ownership;
}

export interface Examination extends ClusterState {
  isReturning: boolean;
  managers: () => Promise<Manager[]>;
  logins: LoginAttempt[];
  zones: ExaminedZone[];
  plannedVms: PlannedVm[];
  vms: ExistingVm[];
}

interface Context {
  state: ClusterState;
  logins: Logins;
  zones: ZoneInspector;
}

/** A template that comes without a cluster takes its server from clusterctl's variables. */
function serverOf({ isLive }: ClusterState, { spec, vsphereCluster }: RequestedVm): Partial<VSphereVMSpec> {
  if (isLive || vsphereCluster || spec.server) return spec;
  const { VSPHERE_SERVER: server, VSPHERE_TLS_THUMBPRINT: thumbprint } = process.env;
  return { server: server || undefined, thumbprint: spec.thumbprint ?? (thumbprint || undefined) };
}

async function withZone({ state, zones }: Context, request: RequestedVm): Promise<PlannedVm | undefined> {
  if (request.zoneName === undefined) return request;
  const zone = state.caches.zones.get(request.zoneName);
  if (!zone) {
    const known = state.caches.zones.list().map(({ metadata }) => metadata.name);
    return {
      ...request,
      obstacle: { reason: 'FailureDomainNotFound', message: unknownZoneMessage(request.zoneName, known) },
    };
  }
  const { domain, inspection } = await zones.of(zone);
  if (!domain || !inspection) return undefined;
  const { exact, pools } = inspection;
  const spec = specInZone(request.spec, { zone, topology: domain.spec.topology, ...exact, pools });
  const overridden = overriddenFields(request.spec, zone.spec, domain.spec.topology);
  // A host group that the manager has yet to create cannot be looked up.
  return { ...request, overridden, spec: inspection.work?.groups ? { ...spec, hostGroup: undefined } : spec };
}

async function plannedVmOf(context: Context, request: RequestedVm): Promise<PlannedVm> {
  const plannedVm = await withZone(context, request);
  if (!plannedVm || plannedVm.obstacle) return plannedVm ?? request;
  const { object, vsphereCluster } = plannedVm;
  const { template, network } = plannedVm.spec;
  if (template === undefined || network === undefined) {
    const field = template === undefined ? 'spec.template' : 'spec.network';
    const message = `${field} is not set, and no zone supplies it: set it, or name a failureDomain that does`;
    return { ...plannedVm, obstacle: { reason: 'InvalidConfiguration', message, field } };
  }
  const spec = { ...plannedVm.spec, template, network };
  const { vcenter } = await context.logins.of(object, vsphereCluster, serverOf(context.state, plannedVm));
  if (!vcenter) return plannedVm;
  return {
    ...plannedVm,
    resolved: { spec, vcenter, resolution: await vcenter.read((view) => resolve(view, spec)) },
  };
}

async function existingVmOf({ state, logins }: Context, object: VSphereVM): Promise<ExistingVm> {
  const vsphereCluster = vsphereClusterFor(state, object, clusterKeyOf(object));
  const { vcenter } = await logins.of(object, vsphereCluster, object.spec);
  if (!vcenter) return { object, vsphereCluster };
  const claim = claimOf(object, state.relations);
  const uuids = { instanceUuid: claim.instanceUuid ?? claim.uid, biosUuid: claim.biosUuid };
  const cached = await vcenter
    .read((view) => {
      finderFor(view, object.spec);
      const refs = [uuids.instanceUuid, uuids.biosUuid].flatMap((uuid) => (uuid ? view.withUuid(uuid) : []));
      return [...new Map(refs.map((ref) => [ref.value, view.vm(ref)])).values()];
    })
    // A renamed datacenter must not hide a VM: the search still finds it.
    .catch((error: unknown) => (error instanceof ProviderError ? [] : Promise.reject(error)));
  const isSettled = cached.length > 0 || !claim.biosUuid;
  const candidates = isSettled
    ? cached
    : await readVms(vcenter.connection, await findVms(vcenter.connection, uuids));
  const isUnproven = identify(claim, candidates).kind === 'unproven';
  const proven = isUnproven ? await withBootstrapProof(claim, object, { client: state.reader }) : claim;
  return { object, vsphereCluster, vcenter, ownership: identify(proven, candidates) };
}

export async function examine(state: ClusterState, isReturning: boolean): Promise<Examination> {
  const logins = new Logins(state);
  const context = { state, logins, zones: new ZoneInspector(state, logins) };
  // Clusters log in first, so that a failed login is reported on the object that has the fields to correct.
  const clusters = ofKind<VSphereCluster>(state, 'VSphereCluster').map((cluster) =>
    logins.of(cluster, cluster),
  );
  // A run for one namespace examines only the zones that its machines go to.
  const zones =
    state.namespace === undefined ? ofKind<VSphereDeploymentZone>(state, 'VSphereDeploymentZone') : [];
  const [plannedVms, vms] = await Promise.all([
    Promise.all(requestedVmsOf(state).map((request) => plannedVmOf(context, request))),
    Promise.all(ofKind<VSphereVM>(state, 'VSphereVM').map((vm) => existingVmOf(context, vm))),
    Promise.all([...clusters, ...zones.map((zone) => context.zones.of(zone))]),
  ]);
  return {
    ...state,
    isReturning,
    managers: once(() => readManagers(state.reader, state.managerNamespace)),
    logins: await logins.all(),
    zones: await context.zones.all(),
    plannedVms,
    vms,
  };
}
