// What a VSphereMachine asks of its VSphereVM.
import { policyFields } from '../../api/admission/clone-spec.ts';
import type { Machine } from '../../api/cluster-api.ts';
import { annotations, finalizers, labels } from '../../api/names.ts';
import { vmNameOf } from '../../api/naming.ts';
import type { VSphereCluster } from '../../api/v1beta2/vsphere-cluster.ts';
import { type VSphereMachine, vsphereMachines } from '../../api/v1beta2/vsphere-machine.ts';
import type { VSphereVM, VSphereVMSpec } from '../../api/v1beta2/vsphere-vm.ts';
import { findCondition } from '../../pkg/kube/conditions.ts';
import { mergePatchBetween } from '../../pkg/kube/merge-patch.ts';
import { conditionTypes } from '../conditions.ts';
import { referenceTo } from '../relations.ts';
import { recordedInstanceUuid } from '../vm/claim.ts';

export const providerIdPrefix = 'vsphere://';

/** These can change on a VM that exists. */
const alwaysFollowed = ['thumbprint', 'bootstrapRef', 'identityName', ...policyFields];

export function desiredSpec(
  vsphereMachine: VSphereMachine,
  machine: Machine,
  cluster: VSphereCluster,
): VSphereVMSpec {
  const { naming: _naming, providerID, ...spec } = vsphereMachine.spec;
  const secretName = machine.spec.bootstrap.dataSecretName;
  return {
    template: '',
    network: { devices: [] },
    ...spec,
    os: spec.os ?? 'Linux',
    server: spec.server ?? cluster.spec.server,
    thumbprint: spec.thumbprint ?? cluster.spec.thumbprint,
    bootstrapRef: secretName === undefined ? undefined : { name: secretName },
    // A machine that already names its VM must never get a second one.
    biosUUID: providerID?.replace(providerIdPrefix, ''),
  };
}

export function policiesOf(spec: VSphereVMSpec | VSphereMachine['spec']): object {
  return Object.fromEntries(policyFields.map((field) => [field, spec[field]]));
}

export function newVm(
  vsphereMachine: VSphereMachine,
  machine: Machine,
  spec: VSphereVMSpec,
  instanceUuid: string,
): VSphereVM {
  const all = { ...vsphereMachine.metadata.labels, ...machine.metadata.labels };
  const inherited = Object.entries(all).filter(
    ([name]) => name === labels.controlPlane || name === labels.watchFilter,
  );
  return {
    metadata: {
      namespace: vsphereMachine.metadata.namespace,
      name: vmNameOf(machine.metadata.name, vsphereMachine.spec),
      labels: { ...Object.fromEntries(inherited), [labels.clusterName]: machine.spec.clusterName },
      annotations: { [annotations.instanceUuid]: instanceUuid },
      finalizers: [finalizers.vm],
      ownerReferences: [referenceTo(vsphereMachines, vsphereMachine)],
    },
    spec,
  };
}

/** Splits the differences into a patch for the VSphereVM, and the fields for which it is too late. */
export function correctionsOf(vm: VSphereVM, desired: VSphereVMSpec): { patch?: object; tooLate: string[] } {
  const isCloned = vm.spec.biosUUID !== undefined;
  const isCloning =
    findCondition(vm.status?.conditions, conditionTypes.provisioned)?.reason === 'WaitingForClone';
  const canChange = (field: string): boolean => {
    if (alwaysFollowed.includes(field)) return true;
    // A clone may have been asked of the old server, and would be lost from sight.
    if (field === 'server') return !isCloned && recordedInstanceUuid(vm) === undefined;
    return !isCloned && !isCloning;
  };
  const changes = Object.entries(
    mergePatchBetween(vm.spec, { ...desired, biosUUID: vm.spec.biosUUID }) ?? {},
  );
  const allowed = changes.filter(([field]) => canChange(field));
  const refused = changes.filter(([field]) => !canChange(field) && (isCloned || field === 'server'));
  return {
    patch: allowed.length > 0 ? Object.fromEntries(allowed) : undefined,
    tooLate: refused.map(([field]) => `spec.${field}`),
  };
}
