// Checks a zone against the watched inventory and the tags. It may throw NotCached.
import { listOf } from '../../api/list-of.ts';
import { zoneMarks } from '../../api/names.ts';
import type { VSphereDeploymentZone } from '../../api/v1beta2/vsphere-deployment-zone.ts';
import type { VSphereFailureDomain } from '../../api/v1beta2/vsphere-failure-domain.ts';
import { type Cause, Problem, providerErrorOf, unlessRefused } from '../common/errors.ts';
import { datastoresBehind, nearness } from '../resolve/names/destination.ts';
import {
  datastoreOfZone,
  type ExactNames,
  exactNamesOf,
  hasAny,
  networkOfZone,
} from '../resolve/zones/exact-names.ts';
import { nameInDomain, resolveZone, type ZoneInventory } from '../resolve/zones/inventory.ts';
import type { ClusterPools } from '../resolve/zones/pools.ts';
import { hostsOn, reaches } from '../vm/host-choice.ts';
import type { Connection } from '../vsphere/connection/connection.ts';
import { AmbiguousName } from '../vsphere/inventory/finder.ts';
import { layoutTopic } from '../vsphere/inventory/store.ts';
import type { InventoryView } from '../vsphere/inventory/view.ts';
import type { Ref } from '../vsphere/soap/schema.ts';
import { editsFor, groupProblem, type WantedGroups, wantedGroups } from './groups.ts';
import { type Attachment, zoneRecordOf } from './record.ts';

/** What the zone has asked for, and vCenter lacks. */
export interface Work {
  groups?: WantedGroups;
  attach: Attachment[];
  /** The provider's tags on hosts that have left the host group. */
  detach: Attachment[];
  pool?: Ref;
}

/** An inspection is plain data, so that two can be compared. */
export interface Inspection {
  /** What is wrong with the zone's own fields. */
  constraint?: Cause;
  /** What is wrong with its failure domain. */
  domain?: Cause;
  /** The names of the zone's hosts. They are absent if its names did not resolve, which ends the inspection. */
  hosts?: string[];
  work?: Work;
  pools?: ClusterPools;
  exact?: ExactNames;
}

interface Context {
  connection: Connection;
  view: InventoryView;
  zone: VSphereDeploymentZone;
  domain: VSphereFailureDomain;
  inventory: ZoneInventory;
  work: Work;
}

function causeOf(error: unknown): Cause {
  const { reason, message, field } = providerErrorOf(error);
  return { reason, message, field };
}

function failureOf(check: () => void): Cause | undefined {
  try {
    check();
    return undefined;
  } catch (error) {
    return causeOf(error);
  }
}

/** Gives undefined for a name with several matches, as long as a machine's own fields may settle the tie. */
function unlessTied<T>(isLeftToMachines: boolean, find: () => T): T | undefined {
  try {
    return find();
  } catch (error) {
    if (isLeftToMachines && error instanceof AmbiguousName) return undefined;
    throw error;
  }
}

function checkTemplate({ view, zone: { spec }, domain, inventory }: Context): void {
  if (spec.template === undefined || spec.contentLibrary !== undefined) return;
  const { finder, cluster, hosts } = inventory;
  const name = { field: 'spec.template', value: spec.template };
  const only = unlessTied(true, () => finder.template(name));
  // The read has the zone checked again when the template is renamed or removed.
  if (only) return void view.get(only.value);
  const { datastore } = domain.spec.topology;
  if (!cluster || datastore === undefined) return;
  const named = unlessRefused(() => datastoreOfZone(view, inventory, { field: '', value: datastore }));
  if (!named) return;
  const nearTo = (some: typeof hosts): Ref =>
    finder.template(
      name,
      nearness(view, { own: datastoresBehind(view, named), cluster: cluster.ref, hosts: some }),
    );
  // A machine's own networks may leave it fewer hosts, and so settle the tie.
  if (!hosts.some((host) => unlessTied(true, () => nearTo([host])))) nearTo(hosts);
}

function checkConstraint(context: Context): void {
  const { finder, hosts, cluster } = context.inventory;
  const { placementConstraint } = context.zone.spec;
  finder.folder({ field: 'spec.placementConstraint.folder', value: placementConstraint?.folder });
  checkTemplate(context);
  if (!cluster || hosts.length === 0 || hosts.some(({ usable }) => usable)) return;
  throw new Problem(
    'NoUsableHost',
    `every host of the zone is disconnected, in maintenance or reserved for HA failover: ${listOf(hosts.map(({ name }) => name))}`,
  );
}

function checkGroups({ zone, domain, inventory: { cluster }, work }: Context): void {
  const names = domain.spec.topology.hosts;
  const { createMissing } = zone.spec;
  if (!names || !cluster) {
    if (!createMissing?.hostGroup && !createMissing?.vmHostRule) return;
    const message = `spec.createMissing asks for groups, but ${nameInDomain('topology.hosts').label} names none: use a domain that does, or remove hostGroup and vmHostRule`;
    throw new Problem('HostsMisconfigured', message, { field: 'spec.createMissing' });
  }
  const wanted = wantedGroups(cluster, names, createMissing);
  if (editsFor(cluster.config, wanted, zoneRecordOf(zone).items, []).length > 0) work.groups = wanted;
  const problem = groupProblem(cluster, names);
  if (problem) throw problem;
}

function objectsToTag(
  type: string,
  { finder, cluster, hosts }: ZoneInventory,
): { ref: Ref; name?: string }[] {
  if (type === 'HostGroup') return hosts;
  if (type === 'ComputeCluster') return cluster ? [cluster] : [];
  return [{ ref: finder.datacenter.ref, name: finder.datacenter.properties.name }];
}

