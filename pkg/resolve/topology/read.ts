// Gathers the topology of clusters. What cannot be read becomes a warning, and the rest is still shown.
import { compact, uniqBy } from 'es-toolkit/array';
import { keyOf } from '../../../api/objects.ts';
import type { GroupStatus } from '../../../api/v1beta2/anti-affinity.ts';
import type { VSphereCluster } from '../../../api/v1beta2/vsphere-cluster.ts';
import { clock } from '../../common/clock.ts';
import { byName } from '../../common/collections.ts';
import { ProviderError, providerErrorOf } from '../../common/errors.ts';
import type { ClusterTopology, Fleet, TopologyZone } from '../../placement/topology/model.ts';
import { rulesOf } from '../../placement/topology/rules.ts';
import type { Ref } from '../../vsphere/soap/schema.ts';
import { isSameServer } from '../../vsphere/transport/address.ts';
import { lookUp } from '../command/look-up.ts';
import type { Management } from '../command/management-cluster.ts';
import type { VCenter } from '../command/vcenters.ts';
import { idIn } from '../placement/targets.ts';
import { isPaused as isObjectPaused } from '../relations.ts';
import { zonesFor } from '../zones/allowed.ts';
import { exactNamesOf } from '../zones/exact-names.ts';
import { resolveZone } from '../zones/inventory.ts';
import { zoneOfHost } from '../zones/matching.ts';
import type { UsableZone } from '../zones/pools.ts';
import { type ComputeClusterReading, groupsIn, readComputeCluster } from './compute-cluster.ts';
import { machineFromObjects, type MachineReading, markGone, readMachine } from './machine.ts';
import { type Connect, connectAs, SharedReads } from './shared-reads.ts';

export interface ZoneReading {
  zone: TopologyZone;
  vcenter: VCenter;
  usable: UsableZone;
  pool: Ref | undefined;
  computeClusters: Ref[];
}

/** A topology, and what it was made from. */
export interface ClusterReading {
  topology: ClusterTopology;
  vsphereCluster: VSphereCluster;
  isPaused: boolean;
  groups: GroupStatus[];
  machines: MachineReading[];
  zones: ZoneReading[];
  computeClusters: ComputeClusterReading[];
  /** Gives the zone to which a machine without one is matched on this host. */
  matchOf(host: string): TopologyZone | undefined;
}

interface Reads {
  management: Management;
  time: string;
  zones: SharedReads<ZoneReading>;
  computeClusters: SharedReads<ComputeClusterReading>;
}

/** A cluster whose VMs have been looked for. */
interface Located extends Pick<ClusterReading, 'vsphereCluster' | 'machines'> {
  key: string;
  connect: Connect;
  warnings: Set<string>;
}

/** Gives the key of the cluster with this name, or else the keys of all that run on vSphere. */
export function chosenClusters(
  { caches, relations }: Management,
  namespace?: string,
  name?: string,
): string[] {
  if (namespace !== undefined && name !== undefined)
    return [keyOf(lookUp(caches.clusters, 'Cluster', namespace, name))];
  const keys = caches.clusters
    .list()
    .map(keyOf)
    .filter((key) => relations.vsphereClusterOf(key));
  if (keys.length > 0) return keys.sort();
  const where = namespace === undefined ? 'any namespace: check --context' : `namespace ${namespace}`;
  throw new Error(`there is no Cluster with a VSphereCluster in ${where}`);
}

export function fleetOf(readings: readonly ClusterReading[]): Fleet {
  return { time: readings[0]?.topology.time ?? '', clusters: readings.map(({ topology }) => topology) };
}

/** The clusters are read side by side, so those with the same account share their calls. */
export async function readClusters(management: Management, keys: string[]): Promise<ClusterReading[]> {
  const reads: Reads = {
    management,
    time: clock.date().toISOString(),
    zones: new SharedReads(),
    computeClusters: new SharedReads(),
  };
  const located = await Promise.all(keys.map((key) => locate(management, key)));
  await markGone(located.flatMap(({ machines }) => machines));
  return Promise.all(located.map((each) => readCluster(reads, each)));
}

