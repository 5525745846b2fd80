import type { Measurement } from './measure.ts';
import { isLeaseWrite, LONG_POLL, sum } from './traffic.ts';

export interface Target {
  readonly name: string;
  readonly value: number;
  readonly atMost: number;
  readonly met: boolean;
}

export function targetsOf({ machines, creation, restart, idle, deletion }: Measurement): Target[] {
  const targets: [string, number, number][] = [
    ['vCenter calls per new VM', sum(creation.calls) / machines, 5],
    ['Kubernetes writes per new VM', sum(creation.writes) / machines, 12],
    ['vCenter calls while idle, besides the long poll', sum(idle.calls, (name) => name !== LONG_POLL), 0],
    ['Long-poll renewals while idle', idle.calls[LONG_POLL] ?? 0, 1],
    ['Writes while idle, besides the Lease', sum(idle.writes, (name) => !isLeaseWrite(name)), 0],
    ['vCenter calls after a restart', sum(restart.calls), 30],
    ['vCenter calls per deleted VM', sum(deletion.calls) / machines, 6],
    ['VMs missing or in excess', Math.abs(creation.vms - machines), 0],
    ['VMs left after deletion', deletion.vmsLeft, 0],
  ];
  return targets.map(([name, value, atMost]) => ({ name, value, atMost, met: value <= atMost }));
}
