// Installs the programs that the tests need, and prints the folder that holds them.
import { runCommand } from './sandbox/command.ts';
import { installTestTools } from './test-tools.ts';

await runCommand(async () => {
  console.log(await installTestTools());
  return 0;
});
