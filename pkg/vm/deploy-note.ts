// A deploy can set no UUID and no mark, only the VM's notes. So a line there proves whose the VM is until it has both.
import { createHash } from 'node:crypto';
import type { VSphereVMSpec } from '../../api/v1beta2/vsphere-vm.ts';

export interface DeployNote {
  /** NAMESPACE/NAME of the VSphereVM. */
  owner: string;
  /** The one that the VM is to get. */
  instanceUuid: string;
  /** Of the fields that the deploy has used up. */
  digest: string;
}

/** Correcting one of these changes nothing about a VM that is already deployed. */
export const deployedFields = [
  'contentLibrary',
  'template',
  'datacenter',
  'folder',
  'resourcePool',
  'datastore',
  'hostGroup',
] as const;

export function digestOf(spec: VSphereVMSpec): string {
  const values = JSON.stringify(deployedFields.map((field) => spec[field]));
  return createHash('sha256').update(values).digest('hex').slice(0, 8);
}

/** Users keep this: its form cannot change. */
export function textOf({ owner, instanceUuid, digest }: DeployNote): string {
  return `capv-ts.deployed=${owner},${instanceUuid},${digest}`;
}

/** People and backup programs add text of their own around it. */
export function deployNoteOf({ notes = '' }: { notes?: string }): DeployNote | undefined {
  const [, owner, instanceUuid, digest] =
    /capv-ts\.deployed=([\w./-]+),([\w-]+),([\da-f]{8})/.exec(notes) ?? [];
  return owner && instanceUuid && digest ? { owner, instanceUuid, digest } : undefined;
}