function warn(warnings: Set<string>, subject: string, error: unknown): undefined {
  warnings.add(`${subject} cannot be read: ${providerErrorOf(error).message}`);
}

async function locate(management: Management, key: string): Promise<Located> {
  const vsphereCluster = management.relations.vsphereClusterOf(key);
  if (!vsphereCluster) throw new Error(`Cluster ${key} has no VSphereCluster: name one that runs on vSphere`);
  const connect = connectAs(management, vsphereCluster);
  const warnings = new Set<string>();
  const machines = await gather(management.relations.machinesOfCluster(key), (vsphereMachine) =>
    readMachine(management, connect, vsphereMachine).catch((error: unknown): MachineReading => {
      warn(warnings, 'some VMs', error);
      return { machine: machineFromObjects(management, vsphereMachine), vsphereMachine };
    }),
  );
  return { key, vsphereCluster, connect, machines, warnings };
}

async function readCluster(reads: Reads, located: Located): Promise<ClusterReading> {
  const { key, vsphereCluster, connect, machines, warnings } = located;
  const { relations } = reads.management;
  const placements = relations.placementsOfCluster(key);
  const allowed = zonesFor(reads.management, vsphereCluster);
  const cordoned = allowed.filter(({ spec }) => spec.cordoned);
  const zoneNames = new Set([
    ...machines.flatMap(({ machine, found }) => (found && machine.zone) || []),
    ...placements.flatMap(({ status }) => status?.chosenZones ?? []),
    ...(vsphereCluster.status?.failureDomains ?? []).map((domain) => domain.name),
    // A cordon takes a zone out of both of those lists.
    ...cordoned.filter(({ status }) => status?.ready).map(keyOf),
  ]);
  // A drained zone is not ready once its hosts are in maintenance. It is shown if it can be read, and no fault if not.
  const zones = await gather([...new Set([...zoneNames, ...cordoned.map(keyOf)])], (zone) =>
    readZone(reads, connect, zone).catch((error: unknown) =>
      warn(zoneNames.has(zone) ? warnings : new Set(), `zone ${zone}`, error),
    ),
  );

  const matchOf = await matcherOf(reads, machines, allowed.map(keyOf));
  const matches = new Map(
    machines.map(({ machine: { name, zone, host } }) => [
      name,
      zone === undefined && host !== undefined ? matchOf(host) : undefined,
    ]),
  );

  const locations = [
    ...machines.flatMap(({ found }) => found ?? []),
    ...zones.flatMap(({ vcenter, computeClusters }) =>
      computeClusters.map((computeCluster) => ({ vcenter, computeCluster })),
    ),
  ];
  const parts = await gather(
    uniqBy(locations, ({ vcenter, computeCluster }) => idIn(vcenter.connection, computeCluster)),
    ({ vcenter, computeCluster: ref }) =>
      reads.computeClusters
        .of(vcenter, ref.value, (view) => readComputeCluster(vcenter.connection, view, ref))
        .catch((error: unknown) => warn(warnings, `compute cluster ${ref.value}`, error)),
  );

  const machineNames = new Map(
    machines.flatMap(({ machine, found }) =>
      found ? [[idIn(found.vcenter.connection, found.vm.ref), machine.name]] : [],
    ),
  );
  const groups = [vsphereCluster, ...placements].flatMap(({ status }) => status?.antiAffinity?.groups ?? []);
  const rules = parts.flatMap((part) => {
    const idOf = (object: Ref): string => idIn(part.connection, object);
    const machineOf = (vm: Ref): string | undefined => machineNames.get(idOf(vm));
    return rulesOf(part.cluster, groupsIn(part, groups), { idOf, machineOf });
  });
  const misplaced = new Map(
    placements
      .flatMap(({ status }) => status?.misplacedMachines ?? [])
      .map(({ name, reason, message }) => [name, { reason, message }]),
  );
  const [namespace = '', cluster = ''] = key.split('/');
  const topology: ClusterTopology = {
    namespace,
    cluster,
    time: reads.time,
    computeClusters: parts.flatMap((part) => part.computeClusters).sort(byName),
    sites: parts.flatMap((part) => part.sites).sort(byName),
    zones: uniqBy(
      [...zones.map(({ zone }) => zone), ...compact([...matches.values()])],
      ({ name }) => name,
    ).sort(byName),
    hosts: parts.flatMap((part) => part.hosts).sort(byName),
    datastores: uniqBy(
      parts.flatMap((part) => part.datastores),
      ({ id }) => id,
    ).sort(byName),
    machines: machines
      .map(({ machine }) => ({
        ...machine,
        runsIn: matches.get(machine.name)?.name,
        misplaced: misplaced.get(machine.name),
      }))
      .sort(byName),
    rules: rules.sort(byName),
    warnings: [...warnings].sort(),
  };
  const isPaused = [vsphereCluster, ...placements].some((each) =>
    isObjectPaused(each, relations.cluster(key)),
  );
  return { topology, vsphereCluster, isPaused, groups, machines, zones, computeClusters: parts, matchOf };
}

