import type { ToolName } from '../sandbox/tools.ts';

/** Roughly, on two cores with an empty Go cache. The other programs share most of their code with these. */
const BUILD_MINUTES: Partial<Record<ToolName, number>> = {
  etcd: 1,
  simulator: 0.5,
  clusterctl: 1.5,
  'cluster-api-manager': 0.5,
  'machine-api-vsphere': 4,
  'cloud-provider': 3,
};
const OTHER_BUILD_MINUTES = 0.25;

export function forecast(unbuilt: readonly ToolName[], hasRealNodes: boolean): string {
  const running = hasRealNodes ? 4 : 2;
  const building = unbuilt.reduce((sum, name) => sum + (BUILD_MINUTES[name] ?? OTHER_BUILD_MINUTES), 0);
  const total = `This takes about ${Math.ceil(running + building)} minutes on two cores`;
  return building > 0 ? `${total}, and ${running} once its programs are built.` : `${total}.`;
}
