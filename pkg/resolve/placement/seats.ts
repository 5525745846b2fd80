// Tells a Preferred rule which hosts its VMs fit on. What it gives may throw NotCached.
import { unlessRefused } from '../../common/errors.ts';
import { seatsFor } from '../../placement/seat.ts';
import type { Demand, PlacementHost } from '../../placement/snapshot.ts';
import type { ClusterGroup } from '../../rules/cluster-group.ts';
import { awaitsMove } from '../../rules/host-matching.ts';
import { nicsOf } from '../../vm/devices.ts';
import type { Connection } from '../../vsphere/connection/connection.ts';
import type { InventoryView } from '../../vsphere/inventory/view.ts';
import { type Vm, vmOf } from '../../vsphere/inventory/vm.ts';
import { idIn } from './targets.ts';
import { placementHostOf } from './zone-reading.ts';

const unbounded = { cpuThreads: Infinity, cpuMHz: Infinity, freeMemoryMiB: Infinity };

/** What the VM's own host does not list, such as a network that is gone, rules no other host out. */
function demandOf(
  connection: Connection,
  { hardware = {}, devices, datastores }: Vm,
  own: PlacementHost | undefined,
): Demand {
  const among = (values: string[], listed: readonly string[] = []): string[] =>
    values.map((value) => idIn(connection, { value })).filter((id) => listed.includes(id));
  const networks = nicsOf(devices).flatMap(({ backing }) => {
    if (backing?._type === 'VirtualEthernetCardNetworkBackingInfo') return backing.network?.value ?? [];
    return (
      (backing?._type === 'VirtualEthernetCardDistributedVirtualPortBackingInfo' &&
        backing.port.portgroupKey) ||
      []
    );
  });
  return {
    cpus: hardware.cpus ?? 0,
    memoryMiB: hardware.memoryMiB ?? 0,
    reservedCpuMHz: hardware.cpu?.reservation ?? 0,
    networks: among(networks, own?.networks).map((id) => ({ name: id, ids: [id] })),
    mounts: among(
      datastores.map(({ value }) => value),
      own?.datastores,
    ),
  };
}

/** Memory is read only while a VM is waiting to start or to move, so a group that has settled costs no call. */
export function withSeats(
  { connection, view }: { connection: Connection; view: InventoryView },
  group: ClusterGroup,
): ClusterGroup {
  const { cluster } = group;
  let hosts: PlacementHost[] | undefined;
  const readHosts = (): PlacementHost[] => {
    // A rule must be able to give way even if the figures cannot be read.
    const figures = awaitsMove(group)
      ? unlessRefused(() => connection.capacity.of(view, cluster.ref))
      : undefined;
    return cluster.hosts.map((host) => ({
      ...placementHostOf(connection, host, figures ? [figures] : []),
      ...(!figures?.hosts.has(host.ref.value) && unbounded),
      id: host.ref.value,
    }));
  };
  return {
    ...group,
    seatsOf({ vm, host, isRunning }, isHeld) {
      hosts ??= readHosts();
      const found = vmOf(
        view.get<'VirtualMachine'>(vm) ?? { ref: { type: 'VirtualMachine', value: vm }, properties: {} },
      );
      const demand = demandOf(
        connection,
        found,
        hosts.find(({ id }) => id === host),
      );
      const seats = seatsFor(hosts, {
        ...demand,
        runsOn: isRunning ? host : undefined,
        isOutside: isRunning && !isHeld,
      });
      if (seats.lacksMemory) connection.capacity.refreshSoon(view, cluster.ref);
      return seats.hosts;
    },
  };
}
