// Matches each of a unit's Machines to its VM.
import { annotations, noInstanceUuid } from '../../../api/names.ts';
import { vsphereVMs } from '../../../api/v1beta2/vsphere-vm.ts';
import { isForUsers } from '../../../controllers/conditions.ts';
import { type Secret, secrets } from '../../kube/core.ts';
import { mapiMachines, mapiNamespace, type MapiMachineSpec } from '../../openshift/machine-api.ts';
import type { Direction } from '../../openshift/migration/course.ts';
import type { Finding } from '../../openshift/migration/finding.ts';
import type { MapiSide, Member } from '../../openshift/migration/journal.ts';
import { nameOf } from '../../openshift/migration/step.ts';
import { type Match, matchVm } from '../../openshift/migration/vm-match.ts';
import { defaultSecrets, readProviderSpec } from '../../openshift/provider-spec.ts';
import { sight } from './vm-finder.ts';
import type { Scene } from './scene.ts';

export async function secretsOf({ client }: Scene, { set, members }: MapiSide): Promise<Secret[]> {
  const specs: MapiMachineSpec[] = [
    ...(set ? [set.spec.template.spec] : []),
    ...members.map(({ machine }) => machine.spec),
  ];
  const names = specs.flatMap(({ providerSpec }) => {
    const { credentialsSecret, userDataSecret } = readProviderSpec(providerSpec.value).value ?? {};
    return [
      credentialsSecret?.name ?? defaultSecrets.credentials,
      userDataSecret?.name ?? defaultSecrets.userData,
    ];
  });
  const found = await Promise.all(
    Array.from(new Set(names), (name) => client.get(secrets, { namespace: mapiNamespace, name })),
  );
  return found.filter((secret) => secret !== undefined);
}

export async function matchAll(
  scene: Scene,
  { members }: MapiSide,
  known: Secret[],
  direction: Direction,
): Promise<(Member & Match)[]> {
  const matchOne = async ({ machine }: Member): Promise<Match> => {
    const { name, uid } = machine.metadata;
    const refuse = ({ reason, message }: Omit<Finding, 'object'>): Match => ({
      blockers: [{ object: nameOf(mapiMachines, machine), reason, message }],
      notes: [],
    });
    const { value: spec, errors } = readProviderSpec(machine.spec.providerSpec.value);
    if (!spec)
      return refuse({
        reason: 'NotConvertible',
        message: errors.map(({ field, message }) => `${field}: ${message}`).join('; '),
      });
    const recorded = scene.snapshot.get(vsphereVMs, name)?.metadata.annotations?.[annotations.instanceUuid];
    const instanceUuid = recorded && recorded !== noInstanceUuid ? recorded : uid;
    try {
      return matchVm(
        machine,
        spec,
        await sight({ ...scene, secrets: known }, { name, spec, instanceUuid }),
        direction,
      );
    } catch (error) {
      if (isForUsers(error)) return refuse(error);
      throw error;
    }
  };
  return Promise.all(members.map(async (member) => ({ ...member, ...(await matchOne(member)) })));
}
