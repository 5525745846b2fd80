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
  /** This is absent if the namespace has none. The manager may still run outside the cluster. */
  deployment?: Deployment;
  isGoCapv: boolean;
  /** This is absent if the caller may not read Deployments or Leases. */
  isRunning?: boolean;
}

const pollMs = 500;

async function isRunning(reader: KubeReader, namespace: string, deployment?: Deployment): Promise<boolean> {
  const args =
    deployment?.spec.template.spec.containers.flatMap((container) => container.args ?? []).join(' ') ?? '';
  const name = { namespace, name: /--leader-election-id[= ](\S+)/.exec(args)?.[1] ?? defaultElectionId };
  const lease = args.includes('--leader-elect=false') ? undefined : await reader.get(leases, name);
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

/** Gives one for each of the provider's Deployments in the namespace, and at least one. */
export async function readManagers(reader: KubeReader, namespace: string): Promise<Manager[]> {
  try {
    const labelSelector = { matchLabels: providerLabels };
    const { items } = await reader.list(deployments, { namespace, labelSelector });
    return await Promise.all(
      (items.length > 0 ? items : [undefined]).map(async (deployment) => ({
        deployment,
        isGoCapv: deployment !== undefined && !managerArgsOf(deployment),
        isRunning: await isRunning(reader, namespace, deployment),
      })),
    );
  } catch (error) {
    if (!isMissingOrForbidden(error)) throw error;
    return [{ isGoCapv: false }];
  }
}

export function isAnyStopped(managers: readonly Manager[]): boolean {
  return managers.some((manager) => manager.isRunning === false);
}
