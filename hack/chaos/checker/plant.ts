// Other people's things, made to look like ours, for the checker to watch over.
import type { Simulator } from '../../sandbox/simulator.ts';

/** `twin` names a VSphereVM: one stranger has its mark, as a restored copy would, and one in /DC0/vm its name. */
export async function plantForeign(
  simulator: Simulator,
  twin?: { readonly namespace: string; readonly name: string },
): Promise<void> {
  const { cluster, hosts, foreignVm } = simulator.inventory;
  const pair = [foreignVm, 'neighbour'];
  await simulator.createVm({ name: 'neighbour', folder: simulator.inventory.folder, poweredOn: true });
  await simulator.attachVolume('neighbour');
  await simulator.setRule(cluster, 'capv-ts-neighbours-control-plane-0123456789', { vms: pair });
  await simulator.setGroup(cluster, 'neighbour-vms', { vms: ['neighbour'] });
  await simulator.setGroup(cluster, 'neighbour-hosts', { hosts });
  await simulator.setRule(cluster, 'neighbour-on-hosts', {
    vmGroup: 'neighbour-vms',
    hostGroup: 'neighbour-hosts',
  });
  await simulator.createTag('neighbour', { category: 'neighbours', on: pair });
  await simulator.createClusterModule(cluster, pair);
  // Another provider's, which has yet to get its first VM.
  await simulator.createClusterModule(cluster, []);
  if (!twin) return;
  const extraConfig = { 'capv-ts.owner': `${twin.namespace}/${twin.name}` };
  await simulator.createVm({ name: `${twin.name}-restored`, extraConfig });
  await simulator.createVm({ name: twin.name, poweredOn: true });
}
