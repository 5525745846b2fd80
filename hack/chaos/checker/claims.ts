// Who answers for what in vCenter, by the documented annotations and fields alone.
import type { AnyObject } from '../../sandbox/resources.ts';
import type { SimulatedVm } from '../../sandbox/simulator.ts';
import { objectsOf, specText } from './objects.ts';
import type { Grouping, Snapshot } from './snapshot.ts';

const instanceUuidAnnotation = 'vspherevm.infrastructure.cluster.x-k8s.io/instance-uuid';

/** VSphereVMs, and the Machines of OpenShift's Machine API. */
export function keepersOf(snapshot: Snapshot): AnyObject[] {
  return objectsOf(snapshot).filter(
    ({ apiVersion, kind }) =>
      kind === 'VSphereVM' || (kind === 'Machine' && apiVersion?.startsWith('machine.openshift.io/')),
  );
}

export function biosUuidOf(keeper: AnyObject): string | undefined {
  return (specText(keeper, 'biosUUID') ?? specText(keeper, 'providerID'))
    ?.replace('vsphere://', '')
    .toLowerCase();
}

export function claims(keeper: AnyObject, vm: SimulatedVm): boolean {
  const recorded = keeper.metadata.annotations?.[instanceUuidAnnotation];
  if (recorded !== undefined && recorded !== 'none') return vm.instanceUuid === recorded;
  return vm.instanceUuid === keeper.metadata.uid || vm.biosUuid === biosUuidOf(keeper);
}

/** What was there at the start, and that no object has claimed or named then or since. */
export function foreignOf(before: Snapshot, after: Snapshot): { vms: SimulatedVm[]; groupings: Grouping[] } {
  const keepers = [before, after].flatMap(keepersOf);
  const named = JSON.stringify(
    [before, after]
      .flatMap((each) => objectsOf(each))
      .map(({ metadata, spec }) => [metadata.annotations, spec]),
  );
  // The quotes are escaped where an annotation holds JSON.
  const isNamed = (text: string): boolean => named.includes(`"${text}"`) || named.includes(`"${text}\\"`);
  return {
    vms: before.vms.filter((vm) => !keepers.some((keeper) => claims(keeper, vm))),
    groupings: before.groupings.filter(({ name, id }) => !isNamed(name) && !isNamed(id)),
  };
}

/** The VMs that exist in the end and are not foreign. */
export function managedVms(before: Snapshot, after: Snapshot): SimulatedVm[] {
  const foreign = new Set(foreignOf(before, after).vms.map(({ moref }) => moref));
  return after.vms.filter(({ moref }) => !foreign.has(moref));
}
