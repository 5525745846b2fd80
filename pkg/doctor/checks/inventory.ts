import { once } from 'es-toolkit/function';
import { valueAt } from '../../../api/field-path.ts';
import { keyOf, type KubeObject } from '../../../api/objects.ts';
import { mayBeMissing } from '../../../api/v1beta2/rhcos.ts';
import { Problem } from '../../common/errors.ts';
import type { Storage } from '../../resolve/names/destination.ts';
import { policyFitOf } from '../../resolve/names/policy-fit.ts';
import type { StorageSpec } from '../../vm/datastore-choice.ts';
import { placedDisksOf } from '../../vm/placed-disks.ts';
import type { Name } from '../../vsphere/inventory/finder.ts';
import { readDefinitions, requireDefined } from '../../vsphere/operations/custom-attributes.ts';
import { findLibraryItem } from '../../vsphere/services/library.ts';
import { getTag } from '../../vsphere/services/tags-api.ts';
import type { Examination, ResolvedSpec } from '../examination/examination.ts';
import { classOf, usesIn } from '../examination/uses.ts';
import { type Check, failuresOf, type Finding, findingOf, inTermsOf, type Severity } from './check.ts';

/** `path` is that of the spec or of a data disk, and `storage` is what `wanted` has resolved to. */
async function requireStorage(
  { vcenter }: ResolvedSpec,
  path: string,
  wanted: StorageSpec,
  storage: Storage | undefined,
): Promise<void> {
  const { policyId, objections } = await policyFitOf(vcenter.connection.policies, path, wanted, storage);
  if (!storage) return;
  const { datastores } = storage;
  const isUsable = ({ ref, accessible, inMaintenance }: (typeof datastores)[number]): boolean =>
    accessible && !inMaintenance && (!objections || objections.get(ref.value)?.length === 0);
  if (datastores.some(isUsable)) return;
  const field = `${path}.${wanted.datastore === undefined && policyId ? 'storagePolicyName' : 'datastore'}`;
  throw new Problem(
    'NoUsableDatastore',
    `every datastore that ${field} allows is inaccessible, in maintenance or unfit for the storage policy: restore one, or name another`,
    { field },
  );
}

async function requireTagId({ vcenter }: ResolvedSpec, id: string, field: string): Promise<void> {
  if (!(await getTag(vcenter.connection.rest, id)))
    throw new Problem(
      'TagNotFound',
      `no tag has the id ${JSON.stringify(id)}: correct ${field}, or name the tag in spec.tags`,
      { field },
    );
}

/** Returns a look-up for each name that the watched inventory cannot resolve. */
function lookUpsOf(resolved: ResolvedSpec): (() => unknown)[] {
  const { spec, vcenter } = resolved;
  const { policies, rest, tags } = vcenter.connection;
  const { destination } = resolved.resolution;
  const definitions = once(() => readDefinitions(vcenter.connection));
  const named = (field: 'template' | 'contentLibrary' | 'cryptoProfile'): Name => ({
    field: `spec.${field}`,
    value: spec[field],
  });
  return [
    () => requireStorage(resolved, 'spec', spec, destination?.storage),
    ...placedDisksOf(spec).map(
      ({ path, disk }, index) =>
        () =>
          requireStorage(resolved, path, disk, destination?.disks[index]),
    ),
    ...Object.keys(spec.customAttributes ?? {}).map(
      (name) => async () => requireDefined(await definitions(), [name]),
    ),
    () => spec.cryptoProfile && policies.idOf(named('cryptoProfile')),
    () => spec.contentLibrary && findLibraryItem(rest, named('contentLibrary'), named('template')),
    ...(spec.tags ?? []).map(
      (tag, index) => () =>
        mayBeMissing(tag, spec) || vcenter.read((view) => tags.require(view, tag, `spec.tags[${index}]`)),
    ),
    ...(spec.tagIDs ?? []).map((id, index) => () => requireTagId(resolved, id, `spec.tagIDs[${index}]`)),
  ];
}

async function namesOf(resolved: ResolvedSpec, object: KubeObject): Promise<Finding[]> {
  const { failures, toCreate } = resolved.resolution;
  const others = await Promise.all(lookUpsOf(resolved).map((lookUp) => failuresOf(object, lookUp)));
  return [
    ...failures.map((why) => findingOf('failure', object, why)),
    ...others.flat(),
    ...toCreate.map((kind) => {
      const field = kind === 'Folder' ? 'spec.folder' : 'spec.resourcePool';
      const message = `${field} does not exist, and the manager will create it`;
      return findingOf('note', object, { reason: `${kind}ToCreate`, message, field });
    }),
  ];
}

/** Files may refer to an object that the cluster already has, but that object has then not been examined. */
function danglingReferences({ objects, isLive }: Examination): Finding[][] {
  const known = new Set(objects.filter(({ kind }) => kind === 'VSphereMachineTemplate').map(keyOf));
  const missing = (object: KubeObject, what: string): Finding[] => {
    const [severity, reason, message]: [Severity, string, string] = isLive
      ? ['failure', 'ReferenceNotFound', `there is no ${what}: create it, or refer to another`]
      : ['warning', 'NotExamined', `${what} is not in the files: add it to have its machines checked`];
    return [{ severity, object, reason, message }];
  };
  const classless = objects.filter(
    (object) =>
      !isLive && object.kind === 'Cluster' && valueAt(object, 'spec.topology') && !classOf(object, objects),
  );
  return [
    ...usesIn(objects).flatMap(({ referrer, template }) =>
      referrer && template && !known.has(template)
        ? [missing(referrer, `VSphereMachineTemplate ${template}`)]
        : [],
    ),
    ...classless.map((cluster) => missing(cluster, 'its ClusterClass')),
  ];
}

export const inventoryCheck: Check = {
  name: 'inventory',
  run: (examination) => [
    ...danglingReferences(examination),
    ...examination.plannedVms.map(async (plannedVm) => {
      const { object, obstacle, resolved } = plannedVm;
      if (obstacle) return inTermsOf(plannedVm, [findingOf('failure', object, obstacle)]);
      return resolved ? inTermsOf(plannedVm, await namesOf(resolved, object)) : 'skipped';
    }),
  ],
};
