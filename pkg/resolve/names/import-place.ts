// Resolves where an OVA is imported, from the watched inventory. It makes no call, and may throw NotCached.
import { byName } from '../../common/collections.ts';
import { anyHost, mounts, reaches } from '../../vm/host-choice.ts';
import { computeCluster } from '../../vsphere/clusters/compute-cluster.ts';
import { VSphereError } from '../../vsphere/errors.ts';
import { Finder, isUplink, type Name } from '../../vsphere/inventory/finder.ts';
import type { InventoryView } from '../../vsphere/inventory/view.ts';
import type { Import } from '../../vsphere/ova/import.ts';
import type { Ref } from '../../vsphere/soap/schema.ts';
import { datastoresBehind, datastoreStateOf } from './destination.ts';

export interface ImportNames {
  /** The name of the new VM. */
  name: string;
  datacenter: Name;
  /** Without it, the pool decides. */
  computeCluster?: Name;
  resourcePool: Name;
  datastore: Name;
  /** Without it, any network of the host will do. */
  network?: Name;
}

export interface ImportPlace extends Pick<Import, 'pool' | 'host' | 'datastore' | 'network'> {
  datastoreName: string;
  isInDatastoreCluster: boolean;
  /** The named datastore, or all members of the named datastore cluster. */
  datastores: Ref[];
}

function quoted({ field, label = field, value }: Name): string {
  return value === undefined ? `the default of ${label}` : `${label} ${JSON.stringify(value)}`;
}

export function importPlaceOf(view: InventoryView, wanted: ImportNames): ImportPlace {
  const finder = new Finder(view, wanted.datacenter);
  const named = wanted.computeCluster && finder.computeCluster(wanted.computeCluster);
  const pool = finder.resourcePool(wanted.resourcePool, named);
  const storage = finder.datastore(wanted.datastore, pool);
  const given = wanted.network && finder.network(wanted.network, pool).ref;
  const cluster = named?.ref ?? pool.properties.owner;
  const usable = (cluster ? computeCluster(view, cluster).hosts : []).filter((host) => host.usable);
  const networks = given
    ? [given]
    : usable.flatMap((host) => host.networks).filter(({ value }) => !isUplink(view.get<'Network'>(value)));
  const datastores = datastoresBehind(view, storage);
  const isInDatastoreCluster = storage.type === 'StoragePod';
  const choices = datastores
    .flatMap(({ value }) => view.get<'Datastore'>(value) ?? [])
    .map(datastoreStateOf)
    .filter(({ accessible, inMaintenance }) => !isInDatastoreCluster || (accessible && !inMaintenance))
    .toSorted(byName);
  for (const { ref: datastore, name: datastoreName } of choices) {
    for (const network of networks) {
      const hosts = usable.filter((each) => mounts(each, datastore) && reaches(each, network));
      const host = anyHost(hosts, wanted.name);
      if (host)
        return { pool: pool.ref, host, datastore, network, datastoreName, isInDatastoreCluster, datastores };
    }
  }
  throw new VSphereError(
    'NoUsableHost',
    `no host of ${quoted(wanted.computeCluster ?? wanted.resourcePool)} is connected, out of maintenance, not reserved for HA failover, and has both ${quoted(wanted.datastore)} and ${wanted.network ? quoted(wanted.network) : 'a network'}`,
  );
}
