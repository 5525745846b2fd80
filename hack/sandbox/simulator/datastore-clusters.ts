import type { Simulator } from '../simulator.ts';

/** Moves datastores of DC0 into a new datastore cluster, and returns its id. */
export function createDatastoreCluster(
  { call }: Simulator,
  cluster: { readonly name: string; readonly datastores: readonly string[]; readonly storageDrs: boolean },
): Promise<string> {
  return call('createDatastoreCluster', cluster);
}