function checkTag(
  { connection: { tags }, view, zone, domain, inventory, work }: Context,
  role: 'region' | 'zone',
): void {
  const { tagCategory: category, name, type, autoConfigure } = domain.spec[role];
  const isAskedFor = autoConfigure || zone.spec.createMissing?.tags;
  if (zone.metadata.annotations?.[zoneMarks.untagged] === 'true' && !isAskedFor) return;
  const objects = objectsToTag(type, inventory);
  const refs = objects.map(({ ref }) => ref);
  const attached = tags.attachedTo(view, refs);
  const isIt = (tag: { category: string; name: string }): boolean =>
    tag.category === category && tag.name === name;
  const untagged = objects.filter(({ ref }) => !attached.get(ref.value)?.some(isIt));

  if (isAskedFor) {
    work.attach.push(
      ...untagged.map(({ ref: object }) => ({ kind: 'tag' as const, category, name, object })),
    );
    const ours = zoneRecordOf(zone).items.filter((item) => item.kind === 'tag');
    const hasLeft = ({ object }: Attachment): boolean =>
      object.type === 'HostSystem' && !refs.some(({ value }) => value === object.value);
    if (type === 'HostGroup' && refs.length > 0) work.detach.push(...ours.filter(isIt).filter(hasLeft));
  }
  if (untagged.length === 0) return;
  for (const { ref } of untagged) tags.refreshSoon(view, { object: ref });
  const where = listOf(untagged.map((each) => each.name ?? each.ref.value));
  const { field, label } = nameInDomain(role);
  const missing = failureOf(() => tags.require(view, { category, name }, field, label));
  throw new Problem(
    role === 'region' ? 'RegionMisconfigured' : 'ZoneMisconfigured',
    `${missing?.message ?? `tag ${JSON.stringify(name)} of category ${JSON.stringify(category)} is not on ${where}: attach it`}. ` +
      'With spec.createMissing.tags the provider does that',
    { field: missing?.field ?? 'spec.createMissing.tags' },
  );
}

/** Gives what a host has to mount one of, or nothing if that is up to the machines. */
function checkDatastore({ view, domain, inventory }: Context): Ref[] {
  const name = nameInDomain('topology.datastore', domain.spec.topology.datastore);
  if (name.value === undefined) return [];
  const named = unlessTied(!inventory.pool, () => datastoreOfZone(view, inventory, name));
  const datastores = named ? datastoresBehind(view, named) : [];
  if (!named || inventory.hosts.length === 0 || hasAny(inventory.hosts, 'datastores', datastores))
    return datastores;
  const message = `no host of the zone mounts datastore ${JSON.stringify(name.value)}: mount it, or correct ${name.label}`;
  throw new Problem('DatastoreNotFound', message, { field: name.field });
}

function checkTopology(context: Context): void {
  const { inventory, domain } = context;
  const { topology } = domain.spec;
  const names = [
    ...(topology.networks ?? []).map((value, index) => nameInDomain(`topology.networks[${index}]`, value)),
    ...(topology.networkConfigurations ?? []).map(({ networkName }, index) =>
      nameInDomain(`topology.networkConfigurations[${index}].networkName`, networkName),
    ),
  ];
  const networks = names.flatMap((name) => {
    const network = unlessTied(!inventory.pool, () => networkOfZone(inventory, name));
    if (network) hostsOn(inventory.hosts, network, name, 'the zone');
    return network ?? [];
  });
  const datastores = checkDatastore(context);
  const usable = inventory.hosts.filter((host) => host.usable);
  const connected = usable.filter((host) => networks.every((network) => reaches(host, network)));
  const fits = datastores.length > 0 ? hasAny(connected, 'datastores', datastores) : connected.length > 0;
  if (fits || usable.length === 0) return;
  const { field, label } = nameInDomain('topology');
  const message = `no usable host of the zone has its datastore and all of its networks: add them to one, or correct ${label}`;
  throw new Problem('NoUsableHost', message, { field });
}

function inspectResolved(context: Context): Inspection {
  const { view, zone, inventory, domain, work } = context;
  // Every check runs, even after a failure, because each may add to the work.
  const failures = [
    () => checkGroups(context),
    () => checkTag(context, 'region'),
    () => checkTag(context, 'zone'),
    () => checkTopology(context),
  ].map(failureOf);
  const hasWork = work.groups !== undefined || work.attach.length + work.detach.length > 0;
  return {
    constraint: failureOf(() => checkConstraint(context)),
    domain: failures.find(Boolean),
    hosts: inventory.hosts.map(({ name }) => name),
    work: hasWork ? work : undefined,
    pools: inventory.pools,
    exact: exactNamesOf(view, inventory, {
      topology: domain.spec.topology,
      resourcePool: zone.spec.placementConstraint?.resourcePool,
    }),
  };
}

export function inspectZone(
  connection: Connection,
  view: InventoryView,
  zone: VSphereDeploymentZone,
  domain: VSphereFailureDomain,
): Inspection {
  // A new namesake, or a new name, can change what the zone's names mean.
  view.follow(layoutTopic);
  try {
    const resolved = resolveZone(view, zone.spec, domain.spec.topology);
    // If the account sees the pool and not its cluster, the hosts that it does see are not those of the VMs.
    const inventory = resolved.pool && !resolved.cluster ? { ...resolved, hosts: [] } : resolved;
    const work = { attach: [], detach: [], pool: inventory.pool?.ref };
    return inspectResolved({ connection, view, zone, domain, inventory, work });
  } catch (error) {
    const why = causeOf(error);
    const isAboutPool = why.reason === 'ResourcePoolNotFound' || why.reason === 'ResourcePoolAmbiguous';
    return isAboutPool ? { constraint: why } : { domain: why };
  }
}
