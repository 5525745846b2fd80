// A bridge for each of the simulator's two networks, with a router, DHCP and load balancers.
import { once } from 'node:events';
import { writeFile } from 'node:fs/promises';
import { connect, createServer, type Socket } from 'node:net';
import { pipeline } from 'node:stream';
import { run, startProcess } from '../processes.ts';
import { forward } from '../relay.ts';
import type { SimulatedVm, Simulator } from '../simulator.ts';
import type { Workspace } from '../workspace.ts';

/** The router's address in the range from which the simulator leases. vCenter answers there too. */
export const ROUTER = '198.19.255.254';
/** The pools of the first and the second network. These ranges are reserved for documentation. */
export const POOLS = [
  { name: 'first', subnet: '192.0.2', gateway: '192.0.2.1' },
  { name: 'second', subnet: '198.51.100' },
] as const;
const API_PORT = 6443;

export interface Network {
  /** Makes a network namespace with the VM's adapters. Gives its path, and the range for the node's pods. */
  plugIn(vm: SimulatedVm, id: number): Promise<{ namespace: string; podRange: string }>;
  unplug(id: number): Promise<void>;
  /** Gives a new address, whose port 6443 leads to the first of `backends` that takes the connection. */
  addLoadBalancer(backends: () => readonly string[]): Promise<string>;
}

export async function startNetwork(workspace: Workspace, simulator: Simulator): Promise<Network> {
  const networks = [simulator.inventory.network, simulator.inventory.portGroup];
  await ip(
    ...networks.flatMap((_, index) => [`link add bridge${index} type bridge`, `link set bridge${index} up`]),
    ...POOLS.map(({ subnet }, index) => `address add ${subnet}.1/24 dev bridge${index}`),
    `address add ${ROUTER}/15 dev bridge0`,
  );
  // This is the namespace's own setting.
  await writeFile('/proc/sys/net/ipv4/ip_forward', '1');
  await forward(
    { host: ROUTER, port: 443 },
    { host: '127.0.0.1', port: Number(simulator.server.split(':')[1]) },
  );

  const leases = new Map<string, string>();
  const leasesPath = workspace.write('dhcp-hosts', '');
  const logPath = workspace.path('dnsmasq.log');
  const dhcp = await startProcess({
    name: 'dnsmasq',
    command: 'dnsmasq',
    args: [
      '--no-daemon',
      '--conf-file=/dev/null',
      '--port=0',
      '--leasefile-ro',
      '--dhcp-authoritative',
      '--dhcp-range=198.18.0.0,static,255.254.0.0,infinite',
      `--dhcp-hostsfile=${leasesPath}`,
    ],
    logPath,
  });
  workspace.onClose(() => dhcp.kill());

  let loadBalancers = 0;
  return {
    async plugIn(vm, id) {
      const podRange = `192.168.${id}.0/24`;
      await ip(
        `netns add node${id}`,
        ...vm.nics.flatMap(({ mac, network }, index) => [
          `link add node${id}-${index} type veth peer name ens${192 + 32 * index} address ${mac} netns node${id}`,
          `link set node${id}-${index} group ${id} master bridge${networks.indexOf(network)} up`,
        ]),
        `route replace ${podRange} via ${addressOf(vm)}`,
      );
      // The simulator has made up a lease and reported it, so the guest must get the same.
      for (const { mac, addresses } of vm.nics) {
        const lease = addresses.find((address) => address.startsWith('198.18.'));
        if (lease) leases.set(mac, `${mac},${lease}\n`);
      }
      await writeFile(leasesPath, [...leases.values()].join(''));
      process.kill(dhcp.pid, 'SIGHUP');
      return { namespace: `/run/netns/node${id}`, podRange };
    },
    // The kernel takes the adapters away only some time after their namespace.
    unplug: (id) => ip(`link delete group ${id}`, `netns delete node${id}`),
    async addLoadBalancer(backends) {
      const host = `198.19.255.${++loadBalancers}`;
      await ip(`address add ${host}/32 dev bridge0`);
      const server = createServer((client) => void balance(client.unref(), backends()));
      await once(server.listen(API_PORT, host).unref(), 'listening');
      return host;
    },
  };
}

export function addressOf({ addresses }: SimulatedVm): string | undefined {
  return addresses.find((address) => !address.includes(':'));
}

async function balance(client: Socket, backends: readonly string[]): Promise<void> {
  client.on('error', () => {});
  for (const host of backends) {
    const backend = connect({ host, port: API_PORT, keepAlive: true, keepAliveInitialDelay: 2000 }).unref();
    try {
      await once(backend, 'connect');
    } catch {
      continue;
    }
    // A broken connection closes both ends, which is all that its client needs to know.
    pipeline(client, backend, client, () => {});
    return;
  }
  client.destroy();
}

async function ip(...commands: string[]): Promise<void> {
  await run({ command: 'ip', args: ['-batch', '-'] }, `${commands.join('\n')}\n`);
}
