// The vCenter connections that one cluster's groups need.
import type { VSphereCluster } from '../../api/v1beta2/vsphere-cluster.ts';
import type { VSphereVM } from '../../api/v1beta2/vsphere-vm.ts';
import { Problem } from '../../pkg/vm/problem.ts';
import { originOf } from '../../pkg/vsphere/address.ts';
import type { Connection } from '../../pkg/vsphere/connection.ts';
import { type InventoryView, NotCached } from '../../pkg/vsphere/inventory/view.ts';
import type { Target } from '../../pkg/vsphere/pool.ts';
import { isForUsers } from '../conditions.ts';
import type { Shared } from '../feature.ts';
import type { Route } from './records.ts';

export interface Link {
  route: Route;
  connection: Connection;
  view: InventoryView;
}

export function routeOf({ spec }: VSphereVM, cluster: VSphereCluster | undefined): Route {
  const { server = cluster?.spec.server ?? '', thumbprint, identityName } = spec;
  return { server, thumbprint, identityName };
}

/** One spelling for each vCenter. A malformed address stays as it is, and fails when it is used. */
export function serverIdOf(server: string): string {
  try {
    return originOf(server);
  } catch {
    return server;
  }
}

function idOf({ server, thumbprint, identityName }: Route): string {
  return JSON.stringify([server, thumbprint, identityName]);
}

export class Links {
  readonly #shared: Shared;
  readonly #key: string;
  readonly #wake: () => void;
  #known = new Map<string, Link | Error>();

  constructor(shared: Shared, clusterKey: string, wake: () => void) {
    this.#shared = shared;
    this.#key = clusterKey;
    this.#wake = wake;
  }

  /** Lets go of all others. */
  async open(routes: readonly Route[], cluster: VSphereCluster | undefined): Promise<void> {
    const targets = new Map<string, { route: Route; target: Target | Error }>();
    for (const route of routes)
      if (!targets.has(idOf(route)))
        targets.set(idOf(route), { route, target: await this.#targetOf(route, cluster) });
    const earlier = this.#known;
    this.#known = new Map();
    for (const [id, { route, target }] of targets) this.#known.set(id, this.#join(id, route, target));
    for (const id of earlier.keys()) if (!targets.has(id)) this.#shared.pool.release(this.#userId(id));
  }

  /** Throws NotCached while it is connecting, or why it cannot. */
  get(route: Route): Link {
    const link = this.#known.get(idOf(route)) ?? new NotCached();
    if (link instanceof Error) throw link;
    return link;
  }

  async #targetOf(route: Route, cluster: VSphereCluster | undefined): Promise<Target | Error> {
    // Without one, the manager's own credentials would be tried.
    if (!cluster && route.identityName === undefined)
      return new Problem(
        'ClusterNotFound',
        `Cluster ${this.#key} has no VSphereCluster to take credentials from`,
      );
    const [namespace] = this.#key.split('/');
    return this.#shared.access.targetOf(cluster, route, namespace).catch((error: unknown) => {
      if (isForUsers(error)) return error;
      throw error;
    });
  }

  #join(id: string, route: Route, target: Target | Error): Link | Error {
    const { pool } = this.#shared;
    if (target instanceof Error) {
      pool.release(this.#userId(id));
      return target;
    }
    const { connection, view } = pool.use({ id: this.#userId(id), wake: this.#wake }, target);
    if (view) return { route, connection, view };
    return connection.state.kind === 'failed' ? connection.state.error : new NotCached();
  }

  #userId(id: string): string {
    return `AntiAffinity/${this.#key}/${id}`;
  }
}
