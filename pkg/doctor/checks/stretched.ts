import type { VSphereCluster } from '../../../api/v1beta2/vsphere-cluster.ts';
import { checkStretched } from '../../placement/stretched/checks.ts';
import { type Facts, findingText } from '../../placement/stretched/facts.ts';
import type { VCenter } from '../../resolve/command/vcenters.ts';
import { ownerKey } from '../../resolve/relations.ts';
import {
  hasVsan,
  observeStretched,
  type StretchedNode,
  stretchedNodesOf,
} from '../../resolve/stretched/facts.ts';
import { readWorkloadStorage } from '../../resolve/stretched/workload-storage.ts';
import type { Connection } from '../../vsphere/connection/connection.ts';
import type { Examination, PlannedVm } from '../examination/examination.ts';
import { type Check, type CheckOutcome, type Finding, unfinished } from './check.ts';

function plannedBy({ object, resolved }: PlannedVm): StretchedNode[] {
  const [cluster] = resolved?.resolution.refs.computeCluster ?? [];
  if (!resolved || !cluster) return [];
  const { storagePolicyName, vmGroup, dataDisks } = resolved.spec;
  const diskPolicies = dataDisks?.flatMap((disk) => disk.storagePolicyName ?? []);
  const name = `${object.kind} ${object.metadata.name}`;
  return [{ name, controlPlane: false, cluster, storagePolicyName, diskPolicies, vmGroup }];
}

async function factsOf(
  { vms, plannedVms }: Examination,
  cluster: VSphereCluster | undefined,
): Promise<Facts[]> {
  const existing = vms.filter(({ vsphereCluster }) => vsphereCluster === cluster);
  const planned = plannedVms.filter(({ vsphereCluster, caveat }) => vsphereCluster === cluster && !caveat);
  const vcenters = new Map<Connection, VCenter>();
  for (const vcenter of [
    ...existing.map((vm) => vm.vcenter),
    ...planned.map(({ resolved }) => resolved?.vcenter),
  ])
    if (vcenter) vcenters.set(vcenter.connection, vcenter);
  const seen = Array.from(vcenters, ([connection, vcenter]) => {
    const objects = existing.flatMap((vm) => (vm.vcenter?.connection === connection ? vm.object : []));
    const toCome = planned
      .filter(({ resolved }) => resolved?.vcenter.connection === connection)
      .flatMap(plannedBy);
    return vcenter.read((view) =>
      observeStretched(connection, view, [...stretchedNodesOf(view, objects), ...toCome]),
    );
  });
  return (await Promise.all(seen)).flat();
}

async function ofCluster(
  examination: Examination,
  object: VSphereCluster | undefined,
): Promise<CheckOutcome[]> {
  const clusters = await factsOf(examination, object);
  if (clusters.length === 0) return [];
  const { isLive, relations, reader } = examination;
  const owner = isLive && object ? relations.cluster(ownerKey(object, 'Cluster')) : undefined;
  const storage = owner?.status?.initialization?.controlPlaneInitialized
    ? await readWorkloadStorage(reader, owner.metadata)
    : undefined;
  const findings = checkStretched(clusters.map((facts) => ({ ...facts, storage }))).map(
    (finding): Finding => ({
      severity: finding.severity === 'unknown' ? 'warning' : finding.severity,
      object,
      reason: finding.reason,
      message: findingText(finding),
    }),
  );
  return [findings];
}

/** A vCenter without vSAN is left out, which saves its calls. */
function mayBeStretched(vcenter: VCenter | undefined): boolean {
  if (!vcenter) return false;
  const view = vcenter.connection.read({ id: 'stretched-cluster', wake() {} });
  return !view || hasVsan(view);
}

export const stretchedCheck: Check = {
  name: 'stretched-cluster',
  async run(examination) {
    const { vms, plannedVms } = examination;
    const reached = [
      ...vms.filter(({ vcenter }) => mayBeStretched(vcenter)),
      ...plannedVms.filter(({ resolved }) => mayBeStretched(resolved?.vcenter)),
    ];
    const outcomes = Array.from(new Set(reached.map(({ vsphereCluster }) => vsphereCluster)), (cluster) =>
      ofCluster(examination, cluster).catch((error: Error) => [unfinished(error)]),
    );
    return (await Promise.all(outcomes)).flat();
  },
};
