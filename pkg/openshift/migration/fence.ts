// An admission policy that freezes a set while it changes hands. Machine API has no pause for a set, and
// OpenShift's autoscaler operator puts back whatever annotation is taken off one.
import { machineSets } from '../../../api/cluster-api.ts';
import type { ApiObject, Resource } from '../../../api/resource.ts';
import { type MapiMachine, mapiMachines, mapiMachineSets, mapiNamespace } from '../machine-api.ts';
import type { Journal } from './journal.ts';
import { setIn, type Snapshot } from './snapshot.ts';
import { createIfAbsent, type Step, wait } from './step.ts';
import { recordNameOf, type Unit } from './unit.ts';

type WithSpec = ApiObject & { spec: object };

const admission = { group: 'admissionregistration.k8s.io', version: 'v1', namespaced: false };
const policies: Resource<WithSpec> = {
  ...admission,
  kind: 'ValidatingAdmissionPolicy',
  plural: 'validatingadmissionpolicies',
};
const bindings: Resource<WithSpec> = {
  ...admission,
  kind: 'ValidatingAdmissionPolicyBinding',
  plural: 'validatingadmissionpolicybindings',
};

export const fenceKinds = [policies, bindings];

export function refusalOf({ name }: Unit): string {
  return `capv-ts migrate is moving MachineSet ${name}: see capv-ts migrate status`;
}

export function fenceOf(unit: Unit): [Resource<WithSpec>, WithSpec][] {
  if (unit.kind !== 'MachineSet') return [];
  const name = recordNameOf(unit);
  const rules = [
    // Only the Machines that the set makes have a generateName.
    `request.operation != 'CREATE' || object.metadata.?generateName.orValue('') != ${JSON.stringify(`${unit.name}-`)}`,
    `request.operation != 'UPDATE' || request.name != ${JSON.stringify(unit.name)} || object.?spec.?replicas.orValue(0) == oldObject.?spec.?replicas.orValue(0)`,
  ];
  const policy = {
    failurePolicy: 'Fail',
    matchConstraints: {
      namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': mapiNamespace } },
      resourceRules: [
        {
          apiGroups: [mapiMachines.group],
          apiVersions: ['*'],
          operations: ['CREATE'],
          resources: ['machines'],
        },
        {
          apiGroups: [mapiMachineSets.group, machineSets.group],
          apiVersions: ['*'],
          operations: ['UPDATE'],
          resources: ['machinesets', 'machinesets/scale'],
        },
      ],
    },
    validations: rules.map((expression) => ({ expression, message: refusalOf(unit) })),
  };
  return [
    [policies, { metadata: { name }, spec: policy }],
    [bindings, { metadata: { name }, spec: { policyName: name, validationActions: ['Deny'] } }],
  ];
}

/** A Machine as the set would make it, to try the fence with in a dry run. */
export function probeOf(
  snapshot: Snapshot,
  { unit, originals, returning }: Journal,
): MapiMachine | undefined {
  const set = returning?.set ?? originals?.set ?? setIn(snapshot, mapiMachineSets, unit);
  if (!set) return undefined;
  const { metadata, spec } = set.spec.template;
  const identity = { namespace: mapiNamespace, name: '', generateName: `${unit.name}-` };
  return { metadata: { ...identity, labels: metadata?.labels }, spec };
}

export const raiseFence: Step = {
  title: 'Fence the set: no scaling by anyone, and no new Machine from Machine API',
  isForSets: true,
  pending({ unit, snapshot, isFenced }) {
    const missing = fenceOf(unit).flatMap(([resource, object]) => createIfAbsent(snapshot, resource, object));
    return missing.length === 0 && isFenced === false
      ? [wait('the API server to enforce the fence')]
      : missing;
  },
};

export const liftFence: Step = {
  title: 'Lift the fence, which lets scaling go on',
  isForSets: true,
  pending({ unit, snapshot, isFenced }) {
    const standing = fenceKinds.toReversed().flatMap((resource) => {
      const object = snapshot.get(resource, recordNameOf(unit));
      return object ? [{ verb: 'delete' as const, resource, object }] : [];
    });
    return standing.length === 0 && isFenced ? [wait('the API server to drop the fence')] : standing;
  },
};
