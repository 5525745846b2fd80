// What DRS and HA may do with one VM.
import type { Ref } from '../soap/schema.ts';
import type {
  AnyComputeResourceConfigInfo,
  AnyVirtualDevice,
  ClusterConfigInfoEx,
  DrsBehavior,
} from '../soap/types.generated.ts';

export interface Mobility {
  /** The compute cluster's DRS level, unless the VM overrides it. */
  drs: DrsBehavior | 'off';
  /** HA starts VMs with a higher number first, and never one with 0. */
  restartPriority: number;
}

const priorities = ['disabled', 'lowest', 'low', 'medium', 'high', 'highest'];

export function mobilityIn(info: AnyComputeResourceConfigInfo | undefined): (vm: Ref) => Mobility {
  const cluster: Partial<ClusterConfigInfoEx> = info?._type === 'ClusterConfigInfoEx' ? info : {};
  const { drsConfig: drs = {}, dasConfig: ha = {}, drsVmConfig = [], dasVmConfig = [] } = cluster;
  const drsOverrides = new Map(
    drs.enableVmBehaviorOverrides === false ? [] : drsVmConfig.map((each) => [each.key.value, each]),
  );
  const haOverrides = new Map(dasVmConfig.map((each) => [each.key.value, each]));
  return ({ value }) => {
    const [ofDrs, ofHa] = [drsOverrides.get(value), haOverrides.get(value)];
    const isBalanced = drs.enabled && ofDrs?.enabled !== false;
    // The value clusterRestartPriority is not in the list, and so leads on to the cluster's.
    const [priority = 'medium'] = [
      ofHa?.dasSettings?.restartPriority ?? ofHa?.restartPriority,
      ha.defaultVmSettings?.restartPriority,
    ].filter((each) => priorities.includes(each ?? ''));
    return {
      drs: isBalanced ? (ofDrs?.behavior ?? drs.defaultVmBehavior ?? 'fullyAutomated') : 'off',
      restartPriority: ha.enabled && ha.hostMonitoring !== 'disabled' ? priorities.indexOf(priority) : 0,
    };
  };
}

function tieOf(device: AnyVirtualDevice): string | undefined {
  const { _type: type, backing, connectable } = device;
  if (backing?._type === 'VirtualPCIPassthroughVmiopBackingInfo') return 'a vGPU';
  if (type === 'VirtualPCIPassthrough') return 'a PCI passthrough device';
  if (type === 'VirtualSriovEthernetCard') return 'an SR-IOV adapter';
  if (type === 'VirtualSCSIPassthrough') return 'a SCSI passthrough device';
  if (backing?._type === 'VirtualUSBUSBBackingInfo') return "a host's USB device";
  if ('sharedBus' in device && device.sharedBus === 'virtualSharing') return 'a shared SCSI bus';
  const isHostsDrive =
    backing?._type === 'VirtualCdromAtapiBackingInfo' ||
    backing?._type === 'VirtualCdromPassthroughBackingInfo';
  return isHostsDrive && connectable?.connected ? "a host's CD drive" : undefined;
}

/** Names the devices that tie a VM to its host, each as the object of "it has". */
export function hostTiesOf(devices: readonly AnyVirtualDevice[]): string[] {
  return [...new Set(devices.flatMap((device) => tieOf(device) ?? []))];
}
