import { runtimeLayer } from './image/runtime.ts';
import { clusterApiRelease } from './sandbox/cluster-api-release.ts';
import { canHaveGuestPrograms, installGuestPrograms } from './sandbox/guest-programs.ts';
import { operatorDefinition } from './sandbox/operator-release.ts';
import { installTools, TOOLS_FOR } from './sandbox/tools.ts';
import { installVmwareSdk } from './sandbox/vmware-sdk.ts';

/** Fetches all that the tests need, since they run without a network. Returns the folder of the programs. */
export async function installTestTools(): Promise<string> {
  const folder = await installTools(TOOLS_FOR.tests);
  await installVmwareSdk();
  if (canHaveGuestPrograms()) await installGuestPrograms();
  await clusterApiRelease();
  await operatorDefinition();
  await runtimeLayer();
  return folder;
}
