import type { Measurement } from './measure.ts';
import type { Target } from './targets.ts';
import { type Counts, sum, type Traffic } from './traffic.ts';

export function formatReport(measurement: Measurement, targets: readonly Target[]): string {
  const { machines, creation, restart, idle, deletion } = measurement;
  return [
    row(`Creating ${machines} machines`, 'total', 'per VM'),
    row('  Seconds until all are ready', creation.seconds),
    row('  Manager CPU seconds, with its start', creation.manager?.cpuSeconds ?? 'unknown'),
    row('  Manager peak memory, MiB', creation.manager?.peakMemoryMiB ?? 'unknown'),
    row('  Simulator CPU seconds', creation.simulator?.cpuSeconds ?? 'unknown'),
    ...trafficRows(creation, machines),
    '',
    `Idle through ${idle.resyncs} resyncs`,
    ...trafficRows(idle),
    '',
    'After a restart',
    ...trafficRows(restart),
    '',
    row('Deleting them', 'total', 'per VM'),
    row('  Seconds until all are gone', deletion.seconds),
    ...trafficRows(deletion, machines),
    '',
    row('Targets', 'value', 'at most'),
    ...targets.map(({ name, value, atMost, met }) => row(`  ${name}`, value, atMost, met ? 'met' : 'MISSED')),
  ].join('\n');
}

function trafficRows({ calls, writes }: Traffic, machines?: number): string[] {
  const line = (title: string, count: number): string => row(title, count, machines ? count / machines : '');
  const section = (title: string, counts: Counts): string[] => [
    line(`  ${title}`, sum(counts)),
    ...Object.entries(counts)
      .toSorted(([, a], [, b]) => b - a)
      .map(([name, count]) => line(`    ${name}`, count)),
  ];
  return [...section('vCenter calls', calls), ...section('Kubernetes writes', writes)];
}

function row(title: string, ...cells: (string | number)[]): string {
  const texts = cells.map((cell) => (typeof cell === 'number' ? String(Number(cell.toFixed(2))) : cell));
  return [title.padEnd(52), ...texts.map((text) => text.padStart(9))].join('').trimEnd();
}
