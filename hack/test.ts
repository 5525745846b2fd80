// npm test [-- FILES or mocha flags]
import { availableParallelism } from 'node:os';
import { relative } from 'node:path';
import { reportTotals, runMocha } from './mocha.ts';
import { buildProvider } from './sandbox/build.ts';
import { PROJECT_ROOT, runCommand } from './sandbox/command.ts';
import { runIsolated } from './sandbox/isolation.ts';
import { BUILT_VARIABLE } from './sandbox/manager.ts';
import { MAX_LANES } from './sandbox/processes.ts';
import { readRequests, reportOn, REQUESTS_VARIABLE } from './sandbox/recorded-requests.ts';
import { checkRequests } from './sandbox/vmware-sdk.ts';
import { Workspace } from './sandbox/workspace.ts';
import { installTestTools } from './test-tools.ts';

// The longest first, so that the lanes end together.
const SUITES = ['test/e2e', 'test/integration', 'test/unit'];
// A sandbox waits for about half of its time.
const LANES = Math.min(2 * availableParallelism(), MAX_LANES);

await runCommand(async () => {
  await installTestTools();
  await buildProvider();
  process.env[BUILT_VARIABLE] = '1';

  const args = process.argv.slice(2);
  const paths = args.filter((arg) => relative(PROJECT_ROOT, arg).startsWith('test/'));
  // Lanes report a file when it ends; a lone file is better watched as it runs.
  const isOneFile = paths.length === 1 && paths[0]?.endsWith('.ts');
  // The lanes fill every core already, so a Go server's second thread would only spin.
  if (!isOneFile) process.env['GOMAXPROCS'] ??= '1';
  const recording = new Workspace().directory;
  process.env[REQUESTS_VARIABLE] = recording;
  const totals = await runMocha(runIsolated, [
    ...(isOneFile ? [] : ['--parallel', `--jobs=${LANES}`]),
    ...(paths.length > 0 ? [] : SUITES),
    ...args,
  ]);

  const requests = readRequests(recording);
  const isWholeSuite = args.length === 0;
  if (isWholeSuite || requests.length > 0) {
    const { summary, faults } = reportOn(await checkRequests(requests), isWholeSuite);
    console.log([summary, ...faults.map((fault) => `  Failed: ${fault}`)].join('\n'));
    totals[faults.length > 0 ? 'failures' : 'passes']++;
  }
  return reportTotals(totals);
});
