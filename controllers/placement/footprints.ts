// The room that a VSphereVM takes in its zone, and whether vCenter's figures show it yet.
import { conditionTypes } from '../../api/names.ts';
import type { VSphereVM } from '../../api/v1beta2/vsphere-vm.ts';
import { findCondition } from '../../pkg/kube/conditions.ts';
import type { Footprint, PlacementHost } from '../../pkg/placement/snapshot.ts';
import { decisionRecordOf } from '../../pkg/resolve/placement/decision-record.ts';
import type { ZoneReading } from '../../pkg/resolve/placement/zone-reading.ts';
import { sizeFor } from './needs.ts';

/** Hosts report their use to vCenter about this often. */
const statisticsLagMs = 20_000;

/** `guess` is for a VM whose Machine named its zone, until vCenter has given it a host. */
export function footprintOf(
  vm: VSphereVM,
  reading: ZoneReading | undefined,
  bytes: 'bytesAtOnce' | 'bytesAtMost',
  guess?: PlacementHost,
): Footprint | undefined {
  const room = decisionRecordOf(vm)?.room;
  const host = reading?.hosts.find(({ name }) => name === vm.status?.host)?.id ?? room?.host ?? guess?.id;
  if (host === undefined) return undefined;
  return {
    ...(room?.size ?? sizeFor(vm.spec)),
    host,
    pool: room?.pool,
    datastore: room?.datastore ?? '',
    diskBytes: room?.[bytes] ?? 0,
  };
}

function isInFlight({ metadata, status }: VSphereVM, measuredAt: number): boolean {
  if (metadata.deletionTimestamp) return false;
  if (!status?.ready) return true;
  const provisioned = findCondition(status.conditions, conditionTypes.provisioned);
  return (
    provisioned?.status === 'True' &&
    Date.parse(provisioned.lastTransitionTime) + statisticsLagMs > measuredAt
  );
}

export function reservationsIn(reading: ZoneReading, vms: readonly VSphereVM[]): Footprint[] {
  const { live } = reading;
  const hosts = reading.hosts.filter(({ unusable }) => !unusable);
  return vms
    .filter((vm) => live && isInFlight(vm, live.measuredAt))
    .flatMap((vm, index) => footprintOf(vm, reading, 'bytesAtOnce', hosts[index % hosts.length]) ?? []);
}
