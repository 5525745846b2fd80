import type { KubeReader } from '../../kube/client.ts';
import { type KubeObject, keyOf } from '../../kube/objects.ts';
import {
  type Management,
  managerCredentials,
  withClusterReader,
  withManagement,
} from '../management-cluster.ts';
import type { Manifest } from '../manifest.ts';
import { readManifests } from '../manifest-files.ts';
import { credentialsFromEnvironment } from '../vcenters.ts';
import type { Check, Finding, Outcome } from './check.ts';
import { admissionCheck } from './checks/admission.ts';
import { connectionCheck } from './checks/connection.ts';
import { guestinfoCheck } from './checks/guestinfo.ts';
import { inventoryCheck } from './checks/inventory.ts';
import { nodesCheck } from './checks/nodes.ts';
import { privilegesCheck } from './checks/privileges.ts';
import { returnCheck } from './checks/return.ts';
import { stretchedCheck } from './checks/stretched.ts';
import { takeoverCheck } from './checks/takeover.ts';
import { templateCheck } from './checks/template.ts';
import { zonesCheck } from './checks/zones.ts';
import type { DoctorFlags } from './command.ts';
import type { Scene } from './drafts.ts';
import { examine } from './examination.ts';
import { type Stored, storeManifests } from './manifest-objects.ts';
import { manifestReader } from './manifest-reader.ts';
import { type CheckResult, type Report, reportOf } from './report.ts';
import { impliedVSphereCluster } from './topology.ts';

const checks: readonly Check[] = [
  admissionCheck,
  connectionCheck,
  zonesCheck,
  inventoryCheck,
  templateCheck,
  privilegesCheck,
  guestinfoCheck,
  nodesCheck,
  stretchedCheck,
  takeoverCheck,
  returnCheck,
];

function unfinished(error: Error): Outcome {
  return [
    {
      severity: 'failure',
      reason: 'CheckNotFinished',
      message: `${error.message}. Put that right, and run this again`,
    },
  ];
}

async function runChecks(scene: Scene, flags: DoctorFlags): Promise<CheckResult[]> {
  const examination = await examine(scene, Boolean(flags.returnToGoCapv));
  return Promise.all(
    checks.map(async (check) => ({
      name: check.name,
      outcomes: await Promise.all(
        check.run(examination).map((outcome) => Promise.resolve(outcome).catch(unfinished)),
      ),
    })),
  );
}

function cachedObjects({ caches }: Management): KubeObject[] {
  const { namespaces: _names, secrets: _secrets, managerSecrets: _more, ...whole } = caches;
  return Object.values(whole).flatMap((cache): KubeObject[] => cache.list());
}

function diagnoseCluster(flags: DoctorFlags): Promise<Report> {
  return withClusterReader(flags, async (reader) => {
    const { namespace } = flags;
    const source = { reader, namespace, credentials: await managerCredentials(reader, flags) };
    return withManagement(source, flags, async (management) =>
      reportOf(
        await runChecks(
          { ...management, namespace, isLive: true, objects: cachedObjects(management) },
          flags,
        ),
      ),
    );
  });
}

/** Nothing else is checked: what follows from a malformed object would only mislead. */
function malformed(findings: Finding[]): CheckResult[] {
  return checks.map(({ name }) => ({
    name,
    outcomes: [name === admissionCheck.name ? findings : 'skipped'],
  }));
}

async function diagnoseStored(
  stored: readonly Stored[],
  flags: DoctorFlags,
  cluster?: KubeReader,
): Promise<Report> {
  const written = stored.map(({ object }) => object);
  const identityOf = (object: KubeObject): string => `${object.kind} ${keyOf(object)}`;
  const manifests = new Map(stored.map(({ object, manifest }) => [identityOf(object), manifest]));
  const locate: Parameters<typeof reportOf>[1] = (object, field) =>
    manifests.get(identityOf(object))?.placeOf?.(field) ??
    // Else it is the VSphereCluster that a topology implies.
    manifests.get(identityOf({ ...object, kind: 'Cluster' }))?.placeOf?.('spec.topology.variables');
  const errors = stored.flatMap(({ object, errors: found }) =>
    found.map((error): Finding => ({ severity: 'failure', object, reason: 'Invalid', ...error })),
  );
  if (errors.length > 0) return reportOf(malformed(errors), locate);

  const implied = written.flatMap(
    (object) => (object.kind === 'Cluster' && impliedVSphereCluster(object, written)) || [],
  );
  const objects = [...written, ...implied];
  const credentials = cluster ? await managerCredentials(cluster, flags) : credentialsFromEnvironment;
  return withManagement(
    { reader: manifestReader(objects, cluster), credentials },
    flags,
    async (management) => reportOf(await runChecks({ ...management, isLive: false, objects }, flags), locate),
  );
}

async function diagnoseFiles(paths: readonly string[], flags: DoctorFlags): Promise<Report> {
  const manifests = await readManifests(paths);
  if (!flags.kubeconfig && !flags.context)
    return diagnoseStored(storeManifests(manifests, flags.namespace ?? 'default'), flags);
  return withClusterReader(flags, (reader, namespace) =>
    diagnoseStored(storeManifests(manifests, namespace), flags, reader),
  );
}

/** Objects that a command has made, as they would be in `cluster`. */
export function diagnoseObjects(
  objects: readonly Manifest['object'][],
  flags: DoctorFlags,
  cluster: KubeReader,
): Promise<Report> {
  return diagnoseStored(
    storeManifests(
      objects.map((object) => ({ object })),
      'default',
    ),
    flags,
    cluster,
  );
}

/** Without paths, the live cluster. */
export function diagnose(paths: readonly string[], flags: DoctorFlags): Promise<Report> {
  return paths.length > 0 ? diagnoseFiles(paths, flags) : diagnoseCluster(flags);
}
