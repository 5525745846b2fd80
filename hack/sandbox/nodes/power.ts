// Makes nodes follow the power of the simulator's VMs.
import { rm } from 'node:fs/promises';
import { messageOf } from '../processes.ts';
import { type Loop, repeat } from '../repeat.ts';
import type { SimulatedVm, Simulator } from '../simulator.ts';
import type { Workspace } from '../workspace.ts';
import { addressOf, type Network } from './network.ts';
import { bootNode, type RunningNode } from './node.ts';

export interface Nodes extends Loop {
  running(): readonly SimulatedVm[];
  exec(vm: string, ...command: string[]): Promise<string>;
  /** The names of the VMs whose guest was asked to shut down, and did. */
  readonly shutDown: readonly string[];
}

interface Guest {
  readonly vm: SimulatedVm;
  readonly node: RunningNode;
  isStopping?: boolean;
  hasEnded?: boolean;
}

export function startNodes(
  workspace: Workspace,
  simulator: Simulator,
  network: Network,
  images: readonly string[],
): Nodes {
  const guests = new Map<number, Guest>();
  /** By BIOS UUID. */
  const disks = new Map<string, string>();
  /** A second attempt would fail on what the first has left, and hide the reason. */
  const failedBoots = new Map<number, string>();
  const shutDown: string[] = [];

  async function boot(vm: SimulatedVm, id: number): Promise<void> {
    // The simulator then leaves it to the real guest to end a shutdown.
    await simulator.setGuest(vm.name, 'hung');
    const directory = workspace.path(`${vm.name}-${vm.moref}`);
    disks.set(vm.biosUuid, directory);
    const node = await bootNode(vm, { directory, images, ...(await network.plugIn(vm, id)) });
    const guest: Guest = { vm, node };
    void Promise.allSettled([node.ended]).then(() => (guest.hasEnded = true));
    guests.set(id, guest);
  }

  async function follow(id: number, guest: Guest, vm: SimulatedVm | undefined): Promise<void> {
    if (vm && !guest.hasEnded) {
      if (!vm.guest?.isAskedToStop || guest.isStopping) return;
      // A systemd that is still starting takes no request, so the next round asks again.
      await guest.node.shutDown();
      guest.isStopping = true;
      return;
    }
    if (vm?.guest?.isAskedToStop) shutDown.push(vm.name);
    guests.delete(id);
    await guest.node.powerOff();
    await network.unplug(id);
    if (vm) await simulator.powerOff(vm.name);
  }

  const loop = repeat(async () => {
    const problems: Record<string, string> = {};
    const vms = await simulator.vms();
    const followed = new Set(guests.keys());
    for (const [id, guest] of guests)
      await follow(
        id,
        guest,
        vms.find((vm) => vm.guest?.id === id),
      ).catch((error: unknown) => (problems[guest.vm.name] = messageOf(error)));
    for (const vm of vms) {
      if (!vm.guest || followed.has(vm.guest.id) || !vm.extraConfig['guestinfo.metadata']) continue;
      const { id } = vm.guest;
      const problem = addressOf(vm) ? failedBoots.get(id) : 'the simulator reports no IPv4 address';
      if (problem) problems[vm.name] = problem;
      else await boot(vm, id).catch((error: unknown) => failedBoots.set(id, messageOf(error)));
    }
    for (const [uuid, directory] of disks) {
      if (vms.some(({ biosUuid }) => biosUuid === uuid)) continue;
      disks.delete(uuid);
      await rm(directory, { recursive: true, force: true });
    }
    return problems;
  });

  return {
    problems: () => loop.problems(),
    running: () => [...guests.values()].map(({ vm }) => vm),
    async exec(name, ...command) {
      const guest = [...guests.values()].find(({ vm }) => vm.name === name);
      if (!guest) throw new Error(`${name} is not running`);
      return guest.node.exec(...command);
    },
    shutDown,
    async stop() {
      await loop.stop();
      for (const { node } of guests.values()) await node.powerOff();
    },
  };
}
