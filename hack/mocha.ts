import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { PROJECT_ROOT } from './sandbox/command.ts';
import { Workspace } from './sandbox/workspace.ts';

export interface Totals extends Mocha.Stats {
  readonly exitCode: number;
}

/** `launch` runs Node with the arguments that it is given, and returns its exit code. */
export async function runMocha(
  launch: (nodeArgs: readonly string[]) => Promise<number>,
  args: readonly string[],
): Promise<Totals> {
  const totalsPath = new Workspace().path('totals.json');
  const exitCode = await launch([
    join(PROJECT_ROOT, 'node_modules/mocha/bin/mocha.js'),
    `--reporter=${join(PROJECT_ROOT, 'hack/test-reporter.ts')}`,
    `--reporter-option=totals=${totalsPath}`,
    '--fail-zero',
    '--exit',
    ...args,
  ]);
  if (!existsSync(totalsPath)) throw new Error('mocha ended without a result: see its output above');
  return { ...(JSON.parse(readFileSync(totalsPath, 'utf8')) as Mocha.Stats), exitCode };
}

/** Prints the last line, and returns the exit code. */
export function reportTotals({ passes, failures, pending, exitCode }: Totals): number {
  console.log(`${passes} passed, ${failures} failed${pending > 0 ? `, ${pending} skipped` : ''}`);
  return exitCode === 0 && failures === 0 ? 0 : 1;
}
