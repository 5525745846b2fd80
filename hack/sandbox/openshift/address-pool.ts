// Stands in for an IPAM controller, which OpenShift leaves to the administrator.
import { clusters } from '../../../api/external/cluster-api.ts';
import { ipAddressClaims, ipAddresses } from '../../../api/external/ipam.ts';
import type { KubeClient } from '../../../pkg/kube/client/client.ts';
import { createIfAbsent } from '../kubelet.ts';
import { resourceOf } from '../resources.ts';
import { type Loop, repeat } from '../repeat.ts';
import { MACHINE_API_NAMESPACE } from './resources.ts';

/** As `addressesFromPools` of a providerSpec names it. */
export const ADDRESS_POOL = { group: 'ipam.example.com', resource: 'IPPool', name: 'static' };
/** As a VSphereMachine's network device names it. */
export const addressesFromPools = [
  { apiGroup: ADDRESS_POOL.group, kind: ADDRESS_POOL.resource, name: ADDRESS_POOL.name },
];

/** Machine API's own role lacks this, and then it sees a new address only when it next lists them. */
export async function letMachineApiWatchAddresses(client: KubeClient): Promise<void> {
  const apiGroup = 'rbac.authorization.k8s.io';
  const metadata = { namespace: MACHINE_API_NAMESPACE, name: 'address-pool' };
  await client.create(resourceOf(`${apiGroup}/v1`, 'Role', true), {
    metadata,
    rules: [{ apiGroups: [ipAddresses.group], resources: [ipAddresses.plural], verbs: ['watch'] }],
  });
  await client.create(resourceOf(`${apiGroup}/v1`, 'RoleBinding', true), {
    metadata,
    roleRef: { apiGroup, kind: 'Role', name: metadata.name },
    subjects: [{ kind: 'ServiceAccount', namespace: MACHINE_API_NAMESPACE, name: 'machine-api-controllers' }],
  });
}

/** Binds this pool's claims, in one namespace or all. No address is handed out twice, so a lost claim shows. */
export function startAddressPool(
  client: KubeClient,
  selection?: { namespace: string },
  pool: { name: string; subnet: string; gateway?: string } = {
    ...ADDRESS_POOL,
    subnet: '192.0.2',
    gateway: '192.0.2.1',
  },
): Loop {
  let next = 10;
  return repeat(async () => {
    for (const { apiVersion = '', metadata, spec, status } of (await client.list(ipAddressClaims, selection))
      .items) {
      if (spec.poolRef.name !== pool.name || status?.addressRef?.name) continue;
      if (metadata.deletionTimestamp) continue;
      const { name, namespace, uid = '' } = metadata;
      // Its IPAddress may be on the way, in a move.
      if (
        spec.clusterName &&
        (await client.get(clusters, { namespace, name: spec.clusterName }))?.spec?.paused
      )
        continue;
      const owner = { apiVersion, kind: 'IPAddressClaim', name, uid };
      const address = { address: `${pool.subnet}.${next++}`, prefix: 24, gateway: pool.gateway };
      const bound = { ...address, claimRef: { name }, poolRef: spec.poolRef };
      await createIfAbsent(client, ipAddresses, {
        metadata: { name, namespace, ownerReferences: [owner] },
        spec: bound,
      });
      await client.patchStatus(ipAddressClaims, metadata, { status: { addressRef: { name } } });
    }
    return {};
  });
}
