// Which machines a cordon keeps out of a zone, and which are still in it. It reads only caches and finished checks.
import { memoize } from 'es-toolkit/function';
import { listOf } from '../../api/list-of.ts';
import { conditionTypes } from '../../api/names.ts';
import { keyOf } from '../../api/objects.ts';
import type { VSphereDeploymentZone } from '../../api/v1beta2/vsphere-deployment-zone.ts';
import type { VSphereVM } from '../../api/v1beta2/vsphere-vm.ts';
import { cordonMessage } from '../../api/v1beta2/zone-overrides.ts';
import { Problem } from '../../pkg/common/errors.ts';
import { findCondition } from '../../pkg/kube/conditions.ts';
import type { Destination } from '../../pkg/resolve/names/destination.ts';
import { clusterKeyOf } from '../../pkg/resolve/relations.ts';
import { zonesFor } from '../../pkg/resolve/zones/allowed.ts';
import { type ZoneHosts, zoneOfHost } from '../../pkg/resolve/zones/matching.ts';
import type { Tree } from '../../pkg/vsphere/inventory/view.ts';
import { isSameServer } from '../../pkg/vsphere/transport/address.ts';
import type { Shared } from '../runtime/shared.ts';
import type { ZoneChecker } from './checker.ts';
import { beingChecked } from './directory.ts';
import { wayOutOfCordon } from './way-out.ts';

/** Gives the zone of the host that runs a VM. */
export type Matcher = (vm: VSphereVM) => ZoneHosts | undefined;

interface Match {
  zone: ZoneHosts | undefined;
  /** The cluster's open zones whose hosts are not known. Any of them might be the better match. */
  rivals: string[];
}

export interface Remaining {
  /** The keys of the VSphereVMs in the zone. */
  vms: string[];
  /** Why there may be more. */
  doubt?: string;
}

/** A VSphereVM that a cordon has stopped before its clone is in no zone. */
export function isKeptOut({ spec, status }: VSphereVM): boolean {
  const { reason } = findCondition(status?.conditions, conditionTypes.provisioned) ?? {};
  return reason === 'ZoneCordoned' && spec.biosUUID === undefined;
}

/** The account may not see the host, and `clusterctl move` drops status. A VM that is still booting does not count. */
export function hidesItsHost({ spec, status }: VSphereVM): boolean {
  return spec.biosUUID !== undefined && status?.host === undefined && (!status || status.ready === true);
}

export class Cordons {
  readonly #shared: Shared;
  readonly #checker: ZoneChecker;

  constructor(shared: Shared, checker: ZoneChecker) {
    this.#shared = shared;
    this.#checker = checker;
  }

  get zones(): VSphereDeploymentZone[] {
    return this.#shared.caches.zones.list().filter(({ spec }) => spec.cordoned);
  }

  /** A match can get a machine deleted, so there is none while it is in doubt. A matcher must not outlive a run. */
  matcher(): Matcher {
    const match = this.#matching();
    return (vm) => {
      const { zone, rivals } = match(vm, vm.status?.host);
      return rivals.length === 0 ? zone : undefined;
    };
  }

  remainingIn(zone: VSphereDeploymentZone): Remaining {
    const { caches, namespace } = this.#shared;
    const hosts = this.#hostsOf(zone) ?? [];
    const match = this.#matching();
    const vms: string[] = [];
    const undecided: string[] = [];
    const doubts = new Set<string>();
    for (const vm of caches.vms.list().filter((each) => !isKeptOut(each))) {
      const named = this.#namedBy(vm);
      if (named === keyOf(zone)) vms.push(keyOf(vm));
      if (named !== undefined || !isSameServer(vm.spec.server, zone.spec.server)) continue;
      const host = vm.status?.host;
      if (hosts.length === 0) {
        doubts.add("The zone's hosts are not known, so machines without a zone are not counted");
      } else if (hidesItsHost(vm)) {
        undecided.push(keyOf(vm));
      } else if (host !== undefined && hosts.includes(host)) {
        // Every cordoned zone that has the host counts the machine, or all but one would call themselves drained.
        const { zone: found, rivals } = match(vm, host);
        if (!found) undecided.push(keyOf(vm));
        if (!found?.cordoned) continue;
        vms.push(keyOf(vm));
        if (rivals.length > 0)
          doubts.add(`No machine without a zone is replaced until the hosts of ${listOf(rivals)} are known`);
      }
    }
    if (undecided.length > 0)
      doubts.add(
        `These may be in the zone, since their host is not known or is also that of an open zone: ${listOf(undecided)}`,
      );
    if (namespace !== undefined) doubts.add(`The manager counts only the machines of namespace ${namespace}`);
    return doubts.size > 0 ? { vms, doubt: [...doubts].join('. ') } : { vms };
  }

