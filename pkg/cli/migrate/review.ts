// Examines a unit before it changes hands: its objects, its VMs, and whether the API server would take what comes next.
import { annotations, noInstanceUuid } from '../../../api/names.ts';
import { clusters, machines } from '../../../api/cluster-api.ts';
import type { ApiObject } from '../../../api/resource.ts';
import { vsphereVMs } from '../../../api/v1beta2/vsphere-vm.ts';
import { isForUsers } from '../../../controllers/conditions.ts';
import type { KubeClient } from '../../kube/client.ts';
import { type Secret, secrets } from '../../kube/core.ts';
import { KubeError } from '../../kube/errors.ts';
import type { Conversion } from '../../openshift/conversion.ts';
import { infrastructures, type Platform, readInfrastructure } from '../../openshift/infrastructure.ts';
import {
  mapiHealthChecks,
  mapiMachines,
  mapiMachineSets,
  mapiNamespace,
  type MapiMachineSpec,
} from '../../openshift/machine-api.ts';
import { anew } from '../../openshift/migration/back.ts';
import {
  copiesOf,
  ownObjectsOf,
  type Placed,
  sharedKinds,
  sharedOf,
  unselectedBlockers,
} from '../../openshift/migration/copies.ts';
import type { Direction } from '../../openshift/migration/course.ts';
import { fenceOf } from '../../openshift/migration/fence.ts';
import type { Finding } from '../../openshift/migration/finding.ts';
import type { Contents, Journal, MapiSide, Member } from '../../openshift/migration/journal.ts';
import {
  type Nodes,
  overlapBlockers,
  savedForm,
  surveyOriginals,
} from '../../openshift/migration/originals.ts';
import { checksOn } from '../../openshift/migration/pauses.ts';
import { surveyReturn, toConvertBack } from '../../openshift/migration/returning.ts';
import { capiHealthChecks, steeredKinds } from '../../openshift/migration/snapshot.ts';
import { nameOf } from '../../openshift/migration/step.ts';
import type { Unit } from '../../openshift/migration/unit.ts';
import { type Match, matchVm } from '../../openshift/migration/vm-match.ts';
import { defaultSecrets, readProviderSpec } from '../../openshift/provider-spec.ts';
import { toCapi } from '../../openshift/to-capi.ts';
import { toMapi } from '../../openshift/to-mapi.ts';
import type { VCenters } from '../vcenters.ts';
import { absentOf, clusterBlockers } from './foundation.ts';
import { type Overview, readNodes, readOverview } from './read.ts';
import { sight, type TrustFlags } from './vm-finder.ts';

export interface Means {
  client: KubeClient;
  vcenters: VCenters;
  flags: TrustFlags;
}

export interface Scene extends Means, Overview {
  infrastructure: ApiObject;
  platform: Platform;
  nodes: Nodes;
}

export interface Review {
  /** For the journal. Whole only if there is no blocker. */
  contents: Contents;
  /** Holds Secrets, and so never reaches the journal or the output. */
  shared: Placed[];
  matches: (Member & Match)[];
  blockers: Finding[];
  notes: Finding[];
}

export async function readScene(means: Means): Promise<Scene> {
  const overview = await readOverview(means.client, [...steeredKinds, ...sharedKinds]);
  const infrastructure = await means.client.get(infrastructures, { name: 'cluster' });
  if (!infrastructure) throw new Error('this cluster has no Infrastructure "cluster": is it OpenShift?');
  const { value: platform, errors } = readInfrastructure(infrastructure);
  if (!platform)
    throw new Error(
      errors.map(({ field, message }) => `Infrastructure cluster: ${field} ${message}`).join('\n'),
    );
  return { ...means, ...overview, infrastructure, platform, nodes: await readNodes(means.client) };
}

