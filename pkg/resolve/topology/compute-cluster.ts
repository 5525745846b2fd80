import type { GroupStatus } from '../../../api/v1beta2/anti-affinity.ts';
import type { Ground } from '../../placement/topology/model.ts';
import { type ComputeCluster, computeCluster } from '../../vsphere/clusters/compute-cluster.ts';
import { stretchedCluster } from '../../vsphere/clusters/stretched.ts';
import type { Connection } from '../../vsphere/connection/connection.ts';
import type { InventoryView } from '../../vsphere/inventory/view.ts';
import { displayName } from '../../vsphere/inventory/vm.ts';
import type { Ref } from '../../vsphere/soap/schema.ts';
import type { AnyComputeResourceConfigInfo } from '../../vsphere/soap/types.generated.ts';
import { originOf } from '../../vsphere/transport/address.ts';
import { idIn } from '../placement/targets.ts';
import { placementDatastoresOf, placementHostOf } from '../placement/zone-reading.ts';

export interface ComputeClusterReading extends Omit<Ground, 'zones'> {
  connection: Connection;
  cluster: ComputeCluster;
  settings: AnyComputeResourceConfigInfo | undefined;
}

export function readComputeCluster(
  connection: Connection,
  view: InventoryView,
  ref: Ref,
): ComputeClusterReading {
  const idOf = (object: Ref): string => idIn(connection, object);
  const capacities = [connection.capacity.of(view, ref)];
  const cluster = computeCluster(view, ref);
  const { name, config, hosts } = cluster;
  const id = idOf(ref);
  return {
    connection,
    cluster,
    settings: view.computeResource(ref).properties.configurationEx,
    computeClusters: [
      {
        id,
        name: displayName(name),
        server: connection.origin,
        highAvailability: config.ha.enabled && config.ha.hostMonitoring,
      },
    ],
    sites: (stretchedCluster(connection, view, ref)?.sites ?? []).map((site) => ({
      name: site.name,
      preferred: site.role ? site.role === 'preferred' : null,
      hosts: site.hosts.map((host) => idOf(host.ref)),
    })),
    hosts: hosts.map((host) => ({ ...placementHostOf(connection, host, capacities), computeCluster: id })),
    datastores: placementDatastoresOf(connection, view, cluster, capacities),
  };
}

export function groupsIn(
  { connection, cluster }: ComputeClusterReading,
  groups: readonly GroupStatus[],
): GroupStatus[] {
  return groups.filter(
    (group) => group.computeCluster === cluster.name && originOf(group.server) === connection.origin,
  );
}
