// Stands in for RHCOS and the kubelet in the VMs of an OpenShift cluster, whoever made them.
import type { KubeClient } from '../../../pkg/kube/client.ts';
import { registerNode, reportStopped } from '../kubelet.ts';
import { messageOf } from '../processes.ts';
import type { Simulator } from '../simulator.ts';
import { type Loop, repeat } from './repeat.ts';

/** Runs in the VMs whose names start with `prefix`. */
export function startRhcosGuests(client: KubeClient, simulators: readonly Simulator[], prefix: string): Loop {
  /** Node names by BIOS UUID. */
  const running = new Map<string, string>();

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
    for (const vm of on.filter(({ biosUuid }) => !running.has(biosUuid))) {
      try {
        const hostname = vm.extraConfig['guestinfo.hostname'];
        if (!hostname) throw new Error('it has no guestinfo.hostname');
        if (!vm.extraConfig['guestinfo.ignition.config.data']) throw new Error('it has no Ignition data');
        if (vm.addresses.length === 0) throw new Error('it has no address');
        await registerNode(client, { hostname, controlPlane: false, endpoint: '' }, vm);
        running.set(vm.biosUuid, hostname);
      } catch (error) {
        problems[vm.name] = messageOf(error);
      }
    }
    return problems;
  });
}
