// Gives the IPAM CRDs back to OpenShift. No object is deleted or made anew, and a run may be repeated from any point.
import { machines } from '../../../api/external/cluster-api.ts';
import type { KubeObject, Resource } from '../../../api/objects.ts';
import { pause } from '../../common/abort.ts';
import type { KubeClient } from '../../kube/client/client.ts';
import { type Definition, definitionNameOf, definitions } from '../../kube/client/definitions.ts';
import { isConflict } from '../../kube/errors.ts';
import { mergePatchBetween } from '../../kube/merge-patch.ts';
import { migrateKind } from '../../kube/runtime/crd-migration.ts';
import { infrastructures } from '../infrastructure.ts';
import { ipamKinds, ipamVersions, isOverwritten, ownersInOpenShiftVersion } from '../ipam-crds.ts';
import { readOverwrittenCrds } from './read.ts';

type Kind = Resource<KubeObject>;
type Spec = Definition['spec'];

export type RepairClient = Pick<KubeClient, 'get' | 'list' | 'watch' | 'patch' | 'patchStatus'>;

interface RepairOptions {
  onStep: (step: string) => void;
  /**
   * How long the API servers are given to see a changed CRD, since none reports that it has. The default is twice what
   * they allow each other for a new CRD.
   */
  settleMs?: number;
}

const maxConflicts = 5;
const kinds = ipamKinds.map((kind): Kind => ({
  ...kind,
  version: ipamVersions.openShift,
  otherVersions: [],
}));

/** Other controllers write to these objects too. */
async function despiteConflicts(work: () => Promise<unknown>): Promise<void> {
  for (let conflicts = 0; ; conflicts++) {
    try {
      await work();
      return;
    } catch (error) {
      if (!isConflict(error) || conflicts === maxConflicts) throw error;
    }
  }
}

/** Leaves alone a CRD that the cluster version operator has put back meanwhile. */
function editCrd(client: RepairClient, kind: Kind, edit: (spec: Spec) => Partial<Spec>): Promise<void> {
  return despiteConflicts(async () => {
    const crd = await client.get(definitions, { name: definitionNameOf(kind) });
    if (!crd || !isOverwritten(crd)) return;
    const { resourceVersion, generation = 0 } = crd.metadata;
    const spec = mergePatchBetween(crd.spec, { ...crd.spec, ...edit(crd.spec) });
    if (!spec) return;
    const annotations = {
      // cert-manager would put its own certificate back.
      'cert-manager.io/inject-ca-from': null,
      // This tells core's manager that it has seen the spec. Else it would migrate before all API servers have the
      // spec.
      'crd-migration.cluster.x-k8s.io/observed-generation': String(generation + 1),
    };
    await client.patch(definitions, crd.metadata, { metadata: { resourceVersion, annotations }, spec });
  });
}

/** Core's other CRDs have its webhook's present certificate, also if its components were replaced before the repair. */
async function reachConversionWebhook(client: RepairClient, broken: readonly Kind[]): Promise<void> {
  const { conversion } = (await client.get(definitions, { name: definitionNameOf(machines) }))?.spec ?? {};
  if (conversion?.webhook) for (const kind of broken) await editCrd(client, kind, () => ({ conversion }));
}

/** A list can come from the API server's cache, so only reading each object shows that it can be converted now. */
async function readConverted(client: RepairClient, kind: Kind): Promise<KubeObject[]> {
  const objects: KubeObject[] = [];
  try {
    for (const { metadata } of (await client.list(kind)).items) {
      const object = await client.get(kind, metadata);
      if (object) objects.push(object);
    }
  } catch (error) {
    throw new Error(
      `${(error as Error).message}. Core Cluster API's manager converts these objects: see that it is running, and run this again`,
      { cause: error },
    );
  }
  return objects;
}

/** Once v1beta2 has gone, the garbage collector could not find an owner by it, and might take that owner for deleted. */
async function renameOwners(client: RepairClient, kind: Kind): Promise<void> {
  for (const object of await readConverted(client, kind)) {
    const ownerReferences = ownersInOpenShiftVersion(object);
    const { resourceVersion } = object.metadata;
    if (ownerReferences)
      await client.patch(kind, object.metadata, { metadata: { resourceVersion, ownerReferences } });
  }
}

/** Rewriting also drops managed fields of versions that are not served, which would fail every server-side apply. */
function storeAnew(client: RepairClient, resource: Kind): Promise<void> {
  const options = { client, log: { info() {} }, signal: new AbortController().signal };
  return despiteConflicts(() => migrateKind({ resource, throughStatus: false }, options));
}

/** Returns the names of the CRDs that needed a repair. */
export async function repairIpam(
  client: RepairClient,
  { onStep, settleMs = 10_000 }: RepairOptions,
): Promise<string[]> {
  if (!(await client.get(infrastructures, { name: 'cluster' })))
    throw new Error(
      'this cluster has no Infrastructure "cluster": point --kubeconfig or --context at an OpenShift cluster',
    );
  const names = (await readOverwrittenCrds(client)).map(({ metadata }) => metadata.name);
  const broken = kinds.filter((kind) => names.includes(definitionNameOf(kind)));

  if (broken.length > 0) {
    onStep('Reading every claim and address as v1beta1');
    await reachConversionWebhook(client, broken);
    for (const kind of kinds) await despiteConflicts(() => renameOwners(client, kind));

    onStep('Storing them as v1beta1');
    for (const kind of broken)
      await editCrd(client, kind, ({ versions }) => ({
        versions: versions.map((each) => ({ ...each, storage: each.name === kind.version })),
      }));
    await pause(settleMs);
    for (const kind of broken) await storeAnew(client, kind);

    onStep('Removing v1beta2 and its webhook from the CRDs');
    for (const kind of broken)
      await editCrd(client, kind, ({ versions }) => ({
        versions: versions.filter(({ name }) => name !== ipamVersions.upstream),
        conversion: { strategy: 'None' },
      }));
  }
  // This runs even if nothing was overwritten, because an earlier run may have ended just before it.
  for (const kind of kinds) {
    const crd = await client.get(definitions, { name: definitionNameOf(kind) });
    if (crd?.spec.versions.at(-1)?.name === kind.version) await storeAnew(client, kind);
  }
  return names;
}
