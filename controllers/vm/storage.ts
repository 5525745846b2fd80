// A VM's storage policy and encryption. It asks vCenter, and so is for use inside an operation.
import type { Encryption } from '../../pkg/vm/clone-spec.ts';
import type { ProvisioningStep } from '../../pkg/vm/next-step.ts';
import { buildReconfigureSpec } from '../../pkg/vm/reconfigure-spec.ts';
import type { Vm } from '../../pkg/vsphere/inventory/vm.ts';
import { newKey } from '../../pkg/vsphere/operations/keys.ts';
import type { VirtualMachineConfigSpec } from '../../pkg/vsphere/soap/types.generated.ts';
import type { Run } from './run.ts';

async function policyIdOf({ object, connection }: Run): Promise<string | undefined> {
  const value = object.spec.storagePolicyName;
  return value ? connection.policies.idOf({ field: 'spec.storagePolicyName', value }) : undefined;
}

export async function reconfigureSpecFor(
  run: Run,
  vm: Vm,
  step: Extract<ProvisioningStep, { kind: 'configure' }>,
): Promise<VirtualMachineConfigSpec> {
  return buildReconfigureSpec(run.object.spec, vm, step, step.isFirst ? await policyIdOf(run) : undefined);
}

export async function encryptionOf({ object: { spec }, connection, memo }: Run): Promise<Encryption> {
  const { cryptoProfile: value, cryptoKeyID: provider } = spec;
  const profileId = value && (await connection.policies.idOf({ field: 'spec.cryptoProfile', value }));
  if (!provider) return { profileId };
  if (memo.key?.providerId?.id !== provider)
    memo.key = await newKey(connection, 'spec.cryptoKeyID', provider);
  return { profileId, key: memo.key };
}
