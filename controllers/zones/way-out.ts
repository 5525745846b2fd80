import type { Machine } from '../../api/external/cluster-api.ts';
import { isControlPlane } from '../../pkg/resolve/relations.ts';

/** How a machine that waits for a cordon gets to another zone. That depends on what chose its zone, if it has one. */
export function wayOutOfCordon(machine: Machine | undefined, zone: string | undefined): string {
  if (!machine) return 'replace the VSphereVM with one in another zone or resource pool';
  const name = `Machine ${machine.metadata.name}`;
  if (isControlPlane(machine))
    return `have the VSphereCluster's spec.failureDomainSelector select an open zone, wait until the Cluster's status.failureDomains lists it, and then delete ${name}`;
  if (machine.spec.failureDomain)
    return `name another failureDomain in the MachineDeployment, or replace ${name} if it has none`;
  return zone === undefined
    ? `give its MachineDeployment an open zone, by a failureDomain or a VSpherePlacement, and then delete ${name}`
    : `wait for its VSpherePlacement to choose another zone, or delete ${name} if it has none any more`;
}
