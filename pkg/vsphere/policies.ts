import { LRUCache } from 'lru-cache';
import { VSphereError } from './errors.ts';
import type { Name } from './inventory/finder.ts';
import { closest } from './inventory/near-matches.ts';
import type { Reader } from './inventory/view.ts';
import type { Login, Session } from './session.ts';
import { type SiteProtection, siteProtectionOf } from './site-protection.ts';
import { type Audience, SlowBatch } from './slow-batch.ts';
import { SlowCache } from './slow-cache.ts';
import { Fault } from './soap/fault.ts';
import type { Ref } from './soap/schema.ts';
import type {
  AnyPbmProfile,
  PbmQueryProfileResult,
  PbmServiceInstanceContent,
} from './soap/types.generated.ts';

/** By datastore id, what vCenter has against it. One that fits the policy has an empty list. */
export type Objections = ReadonlyMap<string, readonly string[]>;

export interface StoragePolicy {
  id: string;
  name: string;
  protection: SiteProtection;
}

/** A VM's home, and some of its disks by their device keys. */
export interface VmStorage {
  vm: Ref;
  disks: readonly number[];
}

const maxAgeMs = 5 * 60_000;

function objectsOf({ vm, disks }: VmStorage): { objectType: string; key: string }[] {
  return [
    { objectType: 'virtualMachine', key: vm.value },
    ...disks.map((key) => ({ objectType: 'virtualDiskId', key: `${vm.value}:${key}` })),
  ];
}

function policyIdOf(result: PbmQueryProfileResult | undefined): string | undefined {
  if (result?.fault) throw new Fault(`Reading the storage policy of ${result.object.key}`, result.fault);
  return result?.profileId?.[0]?.uniqueId;
}

/** The storage policies of one vCenter. Nothing is asked until a VM needs one. */
export class Policies {
  readonly #session: Session;
  readonly #signal: AbortSignal;
  readonly #profiles = new SlowCache(() => this.readProfiles(), maxAgeMs);
  readonly #objections = new LRUCache<string, SlowCache<Objections>>({ max: 256 });
  readonly #described: SlowBatch<'all', StoragePolicy[]>;
  readonly #assigned: SlowBatch<VmStorage, (string | undefined)[]>;
  #service: PbmServiceInstanceContent | undefined;

  constructor(session: Session, audience: Audience) {
    this.#session = session;
    this.#signal = audience.signal;
    this.#described = new SlowBatch(audience, {
      name: 'storagePolicies',
      load: async () => {
        const policies = (await this.readProfiles()).map((profile) => ({
          id: profile.profileId.uniqueId,
          name: profile.name,
          protection: siteProtectionOf(profile),
        }));
        return () => policies.toSorted((a, b) => (a.name < b.name ? -1 : 1));
      },
    });
    this.#assigned = new SlowBatch(audience, {
      name: 'assignedPolicies',
      load: async (vms) => {
        const results = await this.#readAssigned(vms);
        return (vm) => objectsOf(vm).map(({ key }) => policyIdOf(results.get(key)));
      },
    });
  }

  /** Throws NotCached until they are here. */
  all(reader: Reader): StoragePolicy[] {
    return this.#described.read(reader, 'all').value;
  }

  /** For a reader that has met a policy which is newer than the list. */
  doubt(reader: Reader, id: string): void {
    this.#described.doubt(reader, 'all', id);
  }

  /** For each VM, the policy id of its home and of each disk, or undefined for none. Throws NotCached likewise. */
  assigned(reader: Reader, vms: readonly VmStorage[]): (string | undefined)[][] {
    for (const vm of vms) this.#assigned.want(reader, vm);
    return vms.map((vm) => this.#assigned.read(reader, vm).value);
  }

  async idOf({ field, value = '' }: Name): Promise<string> {
    const isWanted = ({ name }: AnyPbmProfile): boolean => name === value;
    // A policy may be newer than the list.
    if (!(await this.#profiles.get()).some(isWanted)) this.#profiles.doubt(value);
    const profiles = await this.#profiles.get();
    const found = profiles.find(isWanted);
    if (found) return found.profileId.uniqueId;
    this.#profiles.doubt(value);
    const hint = closest(
      value,
      profiles.map(({ name }) => name),
    );
    throw new VSphereError(
      'StoragePolicyNotFound',
      `no storage policy ${JSON.stringify(value)}: correct ${field}, or create it. ${hint}`,
    );
  }

  objections(policyId: string, datastores: readonly Ref[]): SlowCache<Objections> {
    const key = JSON.stringify([policyId, datastores]);
    const cache =
      this.#objections.get(key) ?? new SlowCache(() => this.#check(policyId, datastores), maxAgeMs);
    this.#objections.set(key, cache);
    return cache;
  }

  async #serviceOf({ call }: Login): Promise<PbmServiceInstanceContent> {
    const _this = { type: 'PbmServiceInstance', value: 'ServiceInstance' };
    return (this.#service ??= await call('PbmRetrieveServiceContent', { _this }, { signal: this.#signal }));
  }

  /** Fresh from vCenter. */
  readProfiles(): Promise<AnyPbmProfile[]> {
    const options = { signal: this.#signal };
    return this.#session.run(async (login) => {
      const { profileManager: _this } = await this.#serviceOf(login);
      const query = { _this, resourceType: { resourceType: 'STORAGE' }, profileCategory: 'REQUIREMENT' };
      const profileIds = await login.call('PbmQueryProfile', query, options);
      return profileIds.length > 0 ? login.call('PbmRetrieveContent', { _this, profileIds }, options) : [];
    });
  }

  async #readAssigned(vms: readonly VmStorage[]): Promise<Map<string, PbmQueryProfileResult>> {
    const results = await this.#session.run(async (login) => {
      const { profileManager: _this } = await this.#serviceOf(login);
      const serverUuid = login.service.about.instanceUuid;
      const entities = vms.flatMap(objectsOf).map((object) => ({ ...object, serverUuid }));
      return login.call('PbmQueryAssociatedProfiles', { _this, entities }, { signal: this.#signal });
    });
    return new Map(results.map((result) => [result.object.key, result]));
  }

  async #check(uniqueId: string, datastores: readonly Ref[]): Promise<Objections> {
    // To vCenter, no datastores means all.
    if (datastores.length === 0) return new Map();
    const results = await this.#session
      .run(async (login) =>
        login.call(
          'PbmCheckRequirements',
          {
            _this: (await this.#serviceOf(login)).placementSolver,
            hubsToSearch: datastores.map(({ type, value }) => ({ hubType: type, hubId: value })),
            placementSubjectRequirement: [
              { _type: 'PbmPlacementCapabilityProfileRequirement', profileId: { uniqueId } },
            ],
          },
          { signal: this.#signal },
        ),
      )
      .catch((error: unknown) => {
        // The policy may have been made anew, with another id.
        this.#profiles.doubt(uniqueId);
        throw error;
      });
    return new Map(
      results.map(({ hub, error = [] }) => [
        hub.hubId,
        error.map(({ fault, localizedMessage }) => localizedMessage || fault._type),
      ]),
    );
  }
}
