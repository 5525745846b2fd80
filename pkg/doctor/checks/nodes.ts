import type { Cluster } from '../../../api/external/cluster-api.ts';
import { keyOf } from '../../../api/objects.ts';
import { providerIdPrefix } from '../../resolve/vm/desired.ts';
import { nodes, readWorkloadCluster } from '../../resolve/workload-cluster.ts';
import type { Examination } from '../examination/examination.ts';
import { ofKind } from '../examination/requested-vms.ts';
import { type Check, failuresOf, type Finding, notExamined } from './check.ts';

/** SMBIOS stores the first three groups little-endian, and a guest may read them either way. */
export function byteSwapped(uuid: string): string {
  const swap = (group: string): string => (group.match(/../g) ?? []).reverse().join('');
  return uuid
    .split('-')
    .map((group, index) => (index < 3 ? swap(group) : group))
    .join('-');
}

async function ofCluster({ reader, relations }: Examination, cluster: Cluster): Promise<Finding[]> {
  const uuids = new Set(
    relations.vmsOfCluster(keyOf(cluster)).flatMap(({ spec }) => spec.biosUUID?.toLowerCase() ?? []),
  );
  const findings: Finding[] = [];
  let isAnyMatched = false;
  const unread = await failuresOf(cluster, async () => {
    for (const object of await readWorkloadCluster(reader, cluster.metadata, (list) => list(nodes))) {
      const id = object.spec?.providerID?.toLowerCase().replace(providerIdPrefix, '') ?? '';
      isAnyMatched ||= uuids.has(id);
      if (uuids.has(id) || !uuids.has(byteSwapped(id))) continue;
      const message =
        `in Cluster ${keyOf(cluster)}, the providerID ${id} is the BIOS UUID ${byteSwapped(id)} with its first three groups byte-swapped, ` +
        'so Cluster API cannot match the Node and CSI cannot find the VM: let the cloud provider set it, not the kubelet from product_uuid, and replace the machine';
      findings.push({
        severity: 'failure',
        object,
        field: 'spec.providerID',
        reason: 'ProviderIDByteSwapped',
        message,
      });
    }
  });
  if (!isAnyMatched && findings.length === 0 && unread.length === 0) {
    const message =
      "no Node has the providerID of one of the cluster's VMs: if this lasts, see the cloud provider's log";
    return [notExamined('note', cluster, message)];
  }
  const advice = 'so its Nodes were not checked: run this where its API server can be reached';
  return [
    ...findings,
    ...unread.map((finding): Finding => ({
      ...finding,
      severity: 'warning',
      message: `${finding.message}, ${advice}`,
    })),
  ];
}

/** A cluster that is still being built, or is being deleted, need not answer. */
export function hasWorkloadCluster({ isLive, relations }: Examination, cluster: Cluster): boolean {
  const isUp = cluster.status?.initialization?.controlPlaneInitialized && !cluster.metadata.deletionTimestamp;
  return isLive && isUp === true && relations.vmsOfCluster(keyOf(cluster)).some(({ spec }) => spec.biosUUID);
}

export const nodesCheck: Check = {
  name: 'nodes',
  run: (examination) =>
    ofKind<Cluster>(examination, 'Cluster')
      .filter((cluster) => hasWorkloadCluster(examination, cluster))
      .map((cluster) => ofCluster(examination, cluster)),
};
