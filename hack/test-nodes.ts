// npm run test:nodes [-- mocha flags]
import { reportTotals, runMocha } from './mocha.ts';
import { runCommand } from './sandbox/command.ts';
import {
  buildOurImage,
  clusterApiImages,
  nodeImages,
  OUR_IMAGE_VARIABLE,
  rootFileSystem,
} from './sandbox/nodes/disk.ts';
import { requireNodeHost, runOnNodeHost } from './sandbox/nodes/host.ts';
import { removeAfterExit } from './sandbox/processes.ts';
import { installTools, TOOLS_FOR } from './sandbox/tools.ts';
import { Workspace } from './sandbox/workspace.ts';

await runCommand(async () => {
  requireNodeHost();
  await installTools(TOOLS_FOR.realNodes);
  await rootFileSystem();
  await nodeImages();
  await clusterApiImages();
  const image = new Workspace().directory;
  removeAfterExit(image);
  await buildOurImage(image);
  const launch = (args: readonly string[]): Promise<number> =>
    runOnNodeHost(args, { [OUR_IMAGE_VARIABLE]: image });
  return reportTotals(await runMocha(launch, ['test/nodes', ...process.argv.slice(2)]));
});