  /**
   * Narrows a clone's destination to the hosts that no cordon closes to the VM, and throws if its zone is cordoned or
   * no host is left. A VM that has a zone answers to that zone alone.
   */
  admit(vm: VSphereVM, view: Tree, destination: Destination): Destination {
    const cordoned = this.zones;
    const named = this.#namedBy(vm);
    const wayOut = (): string => wayOutOfCordon(this.#shared.relations.machineOfVm(vm), named);
    if (named !== undefined) {
      if (cordoned.some((zone) => keyOf(zone) === named))
        throw new Problem('ZoneCordoned', cordonMessage(named, wayOut()));
      return destination;
    }
    const here = cordoned.filter(({ spec }) => isSameServer(spec.server, vm.spec.server));
    if (here.length === 0) return destination;
    const unchecked = here.find((zone) => !this.#checker.checkOf(zone));
    if (unchecked)
      throw new Problem(
        beingChecked,
        `Waiting for the hosts of cordoned zone ${keyOf(unchecked)} to be read`,
      );

    const match = this.#matching();
    const zones = destination.hosts.map(
      ({ ref }) => match(vm, view.get<'HostSystem'>(ref.value)?.properties.name).zone,
    );
    const closed = zones.find((zone) => zone?.cordoned);
    if (!closed) return destination;
    const hosts = destination.hosts.filter((_, index) => !zones[index]?.cordoned);
    if (hosts.length > 0) return { ...destination, hosts, needsHost: true };
    throw new Problem(
      'ZoneCordoned',
      `every host that could run the VM is in a cordoned VSphereDeploymentZone, such as ${closed.name}: remove its spec.cordoned, or ${wayOut()}`,
    );
  }

  /** The result remembers the zones as they are now. `host` is the name of a host of the VM's vCenter. */
  #matching(): (vm: VSphereVM, host: string | undefined) => Match {
    const { caches, relations } = this.#shared;
    const zonesOn = memoize((server: string | undefined): ZoneHosts[] =>
      caches.zones
        .list()
        .filter(({ spec }) => isSameServer(spec.server, server))
        .map((zone) => ({
          name: keyOf(zone),
          hosts: this.#hostsOf(zone) ?? [],
          cordoned: zone.spec.cordoned,
        })),
    );
    const namesFor = memoize((key: string): string[] => {
      const cluster = relations.vsphereClusterOf(key);
      return cluster ? zonesFor(this.#shared, cluster).map(keyOf) : [];
    });
    return (vm, host) => {
      if (host === undefined) return { zone: undefined, rivals: [] };
      const all = zonesOn(vm.spec.server);
      // Tenants may each have zones of their own on the same hosts.
      const own = all.filter(({ name }) => namesFor(clusterKeyOf(vm) ?? '').includes(name));
      return {
        zone: zoneOfHost(host, own.some(({ hosts }) => hosts.includes(host)) ? own : all),
        rivals: own.filter(({ hosts, cordoned }) => !cordoned && hosts.length === 0).map(({ name }) => name),
      };
    };
  }

  /** Go CAPV's VSphereVMs do not name their zone, but their Machines may. */
  #namedBy(vm: VSphereVM): string | undefined {
    return vm.spec.failureDomain ?? (this.#shared.relations.machineOfVm(vm)?.spec.failureDomain || undefined);
  }

  #hostsOf(zone: VSphereDeploymentZone): string[] | undefined {
    return this.#checker.checkOf(zone)?.health.hosts;
  }
}
