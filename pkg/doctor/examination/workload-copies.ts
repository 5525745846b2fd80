// Reads the add-ons' settings from a workload cluster.
import { valueAt } from '../../../api/field-path.ts';
import { type KubeObject, namespacedKind } from '../../../api/objects.ts';
import type { KubeReader } from '../../kube/client/client.ts';
import { connectWorkloadCluster, timeoutMs } from '../../resolve/workload-cluster.ts';
import { copyHolders, csiEnvironment, holderOf } from './add-on-copies.ts';
import { dataKinds } from './resource-sets.ts';
import { listAt, textAt } from './values.ts';

const pods = namespacedKind<KubeObject>('v1', 'Pod');

export interface WorkloadCopies {
  objects: KubeObject[];
  /** Whether a container of the CSI controller has run since before its environment's Secret last changed. */
  isRestartDue: boolean;
}

function predates(pod: KubeObject, secret: KubeObject): boolean {
  // Both times are in whole seconds and in UTC, so they compare as text.
  const writes = listAt(secret, 'metadata.managedFields')
    .filter((entry) =>
      ['f:data', 'f:stringData'].some((part) => valueAt(entry, `fieldsV1.${part}.f:VSPHERE_PASSWORD`)),
    )
    .flatMap((entry) => textAt(entry, 'time') ?? []);
  return listAt(pod, 'status.containerStatuses')
    .filter((status) => textAt(status, 'name')?.startsWith('vsphere-'))
    .flatMap((status) => textAt(status, 'state.running.startedAt') ?? [])
    .some((start) => writes.some((write) => start < write));
}

export async function readWorkloadCopies(
  management: KubeReader,
  cluster: KubeObject,
): Promise<WorkloadCopies> {
  const client = await connectWorkloadCluster(management, cluster.metadata);
  try {
    const found = await Promise.all(
      copyHolders.map(({ kind, metadata }) => client.get(dataKinds[kind], metadata, { timeoutMs })),
    );
    const objects = found.filter((object) => object !== undefined);
    const environment = objects.find((object) => holderOf(object) === csiEnvironment);
    if (!environment) return { objects, isRestartDue: false };
    const { items } = await client.list(pods, {
      namespace: csiEnvironment.metadata.namespace,
      labelSelector: { matchLabels: { app: 'vsphere-csi-controller' } },
      timeoutMs,
    });
    return {
      objects,
      isRestartDue: items.some((pod) => !pod.metadata.deletionTimestamp && predates(pod, environment)),
    };
  } finally {
    await client.close();
  }
}
