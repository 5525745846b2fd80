// Installs the programs that the tests need, and prints the folder that holds them.
import { runtimeLayer } from './image/runtime.ts';
import { clusterApiRelease } from './sandbox/cluster-api-release.ts';
import { runCommand } from './sandbox/command.ts';
import { canHaveGuestPrograms, installGuestPrograms } from './sandbox/guest-programs.ts';
import { operatorDefinition } from './sandbox/operator-release.ts';
import { installTools, TOOLS_FOR } from './sandbox/tools.ts';
import { installVmwareSdk } from './sandbox/vmware-sdk.ts';

await runCommand(async () => {
  const folder = await installTools(TOOLS_FOR.tests);
  await installVmwareSdk();
  if (canHaveGuestPrograms()) await installGuestPrograms();
  await clusterApiRelease();
  await operatorDefinition();
  await runtimeLayer();
  console.log(folder);
  return 0;
});
