// Finds out whether a manager runs, since every status is only as fresh as that.
import { defaultElectionId } from '../../../api/names.ts';
import { pause } from '../../common/abort.ts';
import { clock } from '../../common/clock.ts';
import type { KubeReader } from '../../kube/client/client.ts';
import { isMissingOrForbidden } from '../../kube/errors.ts';
import { leases } from '../../kube/runtime/lease.ts';
import type { Deployment } from '../../openshift/autoscaling.ts';
import { deployments, managerArgsOf, providerLabels } from '../../openshift/migrate/providers.ts';

export interface Manager {
  /** This is absent if none was found. The manager may still run outside the cluster. */
  deployment?: Deployment;
  isGoCapv: boolean;
  /** This is absent if there is neither a Deployment nor a Lease to go by, or the caller may not read them. */
  isRunning?: boolean;
}

const pollMs = 500;

async function isRunning(
  reader: KubeReader,
  namespace: string,
  deployment?: Deployment,
): Promise<boolean | undefined> {
  const args =
    deployment?.spec.template.spec.containers.flatMap((container) => container.args ?? []).join(' ') ?? '';
  // cluster-api-operator writes NAMESPACE/NAME.
  const id = /--leader-election-id[= ](?:\S+\/)?(\S+)/.exec(args)?.[1];
  const name = { namespace, name: id ?? defaultElectionId };
  const lease = args.includes('--leader-elect=false') ? undefined : await reader.get(leases, name);
  if (!deployment && !lease) return undefined;
  const { holderIdentity, renewTime = '', leaseDurationSeconds = 0 } = lease?.spec ?? {};
  if (!holderIdentity) return Boolean(deployment?.status?.readyReplicas);
  const durationMs = leaseDurationSeconds * 1000;
  if (Math.abs(clock.epochMs() - Date.parse(renewTime)) <= durationMs) return true;
  // The manager's clock may differ from ours, so only the silence of the Lease proves that it has stopped.
  for (const end = clock.monotonicMs() + durationMs; clock.monotonicMs() < end;) {
    await pause(pollMs);
    const { spec } = (await reader.get(leases, name)) ?? {};
    if (spec?.holderIdentity && spec.renewTime !== renewTime) return true;
  }
  return false;
}

/** Looks in other namespaces only if this one has no manager of ours. */
async function deploymentsFor(reader: KubeReader, namespace: string): Promise<Deployment[]> {
  const labelSelector = { matchLabels: providerLabels };
  const { items } = await reader.list(deployments, { namespace, labelSelector });
  if (items.some(managerArgsOf)) return items;
  return reader.list(deployments, { labelSelector }).then(
    (everywhere) => everywhere.items,
    (error: Error) => (isMissingOrForbidden(error) ? items : Promise.reject(error)),
  );
}

/** Gives one for each of the provider's Deployments, and at least one. A Go CAPV that has been replaced is left out. */
export async function readManagers(reader: KubeReader, namespace: string): Promise<Manager[]> {
  try {
    const found = await deploymentsFor(reader, namespace);
    const managers = await Promise.all(
      (found.length > 0 ? found : [undefined]).map(async (deployment) => ({
        deployment,
        isGoCapv: deployment !== undefined && !managerArgsOf(deployment),
        isRunning: await isRunning(reader, deployment?.metadata.namespace ?? namespace, deployment),
      })),
    );
    const isServed = managers.some((manager) => manager.isRunning);
    return managers.filter((manager) => manager.isRunning || !(manager.isGoCapv && isServed));
  } catch (error) {
    if (!isMissingOrForbidden(error)) throw error;
    return [{ isGoCapv: false }];
  }
}

export function isAnyStopped(managers: readonly Manager[]): boolean {
  return managers.some((manager) => manager.isRunning === false);
}
