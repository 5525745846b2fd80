// What the command can tell about our manager from outside.
import { defaultElectionId } from '../../../../api/names.ts';
import { pause } from '../../../common/abort.ts';
import { clock } from '../../../common/clock.ts';
import type { KubeClient } from '../../../kube/client/client.ts';
import { leases } from '../../../kube/runtime/lease.ts';
import { subjectAccessReviews } from '../../../kube/server/access-review.ts';
import type { Deployment } from '../../autoscaling.ts';
import { mapiMachineSets, mapiNamespace } from '../../machine-api.ts';
import { findingsOn, type MigrationFinding } from '../checks.ts';
import { deployments, managerArgsOf, providerLabels } from '../providers.ts';

/** A released Lease has a shorter duration, in which no standby could take it. */
const shortestSilenceMs = 15_000;
const pollMs = 500;

export class ManagerProbe {
  readonly #client: KubeClient;
  #last: { version: string | undefined; at: number } | undefined;

  constructor(client: KubeClient) {
    this.#client = client;
  }

  /**
   * The cluster's clock need not agree with ours, so only the silence of the Lease counts. This does not wait, and is
   * undefined until the Lease has changed since the last call, or has been seen silent for long enough.
   */
  async isDown(): Promise<boolean | undefined> {
    const ours = await this.#deployment();
    const id = /--leader-election-id[= ](\S+)/.exec((ours && managerArgsOf(ours)?.join(' ')) ?? '')?.[1];
    const lease = await this.#client.get(leases, {
      namespace: namespaceOf(ours),
      name: id ?? defaultElectionId,
    });
    // The manager may run without leader election.
    if (!lease?.spec?.holderIdentity && ours?.status?.readyReplicas) return false;
    const [last, version, at] = [this.#last, lease?.metadata.resourceVersion, clock.monotonicMs()];
    if (!last || last.version !== version) {
      this.#last = { version, at };
      return last ? false : undefined;
    }
    const limitMs = Math.max(shortestSilenceMs, (lease?.spec?.leaseDurationSeconds ?? 0) * 1000);
    return at - last.at > limitMs || undefined;
  }

  async awaitIsDown(): Promise<boolean> {
    for (; ; await pause(pollMs)) {
      const isDown = await this.isDown();
      if (isDown !== undefined) return isDown;
    }
  }

  /** Without this right a migration would stop halfway, to wait for the boot image set. */
  async rightsBlockers(): Promise<MigrationFinding[]> {
    const namespace = namespaceOf(await this.#deployment());
    const { group, plural: resource } = mapiMachineSets;
    const { status } = await this.#client.create(
      subjectAccessReviews,
      {
        metadata: {},
        spec: {
          user: `system:serviceaccount:${namespace}:capv-manager`,
          resourceAttributes: { namespace: mapiNamespace, group, resource, verb: 'create' },
        },
      },
      { dryRun: true },
    );
    return findingsOn('serviceaccounts/capv-manager', [
      !status?.allowed,
      'NotInstalled',
      "the manager may not create Machine API's MachineSets: apply this release's capv-ts manifests --openshift, with this release's image as --image",
    ]);
  }

  async #deployment(): Promise<Deployment | undefined> {
    const { items } = await this.#client.list(deployments, {
      labelSelector: { matchLabels: providerLabels },
    });
    return items.find(managerArgsOf);
  }
}

function namespaceOf(deployment: Deployment | undefined): string {
  return deployment?.metadata.namespace ?? 'capv-system';
}
