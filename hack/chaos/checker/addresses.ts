// No address is given twice: by a pool, in what a guest is told, or in what it reports.
import { parse } from 'yaml';
import type { SimulatedVm } from '../../sandbox/simulator.ts';
import type { Finding } from './finding.ts';
import { labelOf, objectsOf, specText } from './objects.ts';
import type { Snapshot } from './snapshot.ts';

interface Metadata {
  network?: { ethernets?: Record<string, { addresses?: string[] }> };
}

function addressesOf({ extraConfig, addresses }: SimulatedVm): string[] {
  const metadata = Buffer.from(extraConfig['guestinfo.metadata'] ?? '', 'base64').toString();
  const ethernets = Object.values((parse(metadata) as Metadata | null)?.network?.ethernets ?? {});
  const told = ethernets.flatMap((nic) => nic.addresses ?? []).map((cidr) => cidr.replace(/\/.*/, ''));
  return [...new Set([...told, ...addresses])].filter((address) => !address.startsWith('fe80:'));
}

function repeats(holders: readonly (readonly [address: string, holder: string])[]): Finding[] {
  const byAddress = new Map<string, string[]>();
  for (const [address, holder] of holders)
    byAddress.set(address, [...(byAddress.get(address) ?? []), holder]);
  return [...byAddress]
    .filter(([, all]) => all.length > 1)
    .map(([address, all]) => ({ check: 'address', message: `${all.join(' and ')} have ${address}` }));
}

export function checkAddresses(snapshot: Snapshot): Finding[] {
  return [
    ...repeats(
      snapshot.vms.flatMap((vm) => addressesOf(vm).map((address) => [address, `VM ${vm.path}`] as const)),
    ),
    ...repeats(
      objectsOf(snapshot, 'IPAddress').map((each) => [specText(each, 'address') ?? '', labelOf(each)]),
    ),
  ];
}
