// What this manager itself knows of each zone. Managers that share a zone do not depend on each other's word.
import { isDeepStrictEqual } from 'node:util';
import type { VSphereDeploymentZone } from '../../api/v1beta2/vsphere-deployment-zone.ts';
import type { VSphereFailureDomain } from '../../api/v1beta2/vsphere-failure-domain.ts';
import { Problem } from '../../pkg/vm/problem.ts';
import { isSameServer } from '../../pkg/vsphere/address.ts';
import type { Connection } from '../../pkg/vsphere/connection.ts';
import { type InventoryView, NotCached } from '../../pkg/vsphere/inventory/view.ts';
import type { Target } from '../../pkg/vsphere/pool.ts';
import { isForUsers, type Why } from '../conditions.ts';
import type { Queue, Shared } from '../feature.ts';
import { oldestFirst } from '../oldest-first.ts';
import { isInShard } from '../relations.ts';
import { type Inspection, inspectZone } from './inspect.ts';

export interface Verdict extends Inspection {
  vCenter?: Why;
  /** Neither the zone nor a cluster gave credentials, and the manager's own do not work. */
  lacksAccess?: boolean;
}

export interface Finding {
  verdict: Verdict;
  /** Both are absent while vCenter cannot be reached. */
  target?: Target;
  connection?: Connection;
}

export function failureOf({ vCenter, domain, constraint }: Verdict): Why | undefined {
  return vCenter ?? domain ?? constraint;
}

const lendingHint = 'No VSphereCluster on this server has credentials for the zone: set spec.identityName';

export class Survey {
  readonly #shared: Shared;
  readonly #queue: Queue;
  readonly #onChange: (zone: string) => void;
  readonly #findings = new Map<string, Finding & { of: string }>();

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

  /** Undefined until the zone, as it is now, has been looked at. */
  findingOf(zone: VSphereDeploymentZone): Finding | undefined {
    const finding = this.#findings.get(zone.metadata.name);
    return finding?.of === this.#versionOf(zone) ? finding : undefined;
  }

  /** Claims and scores are left out: outside systems may rewrite them every few seconds. */
  #versionOf(zone: VSphereDeploymentZone): string {
    const { claims: _claims, scores: _scores, ...spec } = zone.spec;
    const domain = this.domainOf(zone)?.metadata;
    return JSON.stringify([zone.metadata.uid, spec, domain?.uid, domain?.generation]);
  }

  async #run(name: string): Promise<void> {
    const zone = this.#shared.caches.zones.get(name);
    if (!zone) {
      this.#shared.pool.release(`VSphereDeploymentZone/${name}`);
      this.#findings.delete(name);
      return;
    }
    const of = this.#versionOf(zone);
    const finding = await this.#look(zone, this.domainOf(zone));
    if (!finding) return;
    const before = this.#findings.get(name);
    this.#findings.set(name, { ...finding, of });
    const isSame = before?.of === of && before.connection === finding.connection;
    if (!isSame || !isDeepStrictEqual(before.verdict, finding.verdict)) this.#onChange(name);
  }

  /** Undefined while there is no news. */
  async #look(
    zone: VSphereDeploymentZone,
    domain: VSphereFailureDomain | undefined,
  ): Promise<Finding | undefined> {
    const { pool, access } = this.#shared;
    const { name } = zone.metadata;
    const { server, identityName } = zone.spec;
    const user = { id: `VSphereDeploymentZone/${name}`, wake: (): void => this.wake(name) };
    let lacksAccess = false;
    const unreachable = ({ reason, message }: Why): Finding => ({
      verdict: {
        vCenter: { reason, message: lacksAccess ? `${message}. ${lendingHint}` : message },
        lacksAccess,
      },
    });
    let target: Target | undefined;
    try {
      if (server === undefined)
        throw new Problem('InvalidConfiguration', 'spec.server is not set: give the address of vCenter');
      target = await (identityName === undefined
        ? this.#borrow(server)
        : access.targetOfZone(server, identityName));
      lacksAccess = !target;
      target ??= await access.targetOf(undefined, { server });
    } catch (error) {
      if (!isForUsers(error)) throw error;
      pool.release(user.id);
      return unreachable(error);
    }
    const { connection, view } = pool.use(user, target);
    if (!view) return connection.state.kind === 'failed' ? unreachable(connection.state.error) : undefined;
    const verdict = verdictOn(connection, view, zone, domain);
    return verdict && { verdict, target, connection };
  }

  /** As in Go CAPV, from a cluster on that server. One whose login works goes first, and adds no session. */
  async #borrow(server: string): Promise<Target | undefined> {
    const { caches, access, pool, watchFilter } = this.#shared;
    const lenders = caches.vsphereClusters
      .list()
      .filter((cluster) => isSameServer(cluster.spec.server, server) && isInShard(cluster, watchFilter))
      .sort(oldestFirst);
    let first: Target | undefined;
    for (const cluster of lenders) {
      try {
        const target = await access.targetOf(cluster);
        if (pool.isReady(target)) return target;
        first ??= target;
      } catch (error) {
        if (!isForUsers(error)) throw error;
      }
    }
    return first;
  }
}

function verdictOn(
  connection: Connection,
  view: InventoryView,
  zone: VSphereDeploymentZone,
  domain: VSphereFailureDomain | undefined,
): Verdict | undefined {
  if (!domain) {
    const message = `there is no VSphereFailureDomain ${zone.spec.failureDomain}: create it, or correct spec.failureDomain`;
    return { domain: { reason: 'ValidationFailed', message } };
  }
  try {
    const inspection = inspectZone(connection, view, zone, domain);
    if (failureOf(inspection)) view.followTree();
    return inspection;
  } catch (error) {
    if (error instanceof NotCached) return undefined;
    throw error;
  }
}
