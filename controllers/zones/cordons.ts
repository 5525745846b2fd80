// Which machines a cordon keeps out of a zone, and which are still in it. It reads only caches and finished checks.
import { memoize } from 'es-toolkit/function';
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

/** Gives the zone of a host of the VM's vCenter, by default of the host that runs it. */
export type Matcher = (vm: VSphereVM, host?: string) => ZoneHosts | undefined;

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

  /** A matcher remembers the zones as they are now, so it must not outlive a run. */
  matcher(): Matcher {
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
    return (vm, host = vm.status?.host) => {
      if (host === undefined) return undefined;
      const all = zonesOn(vm.spec.server).filter(({ hosts }) => hosts.includes(host));
      // Tenants may each have zones of their own on the same hosts.
      const own = all.filter(({ name }) => namesFor(clusterKeyOf(vm) ?? '').includes(name));
      return zoneOfHost(host, own.length > 0 ? own : all);
    };
  }

  remainingIn(zone: VSphereDeploymentZone): Remaining {
    const { caches, namespace } = this.#shared;
    const match = this.matcher();
    const all = caches.vms.list().filter((vm) => !isKeptOut(vm));
    const vms = all.filter((vm) => (this.#namedBy(vm) ?? match(vm)?.name) === zone.metadata.name).map(keyOf);
    const mayBeHere = (vm: VSphereVM): boolean =>
      this.#namedBy(vm) === undefined && isSameServer(vm.spec.server, zone.spec.server);
    if (!this.#hostsOf(zone)?.length && all.some(mayBeHere))
      return { vms, doubt: "The zone's hosts are not known, so machines without a zone are not counted" };
    if (namespace === undefined) return { vms };
    return { vms, doubt: `The manager counts only the machines of namespace ${namespace}` };
  }

  /**
   * Narrows a clone's destination to the hosts that no cordon closes to the VM, and throws if its zone is cordoned or
   * no host is left. A VM that has a zone answers to that zone alone.
   */
  admit(vm: VSphereVM, view: Tree, destination: Destination): Destination {
    const cordoned = this.zones;
    const named = this.#namedBy(vm);
    if (named !== undefined) {
      if (cordoned.some((zone) => keyOf(zone) === named))
        throw new Problem('ZoneCordoned', cordonMessage(named));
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

    const match = this.matcher();
    const zones = destination.hosts.map(({ ref }) =>
      match(vm, view.get<'HostSystem'>(ref.value)?.properties.name),
    );
    const closed = zones.find((zone) => zone?.cordoned);
    if (!closed) return destination;
    const hosts = destination.hosts.filter((_, index) => !zones[index]?.cordoned);
    if (hosts.length > 0) return { ...destination, hosts, needsHost: true };
    throw new Problem(
      'ZoneCordoned',
      `every host that could run the VM is in a cordoned VSphereDeploymentZone, such as ${closed.name}: remove its spec.cordoned, or replace the machine with one in another zone or resource pool`,
    );
  }

  /** Go CAPV's VSphereVMs do not name their zone, but their Machines may. */
  #namedBy(vm: VSphereVM): string | undefined {
    return vm.spec.failureDomain ?? (this.#shared.relations.machineOfVm(vm)?.spec.failureDomain || undefined);
  }

  #hostsOf(zone: VSphereDeploymentZone): string[] | undefined {
    return this.#checker.checkOf(zone)?.health.hosts;
  }
}
