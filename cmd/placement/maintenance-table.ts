import type { HostedVm, Maintenance, TouchedCluster } from '../../pkg/placement/topology/maintenance.ts';
import { counted, type Paint } from '../common/output.ts';
import { table } from '../common/table.ts';
import { inGiB } from './wording.ts';

function verdictOf({ host, canEnter, inMaintenance, holds, vms }: Maintenance): string {
  if (inMaintenance) return `${host} is in maintenance already.`;
  if (canEnter)
    return `${host} can enter maintenance: DRS has room for ${counted(vms.length, 'running VM')}.`;
  const held = vms.filter((vm) => vm.holds.length > 0).length;
  const causes = [
    ...(held > 0 ? [`${held} of ${counted(vms.length, 'running VM')} would stay on it`] : []),
    ...holds.map(({ message }) => message),
  ];
  return `${host} cannot enter maintenance now: ${causes.join('; ')}.`;
}

export function maintenanceTable(result: Maintenance, paint: Paint): string[] {
  const section = (titles: string[], rows: string[][]): string[] =>
    rows.length > 0 ? [...table([titles.map((title) => paint('bold', title)), ...rows]), ''] : [];
  const clusterRow = ({ name, controlPlane, workers, held, keepsQuorum }: TouchedCluster): string[] => [
    paint('reset', name),
    `${controlPlane}`,
    `${workers}`,
    `${held}`,
    keepsQuorum === null ? '-' : keepsQuorum ? 'kept' : paint('red', 'LOST'),
  ];
  const vmRow = ({ name, cluster = '-', holds }: HostedVm): string[] => [
    paint('reset', name),
    paint('reset', cluster),
    paint('yellow', holds.map(({ reason, message }) => `${reason}: ${message}`).join('; ')),
  ];
  const { clusters, vms, unaccountedMemoryMiB: unaccounted, inMaintenance, canEnter } = result;
  // Known VMs that use less than their size can hide the memory of others, so a remainder of 0 proves nothing.
  const note =
    unaccounted > 0
      ? `ESXi itself or VMs that the account cannot see use ${inGiB(unaccounted)}. Only their memory is judged.`
      : 'A VM that the account cannot see could still hold the host.';
  return [
    ...section(
      ['CLUSTER', 'CONTROL PLANE', 'WORKERS', 'HELD', 'QUORUM WITHOUT THE HELD'],
      clusters.map(clusterRow),
    ),
    ...section(['HELD VM', 'CLUSTER', 'HELD BY'], vms.filter(({ holds }) => holds.length > 0).map(vmRow)),
    ...(inMaintenance ? [] : [paint('dim', note)]),
    paint(canEnter ? 'green' : 'red', verdictOf(result)),
  ];
}
