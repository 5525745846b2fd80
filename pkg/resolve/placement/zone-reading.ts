// Reads one zone for the placement engine from the caches of its vCenter. It may throw NotCached.
import type { VSphereDeploymentZone } from '../../../api/v1beta2/vsphere-deployment-zone.ts';
import { clock } from '../../common/clock.ts';
import { ProviderError } from '../../common/errors.ts';
import {
  type Datastore,
  type PlacementHost,
  type Quota,
  reservedForFailover,
  type Zone,
} from '../../placement/snapshot.ts';
import type { ClusterHost } from '../../vsphere/clusters/compute-cluster.ts';
import type { Connection } from '../../vsphere/connection/connection.ts';
import type { InventoryView } from '../../vsphere/inventory/view.ts';
import type { ClusterCapacity } from '../../vsphere/services/capacity.ts';
import type { Ref } from '../../vsphere/soap/schema.ts';
import { datastoresBehind, datastoreStateOf } from '../names/destination.ts';
import { resolveZone, type ZoneInventory } from '../zones/inventory.ts';
import type { UsableZone } from '../zones/pools.ts';
import { readQuotas } from './quotas.ts';
import { idIn, Targets } from './targets.ts';

export interface ZoneReading {
  zone: Zone;
  hosts: PlacementHost[];
  datastores: Datastore[];
  quotas: Quota[];
  /** Absent while the zone is unavailable. */
  live?: {
    usable: UsableZone;
    targets: Targets;
    /** When the oldest of its figures was asked for, in milliseconds since the epoch. */
    measuredAt: number;
    refreshSoon(): void;
  };
}

const bytesPerMiB = 2 ** 20;

function factsOf({
  metadata,
  spec,
}: VSphereDeploymentZone): Pick<Zone, 'name' | 'labels' | 'scores' | 'cordoned'> {
  return {
    name: metadata.name,
    labels: metadata.labels ?? {},
    scores: spec.scores ?? [],
    cordoned: spec.cordoned,
  };
}

export function unavailableZone(zone: VSphereDeploymentZone, why: string): ZoneReading {
  return {
    zone: { ...factsOf(zone), claims: undefined, unavailable: why, hosts: [], datastores: [] },
    hosts: [],
    datastores: [],
    quotas: [],
  };
}

function whyUnusable({
  connectionState,
  inMaintenance,
  enteringMaintenance,
  usable,
}: ClusterHost): string | undefined {
  if (usable) return undefined;
  if (connectionState !== 'connected')
    return connectionState === 'disconnected' ? 'disconnected' : 'not responding';
  if (inMaintenance) return 'in maintenance';
  return enteringMaintenance ? 'entering maintenance' : reservedForFailover;
}

export function placementHostOf(
  connection: Connection,
  host: ClusterHost,
  capacities: ClusterCapacity[],
): PlacementHost {
  const figures = capacities.map(({ hosts }) => hosts.get(host.ref.value)).find(Boolean);
  const { threads = 0, cpuMhz = 0, cpuUsedMhz = 0, memoryBytes = 0, memoryUsedBytes = 0 } = figures ?? {};
  const id = (ref: Ref): string => idIn(connection, ref);
  return {
    id: id(host.ref),
    name: host.name,
    unusable: whyUnusable(host),
    cpuThreads: threads,
    cpuMHz: cpuMhz,
    freeCpuMHz: cpuMhz - cpuUsedMhz,
    memoryMiB: Math.floor(memoryBytes / bytesPerMiB),
    freeMemoryMiB: Math.floor((memoryBytes - memoryUsedBytes) / bytesPerMiB),
    datastores: host.datastores.map(id),
    networks: host.networks.map(id),
  };
}

export function placementDatastoresOf(
  connection: Connection,
  view: InventoryView,
  { hosts }: Pick<ZoneInventory, 'hosts'>,
  capacities: ClusterCapacity[],
): Datastore[] {
  const mounted = new Set(hosts.flatMap(({ datastores }) => datastores.map(({ value }) => value)));
  return [...mounted]
    .flatMap((id) => view.get<'Datastore'>(id) ?? [])
    .map(datastoreStateOf)
    .map(({ ref, name, accessible, inMaintenance }) => ({
      id: idIn(connection, ref),
      name,
      unusable: !accessible ? 'not accessible' : inMaintenance ? 'in maintenance' : undefined,
      freeBytes: capacities.map(({ datastores }) => datastores.get(ref.value)).find(Boolean)?.freeBytes ?? 0,
    }));
}

/** Gives the domain's datastore, or the members of its datastore cluster, or undefined if it names none. */
function scoredDatastores(
  view: InventoryView,
  { topology }: UsableZone,
  { finder, pool }: ZoneInventory,
): Ref[] | undefined {
  if (topology.datastore === undefined || !pool) return undefined;
  const named = finder.datastore({ field: 'topology.datastore', value: topology.datastore }, pool);
  return datastoresBehind(view, named);
}

/** Each tag becomes the claim CATEGORY: NAME. Of several tags in one category, the first by name counts. */
function claimsOf(
  connection: Connection,
  view: InventoryView,
  { zone }: UsableZone,
  { cluster }: ZoneInventory,
): Zone['claims'] {
  try {
    const tags = (cluster && connection.tags.attachedTo(view, [cluster.ref]).get(cluster.ref.value)) ?? [];
    const lastFirst = tags.toSorted((a, b) => (a.name < b.name ? 1 : -1));
    return {
      ...Object.fromEntries(lastFirst.map(({ category, name }) => [category, name])),
      ...zone.spec.claims,
    };
  } catch (error) {
    if (error instanceof ProviderError) return undefined;
    throw error;
  }
}

export function readZone(connection: Connection, view: InventoryView, usable: UsableZone): ZoneReading {
  const inventory = resolveZone(view, usable.zone.spec, usable.topology);
  const capacities = inventory.clusters.map((ref) => connection.capacity.of(view, ref));
  const hosts = inventory.hosts.map((host) => placementHostOf(connection, host, capacities));
  const datastores = placementDatastoresOf(connection, view, inventory, capacities);
  const scored = scoredDatastores(view, usable, inventory)?.map((ref) => idIn(connection, ref));
  const ageMs = Math.max(0, ...capacities.map(({ at }) => clock.monotonicMs() - at));
  return {
    zone: {
      ...factsOf(usable.zone),
      claims: claimsOf(connection, view, usable, inventory),
      hosts: hosts.map(({ id }) => id),
      datastores: scored ?? datastores.map(({ id }) => id),
    },
    hosts,
    datastores,
    quotas: inventory.clusters.flatMap((ref) => readQuotas(connection, view, ref)),
    live: {
      usable,
      targets: new Targets(connection, view, inventory.pool?.ref),
      measuredAt: clock.epochMs() - ageMs,
      refreshSoon: () => inventory.clusters.forEach((ref) => connection.capacity.refreshSoon(view, ref)),
    },
  };
}
