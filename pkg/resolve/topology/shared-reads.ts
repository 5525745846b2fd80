import { memoize } from 'es-toolkit/function';
import type { VSphereCluster } from '../../../api/v1beta2/vsphere-cluster.ts';
import type { VSphereVMSpec } from '../../../api/v1beta2/vsphere-vm.ts';
import type { Connection } from '../../vsphere/connection/connection.ts';
import type { InventoryView } from '../../vsphere/inventory/view.ts';
import type { Management } from '../command/management-cluster.ts';
import type { VCenter } from '../command/vcenters.ts';

type Address = Partial<Pick<VSphereVMSpec, 'server' | 'thumbprint' | 'identityName'>>;

/** Connects as one cluster would, to the vCenter of one of its machines or zones. */
export type Connect = (address: Address) => Promise<VCenter>;

export function connectAs({ access, vcenters }: Management, cluster: VSphereCluster): Connect {
  return memoize(async (address: Address) => vcenters.connect(await access.targetOf(cluster, address)), {
    getCacheKey: ({ server, thumbprint, identityName }: Address) =>
      JSON.stringify([server, thumbprint, identityName]),
  });
}

/** Clusters with the same account ask vCenter the same questions. Each is answered once. */
export class SharedReads<T> {
  readonly #answers = new Map<Connection, Map<string, Promise<T>>>();

  of(vcenter: VCenter, question: string, look: (view: InventoryView) => T): Promise<T> {
    const answers = this.#answers.get(vcenter.connection) ?? new Map<string, Promise<T>>();
    const answer = answers.get(question) ?? vcenter.read(look);
    this.#answers.set(vcenter.connection, answers.set(question, answer));
    return answer;
  }
}
