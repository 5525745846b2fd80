// The controllers of zones, and what wakes them.
import { isDeepStrictEqual } from 'node:util';
import { keyOf } from '../../api/objects.ts';
import type { VSphereDeploymentZone } from '../../api/v1beta2/vsphere-deployment-zone.ts';
import type { VSphereVM } from '../../api/v1beta2/vsphere-vm.ts';
import { ownerKey } from '../../pkg/resolve/relations.ts';
import { onEither } from '../runtime/cache-changes.ts';
import type { Shared } from '../runtime/shared.ts';
import { ZoneChecker } from './checker.ts';
import { Cordons, hidesItsHost, isKeptOut } from './cordons.ts';
import { ZoneDirectory } from './directory.ts';
import { ZoneReconciler } from './reconciler.ts';
import { keepSetConditions } from './set-conditions.ts';
import { wakeOnAccessChanges } from './triggers.ts';
import { ZoneUsers } from './users.ts';

export interface Zones {
  directory: ZoneDirectory;
  checker: ZoneChecker;
  users: ZoneUsers;
  cordons: Cordons;
  failureDomainsOf: ZoneDirectory['failureDomainsOf'];
  /** Hears when anything that the directory says of some zone may have changed. */
  onChange(listener: () => void): void;
}

/** What a zone's machines depend on, besides the result of its check. */
function machineInputsOf(zone: VSphereDeploymentZone | undefined): unknown {
  const { uid, deletionTimestamp } = zone?.metadata ?? {};
  return [uid, deletionTimestamp, zone?.spec.cordoned, zone?.status?.ready === undefined];
}

/** What decides the zone in which a VSphereVM is counted. */
function whereaboutsOf(vm: VSphereVM | undefined): unknown {
  return vm && [vm.spec.server, vm.spec.failureDomain, vm.status?.host, hidesItsHost(vm), isKeptOut(vm)];
}

/** The status is left out, or managers that share a zone would wake each other for ever. */
function withoutStatus(zone: VSphereDeploymentZone | undefined): unknown {
  const { generation, labels, annotations, finalizers } = zone?.metadata ?? {};
  return [machineInputsOf(zone), generation, labels, annotations, finalizers];
}

export function zonesFeature(shared: Shared): Zones {
  const { caches, controllers, relations } = shared;
  const users = new ZoneUsers(caches);
  const checker = new ZoneChecker(shared, (name) => changed(name));
  const directory = new ZoneDirectory(shared, checker);
  const cordons = new Cordons(shared, checker);
  const recount = (): void => controllers.wake('zones', ...cordons.zones);
  const listeners = [
    recount,
    keepSetConditions(shared, directory, caches.machineSets),
    keepSetConditions(shared, directory, caches.machineDeployments),
    () =>
      controllers.wake(
        'clusters',
        ...caches.vsphereClusters.list().filter(({ spec }) => spec.failureDomainSelector),
      ),
  ];
  controllers.manage('zones', caches.zones, new ZoneReconciler(shared, checker, users, cordons));

  function wakeMachinesNaming(name: string): void {
    for (const machine of users.machinesNaming(name))
      controllers.wake('machines', ...relations.machinesOwnedBy(keyOf(machine)));
  }
  function announce(name: string): void {
    controllers.wake('zones', name);
    for (const listener of listeners) listener();
  }
  function changed(name: string): void {
    announce(name);
    wakeMachinesNaming(name);
    for (const vm of users.vmsIn(name)) controllers.wake('machines', ownerKey(vm, 'VSphereMachine'));
    // Any zone's hosts can decide which ones a cordon closes to a VM without a zone.
    if (cordons.zones.length > 0) wakeUnbuilt();
  }
  function wakeUnbuilt(): void {
    controllers.wake('vms', ...caches.vms.list().filter(({ spec }) => !spec.biosUUID));
  }
  function holderChanged(name: string | undefined): void {
    if (caches.zones.get(name ?? '')?.metadata.deletionTimestamp) controllers.wake('zones', name);
  }

  caches.zones.onChange((next, previous) => {
    const zone = next ?? previous;
    if (!zone || isDeepStrictEqual(withoutStatus(next), withoutStatus(previous))) return;
    checker.wake(keyOf(zone));
    if (isDeepStrictEqual(machineInputsOf(next), machineInputsOf(previous))) return announce(keyOf(zone));
    changed(keyOf(zone));
    if (previous?.spec.cordoned) wakeUnbuilt();
    // Machines that name an unknown zone list the known ones in their condition.
    const named = new Set(caches.machines.list().flatMap(({ spec }) => spec.failureDomain ?? []));
    [...named].filter((name) => !caches.zones.get(name)).forEach(wakeMachinesNaming);
  });
  onEither(caches.failureDomains, ({ metadata }) => {
    for (const zone of caches.zones.list().filter(({ spec }) => spec.failureDomain === metadata.name)) {
      checker.wake(keyOf(zone));
      controllers.wake('zones', zone);
    }
  });
  onEither(caches.machines, ({ spec }) => holderChanged(spec.failureDomain));
  onEither(caches.vms, ({ spec }) => holderChanged(spec.failureDomain));
  caches.vms.onChange((next, previous) => {
    if (!isDeepStrictEqual(whereaboutsOf(next), whereaboutsOf(previous))) recount();
  });
  caches.machines.onChange((next, previous) => {
    if (next?.spec.failureDomain !== previous?.spec.failureDomain) recount();
  });
  caches.vsphereClusters.onChange((next, previous) => {
    if (next?.metadata.generation !== previous?.metadata.generation) recount();
  });
  wakeOnAccessChanges(shared, checker, changed);

  return {
    directory,
    checker,
    users,
    cordons,
    failureDomainsOf: (cluster) => directory.failureDomainsOf(cluster),
    onChange: (listener) => void listeners.push(listener),
  };
}