async function secretsOf({ client }: Scene, { set, members }: MapiSide): Promise<Secret[]> {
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

async function matchAll(
  scene: Scene,
  { members }: MapiSide,
  known: Secret[],
  direction: Direction,
): Promise<Review['matches']> {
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

function findingsOf(findings: Conversion['errors'], reason: string): Finding[] {
  return findings.map(({ object, field, message }) => ({
    object: `${object.kind}/${object.metadata.name}`,
    reason,
    message: `${field}: ${message}`,
  }));
}

/** Also tells of a name that is taken. */
async function rehearse({ client, missing }: Scene, objects: readonly Placed[]): Promise<Finding[]> {
  const refusals: Finding[] = [];
  for (const [resource, object] of objects.filter(([kind]) => !missing.includes(kind))) {
    try {
      await client.create(resource, object, { dryRun: true });
    } catch (error) {
      if (!(error instanceof KubeError)) throw error;
      const isTaken = error.reason === 'AlreadyExists';
      const why = isTaken
        ? {
            reason: 'NameInUse',
            message:
              'it exists, and this migration did not make it: see who did before you remove it, as deleting a Machine or a VSphereVM destroys its VM',
          }
        : { reason: 'NotAccepted', message: `the API server would not create it: ${error.message}` };
      refusals.push({ object: nameOf(resource, object), ...why });
    }
  }
  return refusals;
}

async function reviewMigration(scene: Scene, unit: Unit, isHeld: boolean): Promise<Review> {
  const { client, snapshot, nodes, infrastructure, flags } = scene;
  const { side, blockers } = surveyOriginals(snapshot, unit, nodes, isHeld);
  if (blockers.some(({ reason }) => reason === 'Master'))
    return { contents: {}, shared: [], matches: [], blockers, notes: [] };
  const known = await secretsOf(scene, side);
  const matches = await matchAll(scene, side, known, 'apply');
  const own = side.members.map(({ machine }) => machine);
  const labelled = [
    ...(side.set ? [side.set.spec.template.metadata ?? {}] : []),
    ...own.map(({ metadata }) => metadata),
  ];
  const checks = checksOn(snapshot, mapiHealthChecks, labelled).map((check) => savedForm(unit, check));
  const conversion = toCapi([infrastructure, ...known, ...(side.set ? [side.set] : []), ...own, ...checks], {
    thumbprint: flags.thumbprint,
  });
  const copies = copiesOf(
    conversion.objects,
    new Map(matches.map(({ machine, vm }) => [machine.metadata.name, vm?.instanceUuid])),
    checks,
  );
  const shared = sharedOf(conversion.objects);
  const reusable = [
    ...shared,
    ...fenceOf(unit),
    ...copies.healthChecks.map((check) => [capiHealthChecks, check] as const),
  ];
  return {
    contents: { originals: side, copies },
    shared,
    matches,
    blockers: [
      ...blockers,
      ...matches.flatMap((match) => match.blockers),
      ...findingsOf(conversion.errors, 'NotConvertible'),
      ...clusterBlockers(snapshot, shared),
      ...unselectedBlockers(machines, copies.set, copies.members),
      ...(await rehearse(scene, [...(await absentOf(client, reusable)), ...ownObjectsOf(copies)])),
    ],
    notes: findingsOf(conversion.notes, 'Conversion'),
  };
}

async function reviewRollback(scene: Scene, journal: Journal): Promise<Review> {
  const { client, snapshot, nodes, infrastructure } = scene;
  const { unit, phase, originals = { members: [] } } = journal;
  // Cluster API has not run yet, so nothing has changed, and some of the originals may still be there.
  const isEarly = phase === 'Leaving';
  const context = [
    infrastructure,
    ...sharedKinds.filter((resource) => resource !== clusters).flatMap((resource) => snapshot.list(resource)),
  ];
  const conversion = isEarly
    ? { objects: [], errors: [], notes: [] }
    : toMapi([...context, ...toConvertBack(snapshot, journal)], {});
  const { side, blockers } = isEarly
    ? { side: originals, blockers: overlapBlockers(snapshot, unit, originals) }
    : surveyReturn(snapshot, journal, nodes, conversion.objects);
  const matches = await matchAll(scene, side, await secretsOf(scene, side), 'rollback');
  const coming: Placed[] = side.members.map(({ machine }) => [mapiMachines, anew(machine)]);
  if (side.set) coming.push([mapiMachineSets, anew(side.set)]);
  return {
    contents: { returning: side },
    shared: [],
    matches,
    blockers: [
      ...blockers,
      ...matches.flatMap((match) => match.blockers),
      ...findingsOf(conversion.errors, 'NotConvertible'),
      ...(await rehearse(scene, isEarly ? await absentOf(client, coming) : coming)),
    ],
    notes: [...matches.flatMap((match) => match.notes), ...findingsOf(conversion.notes, 'Conversion')],
  };
}

export function review(
  scene: Scene,
  direction: Direction,
  unit: Unit,
  journal: Journal | undefined,
): Promise<Review> {
  return direction === 'rollback' && journal
    ? reviewRollback(scene, journal)
    : reviewMigration(scene, unit, journal !== undefined);
}