/**
 * As in the manager, the cluster's own zones come first, and a zone that cannot be resolved has no hosts. The zones may
 * be other tenants', so they are read with the account of the machines.
 */
async function matcherOf(
  reads: Reads,
  machines: MachineReading[],
  own: string[],
): Promise<ClusterReading['matchOf']> {
  const vcenters = uniqBy(
    machines.flatMap(({ machine, found }) => (found && machine.zone === undefined ? found.vcenter : [])),
    ({ connection }) => connection.origin,
  );
  const candidates = vcenters.flatMap((vcenter) =>
    reads.management.caches.zones
      .list()
      .filter(({ spec }) => isSameServer(spec.server, vcenter.connection.origin))
      .map((zone) => ({ vcenter, name: keyOf(zone) })),
  );
  const readings = await gather(candidates, ({ vcenter, name }) =>
    readZone(reads, () => Promise.resolve(vcenter), name).catch((error: unknown) => {
      if (error instanceof ProviderError) return undefined;
      throw error;
    }),
  );
  return (host) => {
    const all = readings.map(({ zone }) => zone).filter(({ hosts }) => hosts.includes(host));
    const ofCluster = all.filter(({ name }) => own.includes(name));
    return zoneOfHost(host, ofCluster.length > 0 ? ofCluster : all);
  };
}

/** Gives undefined for a zone that has been deleted while its VMs stay. */
async function readZone(reads: Reads, connect: Connect, name: string): Promise<ZoneReading | undefined> {
  const { caches } = reads.management;
  const zone = caches.zones.get(name);
  const topology = zone && caches.failureDomains.get(zone.spec.failureDomain)?.spec.topology;
  if (!zone || !topology) return undefined;
  const vcenter = await connect(zone.spec);
  return reads.zones.of(vcenter, name, (view) => {
    const inventory = resolveZone(view, zone.spec, topology);
    const { resourcePool } = zone.spec.placementConstraint ?? {};
    const exact = exactNamesOf(view, inventory, { topology, resourcePool });
    return {
      zone: {
        name,
        hosts: inventory.hosts.map(({ ref }) => idIn(vcenter.connection, ref)),
        cordoned: zone.spec.cordoned,
      },
      vcenter,
      usable: { zone, topology, ...exact, pools: inventory.pools },
      pool: inventory.pool?.ref,
      computeClusters: inventory.clusters,
    };
  });
}

async function gather<T, R>(items: T[], read: (item: T) => Promise<R | undefined>): Promise<R[]> {
  return (await Promise.all(items.map(read))).filter((result) => result !== undefined);
}
