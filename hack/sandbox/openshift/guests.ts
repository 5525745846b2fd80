// Stands in for RHCOS and the kubelet in the VMs of an OpenShift cluster, whoever made them.
import type { SigningRequest } from '../../../controllers/nodes/certificate-request.ts';
import { marks } from '../../../pkg/vm/marks.ts';
import { isReachable } from '../../../pkg/vm/addresses.ts';
import type { ControlPlane } from '../control-plane.ts';
import { registerNode, reportStopped } from '../kubelet.ts';
import { messageOf } from '../processes.ts';
import type { SimulatedVm, Simulator } from '../simulator.ts';
import { type Kubelets, prepareKubelets } from './certificates.ts';
import { type Loop, repeat } from '../repeat.ts';

/**
 * Runs in the VMs whose names start with `prefix`. One that our provider made joins only once its client certificate
 * is approved, and then asks for a serving one. Machine API's join at once: OpenShift's approver does not run here.
 */
export function startRhcosGuests(
  controlPlane: ControlPlane,
  simulators: readonly Simulator[],
  prefix: string,
): Loop {
  const { client } = controlPlane;
  /** Node names by BIOS UUID. */
  const running = new Map<string, string>();
  const requests = new Map<string, SigningRequest>();
  let kubelets: Kubelets | undefined;

  async function join(vm: SimulatedVm): Promise<void> {
    const hostname = vm.extraConfig['guestinfo.hostname'];
    if (!hostname) throw new Error('it has no guestinfo.hostname');
    // A node that has joined keeps its configuration on disk.
    const isConfigured = vm.extraConfig['guestinfo.ignition.config.data'] || vm.extraConfig[marks.blanked];
    if (!isConfigured) throw new Error('it has no Ignition data');
    if (vm.addresses.length === 0) throw new Error('it has no address');
    const kubelet = vm.extraConfig[marks.owner]
      ? (kubelets ??= await prepareKubelets(controlPlane))
      : undefined;
    if (kubelet) {
      const request = requests.get(vm.biosUuid) ?? (await kubelet.requestClient(hostname));
      requests.set(vm.biosUuid, request);
      if (!(await kubelet.isApproved(request))) throw new Error(`${request.metadata.name} is not approved`);
    }
    await registerNode(client, { hostname, controlPlane: false, endpoint: '' }, vm);
    await kubelet?.requestServing(hostname, [hostname, ...vm.addresses.filter(isReachable)]);
    running.set(vm.biosUuid, hostname);
  }

  return repeat(async () => {
    const on = (await Promise.all(simulators.map((simulator) => simulator.vms())))
      .flat()
      .filter(({ name, powerState }) => name.startsWith(prefix) && powerState === 'poweredOn');
    for (const [uuid, node] of running) {
      if (on.some(({ biosUuid }) => biosUuid === uuid)) continue;
      await reportStopped(client, node);
      running.delete(uuid);
    }
    const problems: Record<string, string> = {};
    for (const vm of on.filter(({ biosUuid }) => !running.has(biosUuid)))
      await join(vm).catch((error: unknown) => (problems[vm.name] = messageOf(error)));
    return problems;
  });
}
