import { keyOf } from '../../../api/objects.ts';
import type { VSphereMachine } from '../../../api/v1beta2/vsphere-machine.ts';
import type { VSphereVM } from '../../../api/v1beta2/vsphere-vm.ts';
import { groupBy } from '../../common/collections.ts';
import { ProviderError } from '../../common/errors.ts';
import { findCondition } from '../../kube/conditions.ts';
import type { TopologyMachine } from '../../placement/topology/model.ts';
import { demandOf } from '../../vm/datastore-choice.ts';
import { disksOf } from '../../vm/devices.ts';
import { foreignDisks } from '../../vm/own-disks.ts';
import { sizeOf } from '../../vm/size.ts';
import { retrieveExisting, select } from '../../vsphere/inventory/properties.ts';
import type { Vm } from '../../vsphere/inventory/vm.ts';
import type { Ref } from '../../vsphere/soap/schema.ts';
import type { Management } from '../command/management-cluster.ts';
import type { VCenter } from '../command/vcenters.ts';
import { idIn } from '../placement/targets.ts';
import { isControlPlane } from '../relations.ts';
import { claimOf } from '../vm/claim.ts';
import { locateVm } from '../vm/location.ts';
import type { Connect } from './shared-reads.ts';

export interface MachineReading {
  machine: TopologyMachine;
  vsphereMachine: VSphereMachine;
  found?: { vcenter: VCenter; vm: Vm; computeCluster: Ref };
  /** The id that a VM had which vCenter does not show now. */
  missing?: { vcenter: VCenter; vm: Ref };
}

export function machineFromObjects(
  { relations }: Management,
  vsphereMachine: VSphereMachine,
): TopologyMachine {
  const machine = relations.machineOf(vsphereMachine);
  const [object] = relations.vmsOfMachine(keyOf(vsphereMachine));
  const { metadata } = machine ?? vsphereMachine;
  return {
    name: metadata.name,
    controlPlane: isControlPlane({ metadata }),
    zone: object?.spec.failureDomain ?? (machine?.spec.failureDomain || undefined),
    ...(findCondition(machine?.status?.conditions, 'EtcdMemberHealthy')?.status === 'False' && {
      etcdUnhealthy: true,
    }),
    state: vsphereMachine.status?.initialization?.provisioned ? 'Unknown' : 'Pending',
    datastores: [],
    ...sizeOf(object?.spec ?? vsphereMachine.spec),
    diskBytes: 0,
  };
}

export async function readMachine(
  management: Management,
  connect: Connect,
  vsphereMachine: VSphereMachine,
): Promise<MachineReading> {
  const { relations } = management;
  const machine = machineFromObjects(management, vsphereMachine);
  const [object] = relations.vmsOfMachine(keyOf(vsphereMachine));
  if (!object?.spec.biosUUID) return { machine, vsphereMachine };
  const vcenter = await connect(object.spec);
  const id = (ref: Ref): string => idIn(vcenter.connection, ref);
  return vcenter.read((view) => {
    const location = locateVm(view, relations, object);
    if (!location) {
      const { vmId, instanceUuid, uid } = claimOf(object, relations);
      // A VM that was registered anew has another id.
      const isMissing = vmId !== undefined && view.withUuid(instanceUuid ?? uid).length === 0;
      const missing = isMissing ? { vcenter, vm: { type: 'VirtualMachine', value: vmId } } : undefined;
      return { machine, vsphereMachine, missing };
    }
    const vm = view.vm({ type: 'VirtualMachine', value: location.vm });
    const { datastores, diskBytes } = storageOf(vm, object);
    const { cpus, memoryMiB } = vm.hardware ?? {};
    const power = location.isRunning ? 'Running' : 'Stopped';
    return {
      machine: {
        ...machine,
        ...(cpus && memoryMiB && { vm: id(vm.ref), cpus, memoryMiB }),
        state: vm.readable && machine.state !== 'Pending' ? power : machine.state,
        host: id({ type: 'HostSystem', value: location.host }),
        datastores: [...new Set(datastores.map(id))],
        diskBytes,
      },
      vsphereMachine,
      found: { vcenter, vm, computeCluster: location.computeCluster },
    };
  });
}

/** A search also misses a VM that the account may not see, so only vCenter's word on its id makes it gone. */
export async function markGone(readings: readonly MachineReading[]): Promise<void> {
  const missed = readings.flatMap(({ machine, missing }) => (missing ? { ...missing, machine } : []));
  const batches = groupBy(missed, ({ vcenter }) => vcenter.connection).map(async ([connection, batch]) => {
    const filter = {
      propSet: [select('VirtualMachine', ['name'])],
      objectSet: batch.map(({ vm }) => ({ obj: vm })),
    };
    try {
      const existing = await connection.session.run((login) => retrieveExisting(login, filter));
      for (const { machine, vm } of batch)
        if (!existing.some(({ obj }) => obj.value === vm.value)) machine.state = 'Gone';
    } catch (error) {
      // Without an answer, the machines keep their state.
      if (!(error instanceof ProviderError)) throw error;
    }
  });
  await Promise.all(batches);
}

/** A node outlives the loss of a persistent volume, so only its own disks count. */
function storageOf(vm: Vm, { spec }: VSphereVM): { datastores: Ref[]; diskBytes: number } {
  const volumes = foreignDisks(vm, vm.devices, spec.dataDisks);
  const own = disksOf(vm.devices).filter((disk) => !volumes.includes(disk));
  return {
    datastores: own.flatMap(({ backing }) => (backing && 'datastore' in backing && backing.datastore) || []),
    diskBytes: demandOf({ ...spec, dataDisks: [] }, { devices: own }).atOnce,
  };
}
