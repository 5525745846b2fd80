// Checks each zone against vCenter. Every manager does so itself, so those that share a zone do not depend on each other.
import { isDeepStrictEqual } from 'node:util';
import { uniqBy } from 'es-toolkit/array';
import type { VSphereDeploymentZone } from '../../api/v1beta2/vsphere-deployment-zone.ts';
import type { VSphereFailureDomain } from '../../api/v1beta2/vsphere-failure-domain.ts';
import { type Cause, Problem, providerErrorOf } from '../../pkg/common/errors.ts';
import { isInShard, oldestFirst } from '../../pkg/resolve/relations.ts';
import type { Connection } from '../../pkg/vsphere/connection/connection.ts';
import type { ConnectionTarget } from '../../pkg/vsphere/connection/pool.ts';
import type { InventoryView } from '../../pkg/vsphere/inventory/view.ts';
import { isSameServer } from '../../pkg/vsphere/transport/address.ts';
import { type Inspection, inspectZone } from '../../pkg/zones/inspect.ts';
import { observe } from '../runtime/observe.ts';
import type { Queue, Shared } from '../runtime/shared.ts';

export interface ZoneHealth extends Inspection {
  vCenter?: Cause;
  /** Neither the zone nor a cluster gave credentials, and the manager's own do not work. */
  lacksAccess?: boolean;
}

export interface ZoneCheck {
  health: ZoneHealth;
  /** This and `connection` are absent while vCenter cannot be reached. */
  target?: ConnectionTarget;
  connection?: Connection;
}

export function failureOf({ vCenter, domain, constraint }: ZoneHealth): Cause | undefined {
  return vCenter ?? domain ?? constraint;
}

const lendingHint = 'No VSphereCluster on this server has credentials for the zone: set spec.identityName';

export class ZoneChecker {
  readonly #shared: Shared;
  readonly #queue: Queue;
  readonly #onChange: (zone: string) => void;
  readonly #checks = new Map<string, ZoneCheck & { of: string }>();

  constructor(shared: Shared, onChange: (zone: string) => void) {
    this.#shared = shared;
    this.#onChange = onChange;
    this.#queue = shared.controllers.add('zonesurvey', shared.caches.zones, async (name) => {
      await this.#run(name);
      return {};
    });
  }

  wake(zone: string): void {
    this.#queue.enqueue(zone);
  }

  domainOf({ spec }: VSphereDeploymentZone): VSphereFailureDomain | undefined {
    return this.#shared.caches.failureDomains.get(spec.failureDomain);
  }

  /** Gives undefined until the zone's current spec has been checked. */
  checkOf(zone: VSphereDeploymentZone): ZoneCheck | undefined {
    const check = this.#checks.get(zone.metadata.name);
    return check?.of === this.#versionOf(zone) ? check : undefined;
  }

  /** Gives a connection to each vCenter that has a zone and can be reached. Throws while that is not known. */
  connections(): Connection[] {
    const connections = this.#shared.caches.zones.list().flatMap(({ metadata: { name } }) => {
      const check = this.#checks.get(name);
      if (check) return check.connection ?? [];
      throw new Problem(
        'WaitingForFailureDomainStatus',
        `zone ${name}, whose vCenter may share tags with this one, has yet to be checked`,
      );
    });
    return uniqBy(connections, ({ origin }) => origin);
  }

  /** The check does not depend on a cordon, nor on claims and scores, which outside systems may rewrite every few seconds. */
  #versionOf(zone: VSphereDeploymentZone): string {
    const { claims: _claims, scores: _scores, cordoned: _cordoned, ...spec } = zone.spec;
    const domain = this.domainOf(zone)?.metadata;
    return JSON.stringify([zone.metadata.uid, spec, domain?.uid, domain?.generation]);
  }

  async #run(name: string): Promise<void> {
    const zone = this.#shared.caches.zones.get(name);
    if (!zone) {
      this.#shared.pool.release(`VSphereDeploymentZone/${name}`);
      this.#checks.delete(name);
      return;
    }
    const of = this.#versionOf(zone);
    const check = await this.#look(zone, this.domainOf(zone));
    if (!check) return;
    const before = this.#checks.get(name);
    this.#checks.set(name, { ...check, of });
    const isSame = before?.of === of && before.connection === check.connection;
    if (!isSame || !isDeepStrictEqual(before.health, check.health)) this.#onChange(name);
  }

  /** Gives undefined while the zone's inventory is on its way. */
  async #look(
    zone: VSphereDeploymentZone,
    domain: VSphereFailureDomain | undefined,
  ): Promise<ZoneCheck | undefined> {
    const { name } = zone.metadata;
    const user = { id: `VSphereDeploymentZone/${name}`, wake: (): void => this.wake(name) };
    const { target, lacksAccess } = await this.#targetOf(zone);
    const seen = observe(this.#shared.pool, user, target, ({ connection, view }) => ({
      health: healthOf(connection, view, zone, domain),
      target: 'reason' in target ? undefined : target,
      connection,
    }));
    if (seen.kind !== 'failed') return seen.kind === 'ready' ? seen.value : undefined;
    const { reason, message } = seen.cause;
    const vCenter = { reason, message: lacksAccess ? `${message}. ${lendingHint}` : message };
    return { health: { vCenter, lacksAccess } };
  }

  /** Takes the zone's own identity, else a cluster's account, else the manager's. */
  async #targetOf({
    spec: { server, identityName },
  }: VSphereDeploymentZone): Promise<{ target: ConnectionTarget | Cause; lacksAccess: boolean }> {
    const { access } = this.#shared;
    const own =
      server === undefined
        ? new Problem('InvalidConfiguration', 'spec.server is not set: give the address of vCenter')
        : await (
            identityName === undefined ? this.#borrow(server) : access.targetOfZone(server, identityName)
          ).catch(providerErrorOf);
    const target = own ?? (await access.targetOf(undefined, { server }).catch(providerErrorOf));
    return { target, lacksAccess: !own };
  }

  /** Borrows the account of a cluster on that server, as Go CAPV does. One that is logged in goes first, and adds no session. */
  async #borrow(server: string): Promise<ConnectionTarget | undefined> {
    const { caches, access, pool, watchFilter } = this.#shared;
    const lenders = caches.vsphereClusters
      .list()
      .filter((cluster) => isSameServer(cluster.spec.server, server) && isInShard(cluster, watchFilter))
      .sort(oldestFirst);
    let first: ConnectionTarget | undefined;
    for (const cluster of lenders) {
      const target = await access.targetOf(cluster).catch(providerErrorOf);
      if ('reason' in target) continue;
      if (pool.isReady(target)) return target;
      first ??= target;
    }
    return first;
  }
}

function healthOf(
  connection: Connection,
  view: InventoryView,
  zone: VSphereDeploymentZone,
  domain: VSphereFailureDomain | undefined,
): ZoneHealth {
  if (!domain) {
    const message = `there is no VSphereFailureDomain ${zone.spec.failureDomain}: create it, or correct spec.failureDomain`;
    return { domain: { reason: 'ValidationFailed', message } };
  }
  const inspection = inspectZone(connection, view, zone, domain);
  if (failureOf(inspection)) view.followTree();
  return inspection;
}
