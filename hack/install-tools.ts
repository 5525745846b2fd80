// Installs every pinned program, and prints the folder that holds them.
import { runtimeLayer } from './image/runtime.ts';
import { clusterApiRelease } from './sandbox/cluster-api-release.ts';
import { runCommand } from './sandbox/command.ts';
import { canHaveGuestPrograms, installGuestPrograms } from './sandbox/guest-programs.ts';
import { operatorDefinition } from './sandbox/operator-release.ts';
import { ALL_TOOLS, installTools } from './sandbox/tools.ts';
import { installVmwareSdk } from './sandbox/vmware-sdk.ts';

await runCommand(async () => {
  const folder = await installTools(ALL_TOOLS);
  await installVmwareSdk();
  if (canHaveGuestPrograms()) await installGuestPrograms();
  await clusterApiRelease();
  await operatorDefinition();
  await runtimeLayer();
  console.log(folder);
  return 0;
});
