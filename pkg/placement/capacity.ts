// The free capacity of each host, datastore and quota. Zones only refer to these, so what they share is counted once.
import { uniqBy } from 'es-toolkit/array';
import { compareText } from '../common/collections.ts';
import { amountOf } from './quotas.ts';
import type { Datastore, Footprint, PlacementHost, PlacementSnapshot, Quota, Zone } from './snapshot.ts';

export type HostSet = Pick<Zone, 'name' | 'hosts'>;

export interface HostCapacity {
  readonly host: PlacementHost;
  memoryMiB: number;
  /** A VM in flight counts as fully busy, since its load is not known yet. */
  cpuMHz: number;
}

export interface DatastoreCapacity {
  readonly datastore: Datastore;
  bytes: number;
}

interface QuotaCapacity {
  readonly quota: Quota;
  free: number;
}

export interface Allocatable {
  cpuMHz: number;
  memoryMiB: number;
  storageBytes: number;
}

export class Capacity {
  readonly #hosts = new Map<string, HostCapacity>();
  readonly #datastores = new Map<string, DatastoreCapacity>();
  /** Keyed by pool. */
  readonly #quotas = new Map<string, QuotaCapacity[]>();
  readonly #usableHosts = new Map<HostSet, HostCapacity[]>();

  constructor({
    hosts,
    datastores,
    quotas = [],
    reservations,
  }: Pick<PlacementSnapshot, 'hosts' | 'datastores' | 'quotas' | 'reservations'>) {
    for (const host of hosts) {
      const { freeMemoryMiB: memoryMiB, freeCpuMHz: cpuMHz } = host;
      this.#hosts.set(host.id, { host, memoryMiB, cpuMHz });
    }
    for (const datastore of datastores) {
      this.#datastores.set(datastore.id, { datastore, bytes: datastore.freeBytes });
    }
    // Zones that share a compute cluster each list its quotas.
    for (const quota of uniqBy(quotas, ({ owner, measure }) => `${owner} ${measure}`)) {
      const room = { quota, free: quota.free };
      for (const pool of quota.pools) this.#quotas.set(pool, [...this.quotasOf(pool), room]);
    }
    for (const footprint of reservations) this.reserve(footprint);
  }

  reserve(footprint: Footprint): void {
    this.#add(footprint, -1);
  }

  release(footprint: Footprint): void {
    this.#add(footprint, 1);
  }

  datastore(id: string): DatastoreCapacity | undefined {
    return this.#datastores.get(id);
  }

  quotasOf(pool: string | undefined): readonly QuotaCapacity[] {
    return this.#quotas.get(pool ?? '') ?? [];
  }

  hostsOf(zone: HostSet): HostCapacity[] {
    return [...new Set(zone.hosts)].sort(compareText).flatMap((id) => this.#hosts.get(id) ?? []);
  }

  usableHostsOf(zone: HostSet): readonly HostCapacity[] {
    const rooms = this.#usableHosts.get(zone) ?? this.hostsOf(zone).filter(({ host }) => !host.unusable);
    this.#usableHosts.set(zone, rooms);
    return rooms;
  }

  allocatable(zone: Zone): Allocatable {
    const sum = { cpuMHz: 0, memoryMiB: 0, storageBytes: 0 };
    for (const { host, cpuMHz, memoryMiB } of this.usableHostsOf(zone)) {
      sum.cpuMHz += Math.max(0, Math.min(cpuMHz, host.cpuMHz));
      sum.memoryMiB += Math.max(0, Math.min(memoryMiB, host.memoryMiB));
    }
    for (const id of new Set(zone.datastores)) {
      const room = this.#datastores.get(id);
      if (room && !room.datastore.unusable) sum.storageBytes += Math.max(0, room.bytes);
    }
    return sum;
  }

  #add(footprint: Footprint, sign: 1 | -1): void {
    const room = this.#hosts.get(footprint.host);
    if (room) {
      // Rounding keeps the sums independent of their order.
      const threadMHz = Math.round(room.host.cpuMHz / Math.max(room.host.cpuThreads, 1));
      room.memoryMiB += sign * footprint.memoryMiB;
      room.cpuMHz += sign * Math.max(footprint.cpus * threadMHz, footprint.reservedCpuMHz);
    }
    const space = this.#datastores.get(footprint.datastore);
    if (space) space.bytes += sign * footprint.diskBytes;
    for (const left of this.quotasOf(footprint.pool)) left.free += sign * amountOf(footprint, left.quota);
  }
}
