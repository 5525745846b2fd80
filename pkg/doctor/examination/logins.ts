import { keyOf, type KubeObject } from '../../../api/objects.ts';
import type { VSphereCluster } from '../../../api/v1beta2/vsphere-cluster.ts';
import type { VSphereVMSpec } from '../../../api/v1beta2/vsphere-vm.ts';
import { type Cause, Problem, providerErrorOf } from '../../common/errors.ts';
import type { VCenter } from '../../resolve/command/vcenters.ts';
import { templateClusterKey } from '../../resolve/relations.ts';
import type { ConnectionTarget } from '../../vsphere/connection/pool.ts';
import type { ClusterState } from './requested-vms.ts';

/** An attempt has a `vcenter` and its `target`, or a `failure`. `object` is the first object that needed this login. */
export interface LoginAttempt {
  object: KubeObject;
  vcenter?: VCenter;
  target?: ConnectionTarget;
  failure?: Cause;
}

type Own = Pick<VSphereVMSpec, 'server' | 'thumbprint' | 'identityName'>;

/** Tries each login once, so that a failure is reported once. */
export class Logins {
  readonly #state: ClusterState;
  readonly #attempts = new Map<string, Promise<LoginAttempt>>();

  constructor(state: ClusterState) {
    this.#state = state;
  }

  all(): Promise<LoginAttempt[]> {
    return Promise.all(this.#attempts.values());
  }

  /** `own` holds the object's own settings, which override its cluster's. */
  of(object: KubeObject, cluster: VSphereCluster | undefined, own: Own = {}): Promise<LoginAttempt> {
    const { server = cluster?.spec.server, thumbprint = cluster?.spec.thumbprint, identityName } = own;
    const { namespace } = object.metadata;
    const lacking = this.#state.isLive && !cluster ? templateClusterKey(object) : undefined;
    if (lacking) {
      const message = `Cluster ${lacking} has no VSphereCluster to take credentials from: create it`;
      return this.#attempt(object, [lacking], () => Promise.reject(new Problem('ClusterNotFound', message)));
    }
    return this.#attempt(
      object,
      [cluster ? keyOf(cluster) : namespace, server, thumbprint, identityName],
      () => this.#state.access.targetOf(cluster, own, namespace),
    );
  }

  ofZone(zone: KubeObject, server: string, identityName: string): Promise<LoginAttempt> {
    return this.#attempt(zone, [server, identityName], () =>
      this.#state.access.targetOfZone(server, identityName),
    );
  }

  #attempt(
    object: KubeObject,
    inputs: unknown[],
    targetOf: () => Promise<ConnectionTarget>,
  ): Promise<LoginAttempt> {
    const key = JSON.stringify(inputs);
    const attempt =
      this.#attempts.get(key) ??
      targetOf()
        .then(async (target) => ({ object, target, vcenter: await this.#state.vcenters.connect(target) }))
        .catch((error: unknown) => ({ object, failure: providerErrorOf(error) }));
    this.#attempts.set(key, attempt);
    return attempt;
  }
}
