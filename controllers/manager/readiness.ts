// What /readyz says about the controllers. A standby follows no cache, and so is ready.
import type { KubeObject } from '../../api/objects.ts';
import { isMissingOrForbidden } from '../../pkg/kube/errors.ts';
import type { Cache } from '../../pkg/kube/runtime/cache.ts';
import type { Checks } from '../../pkg/kube/server/health-server.ts';

type Followed = Pick<Cache<KubeObject>, 'state'>;

/** Other errors may pass by themselves, or arise because the manager's own conversion webhook is not up yet. */
function isOutOfReach({ state }: Followed): boolean {
  return state.kind === 'failed' && isMissingOrForbidden(state.error);
}

export class Readiness {
  readonly #caches: Followed[] = [];

  readonly checks: Checks = { kinds: () => !this.#caches.some(isOutOfReach) };

  /**
   * The pod's probe must not wait for these. A pod that is not ready gets no webhook calls, so objects stored as
   * v1beta1 could never be listed, and every change of leader would interrupt admission.
   */
  readonly separateChecks: Checks = {
    caches: () => this.#caches.every(({ state }) => state.kind === 'listed'),
  };

  /** Takes caches without which the leader cannot work. */
  follow(...caches: Followed[]): void {
    this.#caches.push(...caches);
  }
}
