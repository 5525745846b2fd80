import { LRUCache } from 'lru-cache';
import { VSphereError } from './errors.ts';
import type { Name } from './inventory/finder.ts';
import { closest } from './inventory/near-matches.ts';
import type { Login, Session } from './session.ts';
import { SlowCache } from './slow-cache.ts';
import type { Ref } from './soap/schema.ts';
import type { PbmProfile, PbmServiceInstanceContent } from './soap/types.generated.ts';

/** By datastore id, what vCenter has against it. One that fits the policy has an empty list. */
export type Objections = ReadonlyMap<string, readonly string[]>;

const maxAgeMs = 5 * 60_000;

/** The storage policies of one vCenter. Nothing is asked until a VM needs one. */
export class Policies {
  readonly #session: Session;
  readonly #signal: AbortSignal;
  readonly #profiles = new SlowCache(() => this.#readProfiles(), maxAgeMs);
  readonly #objections = new LRUCache<string, SlowCache<Objections>>({ max: 256 });
  #service: PbmServiceInstanceContent | undefined;

  constructor(session: Session, signal: AbortSignal) {
    this.#session = session;
    this.#signal = signal;
  }

  async idOf({ field, value = '' }: Name): Promise<string> {
    const isWanted = ({ name }: PbmProfile): boolean => name === value;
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

  #readProfiles(): Promise<PbmProfile[]> {
    const options = { signal: this.#signal };
    return this.#session.run(async (login) => {
      const { profileManager: _this } = await this.#serviceOf(login);
      const query = { _this, resourceType: { resourceType: 'STORAGE' }, profileCategory: 'REQUIREMENT' };
      const profileIds = await login.call('PbmQueryProfile', query, options);
      return profileIds.length > 0 ? login.call('PbmRetrieveContent', { _this, profileIds }, options) : [];
    });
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
