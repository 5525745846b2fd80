// Resolves names as users write them for Go CAPV: a bare name, a relative or absolute path, or a managed object id.
import { VSphereError } from '../errors.ts';
import type { Kind, Managed } from '../properties.ts';
import type { Ref } from '../soap/schema.ts';
import { nearest } from './near-matches.ts';
import {
  type Entity,
  isBelow,
  leadsTo,
  leadsToSlashedName,
  lineageOf,
  matchesName,
  pathOf,
  segmentsOf,
} from './paths.ts';
import type { Tree } from './view.ts';

/** A name, and the field that it was written in. */
export interface Name {
  field: string;
  value: string | undefined;
}

interface Search {
  noun: string;
  /** Starts the reasons: TemplateNotFound, TemplateAmbiguous. */
  reason: string;
  kind: Kind;
  /** The datacenter's folder that holds this kind. */
  home?: Ref;
  /** Further ids that an entity is known by. */
  aliasesOf?: (entity: Entity) => (string | undefined)[];
  /** What a path names that does not follow the entity's parents. */
  elsewhere?: (segments: readonly string[]) => Entity[];
  /** Settles a tie, and picks what to suggest. */
  prefer?: (entity: Entity) => boolean;
}

const maxListed = 5;

function firstNonEmpty(attempts: (() => Entity[])[]): Entity[] {
  for (const attempt of attempts) {
    const found = attempt();
    if (found.length > 0) return found;
  }
  return [];
}

function preferring(entities: Entity[], { prefer }: Search): Entity[] {
  const preferred = prefer ? entities.filter(prefer) : [];
  return preferred.length > 0 ? preferred : entities;
}

function matches(tree: Tree, search: Search, value: string, datacenter?: Ref): Entity[] {
  const all = tree.all(search.kind) as Entity[];
  const segments = segmentsOf(value);
  const isLocal = (entity: Entity): boolean => !datacenter || isBelow(tree, search.home, entity);
  const from =
    (start: Ref | 'root' | undefined, leads = leadsTo) =>
    (): Entity[] =>
      start ? all.filter((entity) => leads(tree, start, segments, entity)) : [];
  const elsewhere = (): Entity[] => (segments.length > 1 && search.elsewhere?.(segments)) || [];
  const hasId = (entity: Entity): boolean => {
    const { type, value: id } = entity.ref;
    const aliases = search.aliasesOf?.(entity) ?? [];
    return (
      value === id ||
      (value.endsWith(id) && value === `${type}:${id}`) ||
      aliases.includes(value.toLowerCase())
    );
  };
  const byName = (): Entity[] =>
    all.filter((entity) => matchesName(value, entity.properties.name) && isLocal(entity));
  const byId = (): Entity[] => all.filter((entity) => hasId(entity) && isLocal(entity));
  // NSX segment ids start with a slash too.
  if (value.startsWith('/'))
    return firstNonEmpty([from('root'), byId, from('root', leadsToSlashedName), elsewhere]);
  // A slash is read as part of a name only when no path fits.
  const starts = value.includes('/') ? ([search.home, datacenter, 'root'] as const) : [];
  return firstNonEmpty([
    byId,
    ...starts.map((start) => from(start)),
    byName,
    ...starts.map((start) => from(start, leadsToSlashedName)),
    elsewhere,
  ]);
}

function resolve(
  tree: Tree,
  search: Search,
  { field, value }: Name,
  fallback: string,
  datacenter?: Entity,
): Entity {
  const found = preferring(matches(tree, search, value ?? fallback, datacenter?.ref), search);
  const [only] = found;
  if (only && found.length === 1) return only;
  const where = datacenter ? ` in datacenter ${pathOf(tree, datacenter)}` : '';
  const quote = (entity: Entity): string => JSON.stringify(pathOf(tree, entity));
  if (only) {
    const choices = found.map((entity) => `${quote(entity)} (${entity.ref.value})`).sort();
    const subject =
      value === undefined
        ? `${field} is not set, and there are`
        : `${field} ${JSON.stringify(value)} matches`;
    throw new VSphereError(
      `${search.reason}Ambiguous`,
      `${subject} ${found.length} ${search.noun}s${where}. Set it to the path or id of one: ` +
        choices.slice(0, maxListed).join(', ') +
        (choices.length > maxListed ? ', …' : ''),
    );
  }
  const local = (tree.all(search.kind) as Entity[]).filter(
    (entity) => !datacenter || isBelow(tree, search.home, entity),
  );
  const wanted = segmentsOf(value ?? '').at(-1) ?? '';
  const near = nearest(wanted, preferring(local, search), ({ properties }) => properties.name ?? '');
  const hint = near.length > 0 ? `Closest: ${near.map(quote).join(', ')}` : 'The account sees none at all';
  throw new VSphereError(
    `${search.reason}NotFound`,
    `no ${search.noun} ${value === undefined ? '' : `${JSON.stringify(value)} `}${where.trimStart()}`.trimEnd() +
      `: correct ${field}, or create it and let the account see it. ${hint}`,
  );
}

/** Looks names up within one datacenter. An absolute path may lead into another. */
export class Finder {
  readonly #tree: Tree;
  readonly #datacenter: Managed<'Datacenter'>;

  constructor(tree: Tree, datacenter: Name) {
    this.#tree = tree;
    this.#datacenter = resolve(
      tree,
      { noun: 'datacenter', reason: 'Datacenter', kind: 'Datacenter' },
      datacenter,
      '*',
    );
    tree.require(this.#datacenter.ref);
  }

