import type { ImportedTarget, ImportReport } from '../../pkg/images/import.ts';
import { type Paint, printable } from '../common/output.ts';
import { table } from '../common/table.ts';

function rowOf({ zone, server, result, id, datastore, message }: ImportedTarget, paint: Paint): string[] {
  const detail = message ?? `${id} on datastore ${datastore}${zone === undefined ? '' : ` of ${server}`}`;
  return [
    printable(zone ?? server ?? 'vCenter'),
    paint(result === 'Failed' ? 'red' : 'green', result),
    printable(detail),
  ];
}

/** A zone's own template wins over a machine's, so it has to be changed there. */
function zoneSteps({ name, targets }: ImportReport): string[] {
  return targets.flatMap(({ zone, zoneImage }) => {
    if (!zoneImage || (zoneImage.template === name && zoneImage.contentLibrary === undefined)) return [];
    const library = zoneImage.contentLibrary === undefined ? '' : ', and remove spec.contentLibrary';
    return `- Zone ${zone} chooses the image for its machines: set its spec.template to ${JSON.stringify(name)}${library}. That replaces no machine.`;
  });
}

function rolloutLines(report: ImportReport): string[] {
  const { kubernetesVersion, targets } = report;
  const name = JSON.stringify(report.name);
  const version = kubernetesVersion ?? "the image's version of Kubernetes";
  const linked = targets.filter(({ hasSnapshot }) => hasSnapshot).length;
  return [
    'To roll it out:',
    ...zoneSteps(report),
    `- Copy each VSphereMachineTemplate to a new name, with spec.template.spec.template: ${name} and no contentLibrary.`,
    `  Point the control plane and then each MachineDeployment at its copy, and set their version to ${version}.`,
    `- With the provider's ClusterClass, set ${kubernetesVersion ?? 'VERSION'}: ${name} in the Cluster's variable vmTemplates instead,`,
    `  and spec.topology.version to ${version}.`,
    ...(linked > 0
      ? [
          "Machines will be linked clones, which keep the image's disk size. Set cloneMode: fullClone where diskGiB matters.",
        ]
      : []),
    ...(linked < targets.length ? ['A template without a snapshot gives only full clones.'] : []),
  ];
}

/** A rollout would stall in a zone that lacks the image, so its steps are shown only when none does. */
export function importLines(report: ImportReport, paint: Paint): string[] {
  const isEverywhere = report.targets.every(({ result }) => result !== 'Failed');
  return [
    ...table(report.targets.map((target) => rowOf(target, paint))),
    ...(isEverywhere ? ['', ...rolloutLines(report).map(printable)] : []),
  ];
}
