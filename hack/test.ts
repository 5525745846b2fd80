// npm test [-- FILES or mocha flags]
import { existsSync, readFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { buildProvider } from './sandbox/build.ts';
import { clusterApiRelease } from './sandbox/cluster-api-release.ts';
import { PROJECT_ROOT, runCommand } from './sandbox/command.ts';
import { runIsolated } from './sandbox/isolation.ts';
import { ALL_TOOLS, installTools } from './sandbox/tools.ts';
import { Workspace } from './sandbox/workspace.ts';

const SUITES = ['test/unit', 'test/integration', 'test/e2e'];

await runCommand(async () => {
  await installTools(ALL_TOOLS);
  await clusterApiRelease();
  await buildProvider();

  const args = process.argv.slice(2);
  const namesFiles = args.some((arg) => relative(PROJECT_ROOT, arg).startsWith('test/'));
  const totalsPath = new Workspace().path('totals.json');
  const code = await runIsolated([
    join(PROJECT_ROOT, 'node_modules/mocha/bin/mocha.js'),
    `--reporter=${join(PROJECT_ROOT, 'hack/test-reporter.ts')}`,
    `--reporter-option=totals=${totalsPath}`,
    '--fail-zero',
    '--exit',
    ...(namesFiles ? [] : SUITES),
    ...args,
  ]);

  if (!existsSync(totalsPath)) throw new Error('mocha ended without a result: see its output above');
  const { passes, failures, pending } = JSON.parse(readFileSync(totalsPath, 'utf8')) as Mocha.Stats;
  console.log(`${passes} passed, ${failures} failed${pending > 0 ? `, ${pending} skipped` : ''}`);
  return code === 0 && failures === 0 ? 0 : 1;
});
