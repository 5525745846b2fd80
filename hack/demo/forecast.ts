import type { ToolName } from '../sandbox/tools.ts';

/** Measured on two cores with an empty Go cache. Programs that share most of their code with these add little. */
const BUILD_MINUTES: Partial<Record<ToolName, number>> = {
  etcd: 1,
  simulator: 0.5,
  clusterctl: 3,
  'cluster-api-manager': 1,
  'machine-api-vsphere': 4,
  'cloud-provider': 4,
};
const OTHER_BUILD_MINUTES = 0.25;

export function forecast(unbuilt: readonly ToolName[], hasRealNodes: boolean): string {
  const running = hasRealNodes ? 4 : 2;
  const building = unbuilt.reduce((sum, name) => sum + (BUILD_MINUTES[name] ?? OTHER_BUILD_MINUTES), 0);
  const total = `This takes about ${Math.ceil(running + building)} minutes on two cores`;
  return building > 0 ? `${total}, and ${running} once its programs are built.` : `${total}.`;
}
