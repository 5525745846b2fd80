// Asks vCenter which datastores fit a storage policy, for the manager and for the doctor alike.
import { requireFit, type StorageSpec } from '../../vm/datastore-choice.ts';
import type { Objections, StoragePolicies } from '../../vsphere/services/storage-policies.ts';
import type { Storage } from './destination.ts';

/** Without a storage policy, it has neither an id nor objections. */
export interface PolicyFit {
  policyId?: string;
  objections?: Objections;
  /** Has the objections read again before the next attempt. */
  doubt(): void;
}

/** `path` is that of the spec or of a data disk. Throws if the policy is unknown, or the named datastore does not fit it. */
export async function policyFitOf(
  policies: StoragePolicies,
  path: string,
  { storagePolicyName: value }: StorageSpec,
  storage: Storage | undefined,
): Promise<PolicyFit> {
  const policyId = value ? await policies.idOf({ field: `${path}.storagePolicyName`, value }) : undefined;
  if (!value || policyId === undefined || !storage) return { policyId, doubt() {} };
  const refs = storage.datastores.map(({ ref }) => ref);
  const fit = policies.objections(policyId, refs);
  const doubt = (): void => fit.refreshSoon(policyId);
  const objections = (await fit.get()).value;
  try {
    if (storage.named) requireFit(value, storage.named, objections, path);
  } catch (error) {
    doubt();
    throw error;
  }
  return { policyId, objections, doubt };
}
