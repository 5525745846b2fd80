import type { Simulator } from '../simulator.ts';

export interface SimulatedLease {
  readonly state: 'initializing' | 'ready' | 'done' | 'error';
  readonly renewals: number;
  /** The SHA-256 of each file that arrived whole. */
  readonly received: readonly string[];
}

/** One for each import, oldest first. */
export function leases({ call }: Simulator): Promise<SimulatedLease[]> {
  return call('leases');
}

/** Makes the hosts take uploads on this port, instead of any free one. Call it before the first import. */
export function openUploads({ call }: Simulator, port: number): Promise<void> {
  return call('openUploads', { port });
}

/** A held upload ends when the mode changes. With `otherCertificate`, leases give a thumbprint that the host lacks. */
export function setUploads(
  { call }: Simulator,
  mode: 'accept' | 'hold' | 'drop' | 'otherCertificate',
): Promise<void> {
  return call('setUploads', { mode });
}

/** Times the open leases out, which removes their VMs. */
export function expireLeases({ call }: Simulator): Promise<void> {
  return call('expireLeases');
}

/** A first-class disk that CNS lists for these Kubernetes clusters. Returns its file. */
export function attachCnsVolume({ call }: Simulator, vm: string, ...clusters: string[]): Promise<string> {
  return call('attachVolume', { vm, firstClass: true, clusters });
}
