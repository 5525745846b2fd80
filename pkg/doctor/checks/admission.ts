import { admissions } from '../../../api/admission/admissions.ts';
import { infrastructureGroup } from '../../../api/names.ts';
import type { KubeObject } from '../../../api/objects.ts';
import type { Examination, PlannedVm } from '../examination/examination.ts';
import { textAt } from '../examination/values.ts';
import { type Check, type Finding, inTermsOf, notExamined } from './check.ts';
import { templateFindings } from './cluster-templates.ts';

/** Admission tolerates an unchanged stored value, so it is a failure only where VMs are still made from it. */
function isTolerated({ isLive, plannedVms }: Examination, object: KubeObject): boolean {
  if (!isLive) return false;
  if (object.kind !== 'VSphereMachineTemplate')
    return textAt(object, 'spec.providerID', 'spec.biosUUID') !== undefined;
  return !plannedVms.some((plannedVm) => plannedVm.object === object && !plannedVm.caveat);
}

function ofObject(examination: Examination, object: KubeObject): Finding[][] {
  const admission = admissions.find(({ resource }) => resource.kind === object.kind);
  const verdict = admission?.validate?.(object, undefined, {});
  if (!verdict) return [];
  const severity = verdict.errors.length > 0 && isTolerated(examination, object) ? 'warning' : 'failure';
  const errors = verdict.errors.map((error): Finding => ({ severity, object, reason: 'Invalid', ...error }));
  const warnings = verdict.warnings.map((warning): Finding => {
    const [, field, message = warning] = /^(\S+): (.*)/s.exec(warning) ?? [];
    return { severity: 'warning', object, reason: 'Questionable', field, message };
  });
  return [[...errors, ...warnings]];
}

function ofOverrides(plannedVm: PlannedVm): Finding[] {
  const message = 'the zone replaces this with a value of its own: remove it';
  return inTermsOf(
    plannedVm,
    (plannedVm.overridden ?? []).map((field) => ({
      severity: 'warning',
      reason: 'OverriddenByZone',
      field: `spec.${field}`,
      message,
    })),
  );
}

/** Without this, a mistyped namespace or the wrong file would give a clean report. */
function ofEmptyInput({ objects, caches, namespace, isLive }: Examination): Finding[][] {
  if (namespace !== undefined && !caches.namespaces.get(namespace)) {
    const message = `there is no namespace ${JSON.stringify(namespace)}: correct --namespace`;
    return [[{ severity: 'failure', reason: 'NamespaceNotFound', message }]];
  }
  const isOurs = ({ apiVersion, metadata }: KubeObject): boolean =>
    apiVersion?.startsWith(`${infrastructureGroup}/`) === true &&
    (namespace === undefined || metadata.namespace === namespace);
  if (objects.some(isOurs)) return [];
  const fix = isLive ? 'check --context and --namespace' : "add the cluster's manifest";
  return [[notExamined('warning', undefined, `no object of this provider was found: ${fix}`)]];
}

export const admissionCheck: Check = {
  name: 'admission',
  run: (examination) => [
    ...ofEmptyInput(examination),
    ...examination.objects.flatMap((object) => ofObject(examination, object)),
    ...examination.objects
      .map((object) => templateFindings(object, examination.objects))
      .filter((findings) => findings.length > 0),
    ...examination.plannedVms.filter(({ overridden }) => overridden).map(ofOverrides),
  ],
};
