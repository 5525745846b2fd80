// Resolves a VM's spec to the hosts, datastores and networks of one zone. It may throw NotCached.
import type { VSphereVMSpec } from '../../../api/v1beta2/vsphere-vm.ts';
import { ProviderError } from '../../common/errors.ts';
import type { ZoneTarget } from '../../placement/snapshot.ts';
import { sizeOfClone } from '../../vm/clone-size.ts';
import { demandOf } from '../../vm/datastore-choice.ts';
import type { Connection } from '../../vsphere/connection/connection.ts';
import type { InventoryView } from '../../vsphere/inventory/view.ts';
import type { Ref } from '../../vsphere/soap/schema.ts';
import { datastoreRefsOf, finderFor, resolveDestination, resolveTemplate } from '../names/destination.ts';

export interface SizedTarget extends ZoneTarget {
  /** The size once thin disks are full. `diskBytes` is what the clone takes at once. */
  bytesAtMost: number;
}

/** Ids repeat from one vCenter to the next. */
export function idIn({ origin }: Connection, { value }: Pick<Ref, 'value'>): string {
  return `${origin}/${value}`;
}

/** Answers are remembered, because the machines of a set all ask the same question. */
export class Targets {
  readonly #connection: Connection;
  readonly #view: InventoryView;
  /** The zone's pool stands in for one that has yet to be created. */
  readonly #zonePool: Ref | undefined;
  readonly #known = new Map<string, SizedTarget | string>();

  constructor(connection: Connection, view: InventoryView, zonePool: Ref | undefined) {
    this.#connection = connection;
    this.#view = view;
    this.#zonePool = zonePool;
  }

  /** A string result says why the VM cannot be built in the zone. */
  of(spec: VSphereVMSpec): SizedTarget | string {
    const networks = spec.network.devices.map(({ networkName }) => networkName);
    const key = JSON.stringify({ ...spec, network: networks, bootstrapRef: undefined });
    const target = this.#known.get(key) ?? this.#attempt(spec);
    this.#known.set(key, target);
    return target;
  }

  #attempt(
    spec: VSphereVMSpec,
    mayCreatePool = spec.createMissing?.includes('ResourcePool'),
  ): SizedTarget | string {
    try {
      return this.#resolve(spec.createMissing?.includes('Folder') ? { ...spec, folder: undefined } : spec);
    } catch (error) {
      if (!(error instanceof ProviderError)) throw error;
      if (mayCreatePool && error.reason === 'ResourcePoolNotFound')
        return this.#attempt({ ...spec, resourcePool: this.#zonePool?.value }, false);
      this.#view.followTree();
      return error.message;
    }
  }

  #resolve(spec: VSphereVMSpec): SizedTarget | string {
    const view = this.#view;
    const id = (ref: Ref): string => idIn(this.#connection, ref);
    // The filter Network reports a network that the zone's hosts lack.
    const destination = resolveDestination(view, spec, { onAnyNetwork: true });
    // The disks of a library item are not known before it is deployed.
    const source =
      spec.contentLibrary === undefined ? resolveTemplate(view, spec, destination) : { devices: [] };
    const { atOnce, atMost } = demandOf(spec, source);
    const policy = spec.storagePolicyName;
    const candidates = datastoreRefsOf(destination.storage);
    const named = { field: 'spec.storagePolicyName', value: policy };
    const datastores = policy ? this.#connection.policies.fitting(view, named, candidates) : candidates;
    if (policy && datastores.length === 0)
      return `none of its datastores fits storage policy ${JSON.stringify(policy)}`;
    for (const { path, disk, ...storage } of destination.disks) {
      const name = { field: `${path}.storagePolicyName`, value: disk.storagePolicyName };
      if (name.value && this.#connection.policies.fitting(view, name, datastoreRefsOf(storage)).length === 0)
        return `none of its datastores fits storage policy ${JSON.stringify(name.value)} of ${path}`;
    }
    const template = 'template' in source ? view.vm(source.template) : undefined;
    const finder = finderFor(view, spec);
    const pool = view.get<'ResourcePool'>(destination.pool.value) ?? {
      ref: destination.pool,
      properties: {},
    };
    return {
      hosts: destination.hosts.map(({ ref }) => id(ref)),
      pool: id(destination.pool),
      size: sizeOfClone(spec, source),
      template: template?.host && {
        name: template.name,
        host: id(template.host),
        datastores: template.datastores.map(id),
      },
      datastores: datastores.map(id),
      diskBytes: Math.ceil(atOnce),
      bytesAtMost: Math.ceil(atMost),
      networks: spec.network.devices.map(({ networkName: name }) => ({
        name,
        ids: [id(finder.network({ field: 'networkName', value: name }, pool).ref)],
      })),
    };
  }
}
