// What a zone and its failure domain make of a machine's spec. The zone wins for what it defines.
import { posix } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { listOf } from '../list-of.ts';
import type { CloneSpec } from './clone-spec.ts';
import type { NetworkDevice, NetworkSpec } from './network.ts';
import type { VSphereDeploymentZoneSpec } from './vsphere-deployment-zone.ts';
import type { Topology } from './vsphere-failure-domain.ts';

type Spec = Partial<CloneSpec>;

/** Drops the fields that are not set. As in Go CAPV, an empty list counts as not set. */
function stated<T extends object>(fields: T): T {
  const entries = Object.entries(fields).filter(
    ([, value]) => value !== undefined && !isDeepStrictEqual(value, []),
  );
  return Object.fromEntries(entries) as T;
}

/** Adapters are matched by position, and those that the machine lacks are added. */
function networkIn(own: NetworkSpec | undefined, topology: Topology): NetworkSpec | undefined {
  const { networks = [], networkConfigurations = [] } = topology;
  // A bare name says nothing about addresses, and a machine without `network` would wait for one for ever.
  const named = networks.map((networkName) => ({ networkName, ...(!own && { dhcp4: true }) }));
  const given: NetworkDevice[] = [...named, ...networkConfigurations.map(stated)];
  if (given.length === 0) return own;
  const devices = own?.devices ?? [];
  const merged = given.map((device, index) => ({ ...devices[index], ...device }));
  return { ...own, devices: [...merged, ...devices.slice(given.length)] };
}

export function withZone<T extends Spec>(spec: T, zone: VSphereDeploymentZoneSpec, topology: Topology): T {
  const { server, placementConstraint, template, contentLibrary, storagePolicyName } = zone;
  return {
    ...spec,
    // The zone's template is not an item of the machine's library.
    ...(template !== undefined && { contentLibrary: undefined }),
    ...stated({
      ...placementConstraint,
      server,
      template,
      contentLibrary,
      storagePolicyName,
      datacenter: topology.datacenter,
      datastore: topology.datastore,
      vmGroup: topology.hosts?.vmGroupName,
      network: networkIn(spec.network, topology),
    }),
  };
}

const inventoryNames = ['datacenter', 'datastore', 'folder', 'resourcePool', 'template', 'networkName'];

/** A name means the same as a path that ends in it, unless the machine's path leads into another datacenter. */
function isSameName(own: string, zones: string, datacenter: string): boolean {
  const endsIn = (path: string, name: string): boolean => `/${path}`.endsWith(`/${name}`);
  return endsIn(zones, own) || (endsIn(own, zones) && `/${own}/`.includes(`/${posix.basename(datacenter)}/`));
}

function hostOf(server: string): string {
  return URL.parse(server.includes('://') ? server : `https://${server}`)?.host ?? server;
}

function changes(before: object, after: object, { datacenter }: Topology): string[] {
  return Object.entries(before)
    .filter(([key, own]) => {
      const zones = (after as Record<string, unknown>)[key];
      if (typeof own !== 'string' || typeof zones !== 'string') return !isDeepStrictEqual(own, zones);
      if (key === 'server') return hostOf(own) !== hostOf(zones);
      return inventoryNames.includes(key) ? !isSameName(own, zones, datacenter) : own !== zones;
    })
    .map(([key]) => key);
}

/** The fields that the machine sets and the zone replaces with something else. */
export function overriddenFields(spec: Spec, zone: VSphereDeploymentZoneSpec, topology: Topology): string[] {
  const { network, datacenter, ...others } = spec;
  const result = withZone(spec, zone, topology);
  return [
    // "*" is the default, not a choice.
    ...changes(datacenter === '*' ? others : stated({ datacenter, ...others }), result, topology),
    ...(network?.devices ?? []).flatMap((device, index) =>
      changes(device, result.network?.devices[index] ?? {}, topology).map(
        (key) => `network.devices[${index}].${key}`,
      ),
    ),
  ];
}

export function unknownZoneMessage(name: string, known: readonly string[]): string {
  const advice =
    known.length > 0 ? `create it, or name one of ${listOf(known)}` : 'create it; there are none yet';
  return `there is no VSphereDeploymentZone ${JSON.stringify(name)}: ${advice}`;
}

export function cordonMessage(name: string, wayOut = 'name another failureDomain'): string {
  return `VSphereDeploymentZone ${name} is cordoned: remove its spec.cordoned, or ${wayOut}`;
}