  /** Also by instance UUID. A template wins over a VM of the same name. */
  template(name: Name): Ref {
    const asVm = (entity: Entity): Managed<'VirtualMachine'>['properties'] => entity.properties;
    return this.#resolve(name, '', {
      noun: 'template',
      reason: 'Template',
      kind: 'VirtualMachine',
      home: this.#datacenter.properties.vmFolder,
      aliasesOf: (entity) => [asVm(entity)['config.instanceUuid']?.toLowerCase()],
      prefer: (entity) => asVm(entity)['config.template'] === true,
    }).ref;
  }

  folder(name: Name): Ref {
    const { vmFolder } = this.#datacenter.properties;
    if (name.value === undefined && vmFolder) return vmFolder;
    const folder = this.#resolve(name, '', {
      noun: 'VM folder',
      reason: 'Folder',
      kind: 'Folder',
      home: vmFolder,
    });
    const holdsVms = (datacenter: Managed<'Datacenter'>): boolean =>
      isBelow(this.#tree, datacenter.properties.vmFolder, folder);
    if (this.#tree.all('Datacenter').some(holdsVms)) return folder.ref;
    throw new VSphereError(
      'FolderNotFound',
      `${name.field} ${JSON.stringify(name.value)} is not a folder for VMs: choose one below the datacenter's "vm" folder`,
    );
  }

  /** A compute cluster's name stands for its root pool. */
  resourcePool(name: Name): Managed<'ResourcePool'> {
    const home = this.#datacenter.properties.hostFolder;
    const pools: Search = { noun: 'resource pool', reason: 'ResourcePool', kind: 'ResourcePool', home };
    const { ref } = this.#datacenter;
    if (name.value !== undefined && matches(this.#tree, pools, name.value, ref).length === 0) {
      const [cluster, ...others] = matches(
        this.#tree,
        { ...pools, kind: 'ComputeResource' },
        name.value,
        ref,
      );
      const root = (cluster as Managed<'ComputeResource'> | undefined)?.properties.resourcePool;
      if (root && others.length === 0) return this.#resolve({ ...name, value: root.value }, '', pools);
    }
    // As in Go CAPV, clusters within folders count only if there is none at the top.
    const hasTopCluster =
      name.value === undefined && matches(this.#tree, pools, '*/Resources', ref).length > 0;
    return this.#resolve(name, hasTopCluster ? '*/Resources' : 'Resources', pools);
  }

  /** Without a name, the only one that the pool's cluster has. */
  datastore(name: Name, pool: Managed<'ResourcePool'>): Ref {
    const home = this.#datacenter.properties.datastoreFolder;
    const prefer = this.#reachedFrom(pool, 'datastore');
    return this.#resolve(name, '*', {
      noun: 'datastore',
      reason: 'Datastore',
      kind: 'Datastore',
      home,
      prefer,
    }).ref;
  }

  /**
   * Also by NSX segment id, logical switch UUID, SWITCH/NETWORK or /DATACENTER/host/CLUSTER/NETWORK.
   * Of several with one name, the one that the pool's cluster has.
   */
  network(name: Name, pool: Managed<'ResourcePool'>): Managed<'Network'> {
    return this.#resolve(name, '', {
      noun: 'network',
      reason: 'Network',
      kind: 'Network',
      home: this.#datacenter.properties.networkFolder,
      aliasesOf(entity) {
        const { properties } = entity as Managed<'DistributedVirtualPortgroup'>;
        return [properties['config.logicalSwitchUuid'], properties['config.segmentId']].map((id) =>
          id?.toLowerCase(),
        );
      },
      elsewhere: (segments) => this.#networksBehind(segments),
      prefer: this.#reachedFrom(pool, 'network'),
    });
  }

  /** For a path that goes through a cluster or a switch, neither of which is a network's parent. */
  #networksBehind(segments: readonly string[]): Entity[] {
    const tree = this.#tree;
    const starts = ['root', this.#datacenter.properties.networkFolder ?? 'root'] as const;
    // The network's own name may hold slashes, so it can begin at any segment.
    return segments.flatMap((_, depth) => {
      const [path, name] = [segments.slice(0, depth), segments.slice(depth).join('/')];
      const isNamed = (owner: Entity): boolean => starts.some((start) => leadsTo(tree, start, path, owner));
      const clusters = tree.all('ComputeResource').filter(isNamed);
      const ofClusters = new Set(
        clusters.flatMap(({ properties }) => properties.network ?? []).map(({ value }) => value),
      );
      return tree.all('Network').filter((network) => {
        if (!matchesName(name, network.properties.name)) return false;
        const { properties } = network as Managed<'DistributedVirtualPortgroup'>;
        const itsSwitch = tree.get<'Folder'>(properties['config.distributedVirtualSwitch']?.value ?? '');
        return ofClusters.has(network.ref.value) || (itsSwitch !== undefined && isNamed(itsSwitch));
      });
    });
  }

  #reachedFrom(pool: Managed<'ResourcePool'>, list: 'datastore' | 'network'): (entity: Entity) => boolean {
    const cluster = this.#tree.get<'ComputeResource'>(pool.properties.owner?.value ?? '');
    const reached = new Set(cluster?.properties[list]?.map((ref) => ref.value));
    return (entity) => reached.has(entity.ref.value);
  }

  #resolve(name: Name, fallback: string, search: Search): Entity {
    const segments = segmentsOf(name.value ?? '');
    if (segments.length > 1) {
      for (const datacenter of this.#tree.all('Datacenter')) {
        const depth = lineageOf(this.#tree, datacenter).length;
        const isNamed = !/[*?]/.test(segments[depth - 1] ?? '*');
        if (isNamed && leadsTo(this.#tree, 'root', segments.slice(0, depth), datacenter)) {
          this.#tree.require(datacenter.ref);
        }
      }
    }
    return resolve(this.#tree, search, name, fallback, this.#datacenter);
  }
}
