// Asks vCenter what else runs beside the clusters. No other namespace is read for this.
import { uniq, uniqBy } from 'es-toolkit/array';
import { groupBy } from '../../common/collections.ts';
import { groundOf, type TopologyHost, type TopologyRule } from '../../placement/topology/model.ts';
import { rulesOf } from '../../placement/topology/rules.ts';
import { type RunningVm, Surroundings } from '../../placement/topology/surroundings.ts';
import { hostTiesOf, mobilityIn } from '../../vsphere/clusters/mobility.ts';
import { readDevices, readResidents, whyStuck } from '../../vsphere/clusters/residents.ts';
import type { Connection } from '../../vsphere/connection/connection.ts';
import { displayName } from '../../vsphere/inventory/vm.ts';
import type { Ref } from '../../vsphere/soap/schema.ts';
import type { AnyVirtualDevice } from '../../vsphere/soap/types.generated.ts';
import { readQuotas } from '../placement/quotas.ts';
import { idIn } from '../placement/targets.ts';
import { type ComputeClusterReading, groupsIn } from './compute-cluster.ts';
import { type ClusterReading, fleetOf } from './read.ts';

type Devices = ReadonlyMap<string, AnyVirtualDevice[]>;

/** With `host`, only its compute cluster is read, along with the devices of all its VMs. */
export async function readSurroundings(
  readings: readonly ClusterReading[],
  host?: TopologyHost,
): Promise<Surroundings> {
  const parts = uniq(readings.flatMap(({ computeClusters }) => computeClusters)).filter(
    ({ hosts }) => !host || hosts.some(({ id }) => id === host.id),
  );
  const devices: Devices = new Map(
    readings.flatMap(({ machines }) =>
      machines.flatMap(({ found }) =>
        found ? [[idIn(found.vcenter.connection, found.vm.ref), found.vm.devices]] : [],
      ),
    ),
  );
  // Accounts may see different VMs on the same hosts, so each is asked.
  const [vms, quotas] = await Promise.all([
    Promise.all(
      groupBy(parts, ({ connection }) => connection).map(([connection, own]) =>
        readVms(connection, own, devices, host),
      ),
    ),
    Promise.all(
      parts.map(({ connection, cluster }) =>
        connection.settle((view) => readQuotas(connection, view, cluster.ref)),
      ),
    ),
  ]);
  return new Surroundings({
    ...groundOf(fleetOf(readings)),
    vms: uniqBy(vms.flat(), ({ id }) => id),
    rules: uniqBy(parts, ({ connection, cluster }) => idIn(connection, cluster.ref)).flatMap((part) =>
      drsRulesOf(part, readings),
    ),
    quotas: quotas.flat(),
  });
}

/** The manager takes a VM out of a Preferred rule that stands in its way, unless the cluster is paused. */
function drsRulesOf(part: ComputeClusterReading, readings: readonly ClusterReading[]): TopologyRule[] {
  const yielding = new Set(
    readings
      .flatMap(({ groups, isPaused }) => (isPaused ? [] : groupsIn(part, groups)))
      .flatMap(({ mode, mechanism, object }) =>
        mode === 'Preferred' && mechanism === 'DRSRule' ? object : [],
      ),
  );
  const idOf = (object: Ref): string => idIn(part.connection, object);
  return rulesOf(part.cluster, [], { idOf, machineOf: idOf }).filter(({ name }) => !yielding.has(name));
}

async function readVms(
  connection: Connection,
  parts: ComputeClusterReading[],
  known: Devices,
  asked: TopologyHost | undefined,
): Promise<RunningVm[]> {
  const id = (ref: Ref): string => idIn(connection, ref);
  const refs = parts.map(({ cluster }) => cluster.ref);
  const residents = await connection.session.run((login) => readResidents(login, refs));
  const unknown = residents
    .filter(
      ({ ref, properties: { 'runtime.host': host } }) =>
        host && id(host) === asked?.id && !known.has(id(ref)),
    )
    .map(({ ref }) => ref);
  const devices = await connection.session.run((login) => readDevices(login, unknown));
  const mobilityOn = new Map(
    parts.flatMap(({ cluster, settings }) => {
      const mobilityOf = mobilityIn(settings);
      return cluster.hosts.map(({ ref }) => [ref.value, mobilityOf]);
    }),
  );
  return connection.settle((view) =>
    residents.flatMap(({ ref, properties }): RunningVm[] => {
      const { 'runtime.host': host, resourcePool, network = [], datastore = [] } = properties;
      const mobilityOf = mobilityOn.get(host?.value ?? '');
      if (!host || !mobilityOf) return [];
      return [
        {
          id: id(ref),
          name: displayName(properties.name ?? ref.value),
          host: id(host),
          pool: resourcePool && id(resourcePool),
          cpus: properties['config.hardware.numCPU'] ?? 0,
          memoryMiB: properties['config.hardware.memoryMB'] ?? 0,
          reservedCpuMHz: Number(properties['config.cpuAllocation.reservation'] ?? 0),
          reservedMemoryMiB: Number(properties['config.memoryAllocation.reservation'] ?? 0),
          mounts: datastore.map(id),
          networks: network.map((each) => ({
            name: displayName(view.get<'Network'>(each.value)?.properties.name ?? each.value),
            ids: [id(each)],
          })),
          ties: hostTiesOf(known.get(id(ref)) ?? devices.get(ref.value) ?? []),
          stuck: whyStuck({ properties }),
          ...mobilityOf(ref),
        },
      ];
    }),
  );
}
