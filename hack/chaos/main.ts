// npm run chaos [-- --workflow NAME --fault NAME --point KEY --share FRACTION --seed N --lanes N]
import { Command, InvalidArgumentError, Option } from 'commander';
import { integer } from '../../cmd/common/go-values.ts';
import { clusterApiRelease } from '../sandbox/cluster-api-release.ts';
import { exitOnSignals, runCommand } from '../sandbox/command.ts';
import { isInnerRun, runIsolated } from '../sandbox/isolation.ts';
import { installTools, TOOLS_FOR } from '../sandbox/tools.ts';
import { campaign } from './campaign.ts';
import { runMixes } from './mixed/campaign.ts';
import { formatMix, formatMixCounts } from './mixed/report.ts';
import { commandFor, formatCounts, formatFailure, formatProgress } from './report.ts';
import { FAULT_NAMES, type FaultName } from './types.ts';
import { WORKFLOWS } from './workflows/all.ts';

interface Flags {
  workflow?: string[];
  fault?: FaultName[];
  point?: string;
  share: number;
  seed: number;
  mixes: number;
  lanes: number;
  seats?: number;
}

const MIXED = 'mixed';

const flags = new Command('npm run chaos --')
  .description(
    'Records each workflow, and replays it once for every mutating call under each fault. ' +
      'Then come the runs that mix faults. Exits with 1 on any finding.',
  )
  .addOption(
    new Option('--workflow <names...>', 'only these').choices([...WORKFLOWS.map(({ name }) => name), MIXED]),
  )
  .addOption(new Option('--fault <names...>', 'only these').choices(FAULT_NAMES))
  .option('--point <key>', 'only the call with this key')
  .option('--share <fraction>', "of each workflow's points; 0 only records, and lists the keys", fraction, 1)
  .option('--seed <number>', 'picks the share, and is that of the first mixed run', integer(0), 1)
  .option('--mixes <count>', 'runs that mix faults, each with the next seed', integer(1), 12)
  .option('--lanes <count>', 'sandboxes of each kind', integer(1), 1)
  .option('--seats <count>', 'at most this many runs at a time in a sandbox', integer(1))
  .addHelpText('after', '\nExample:\n  npm run chaos -- --workflow create --fault crash-after --share 0.5')
  .exitOverride(({ exitCode }) => process.exit(exitCode === 0 ? 0 : 2))
  .parse()
  .opts<Flags>();

await runCommand(async () => {
  if (!isInnerRun()) {
    // Nothing can be fetched from inside the namespace.
    await installTools(TOOLS_FOR.chaos);
    await clusterApiRelease();
    return runIsolated(['--import=tsx', ...process.argv.slice(1)]);
  }
  exitOnSignals();
  const isWhole = !flags.fault && !flags.point && flags.share === 1;
  // First, because it builds the provider.
  const pointsHold = await runPoints();
  const mixesHold = (flags.workflow?.includes(MIXED) ?? isWhole) ? await runMixed() : true;
  console.log(`${Math.round(process.uptime())} s`);
  return pointsHold && mixesHold ? 0 : 1;
});

async function runPoints(): Promise<boolean> {
  const results = await campaign({
    ...flags,
    workflows: WORKFLOWS.filter(({ name }) => flags.workflow?.includes(name) ?? true),
    faults: flags.fault,
    onResult(result) {
      console.error(result.outcome === 'failed' ? formatFailure(result) : formatProgress(result));
      if (flags.share === 0) for (const key of result.calls) console.log(`  ${key}`);
    },
  });
  if (results.length > 0) console.log(formatCounts(results));
  for (const result of results) {
    const { outcome } = result;
    if (outcome === 'failed' || outcome === 'unfired') console.log(`${outcome}: ${commandFor(result)}`);
  }
  return results.every(({ outcome }) => outcome !== 'failed');
}

async function runMixed(): Promise<boolean> {
  const results = await runMixes({
    seeds: Array.from({ length: flags.mixes }, (_, index) => flags.seed + index),
    // A lane has one run at a time, which mostly waits.
    lanes: Math.max(flags.lanes, 2),
    onResult: (result) => console.error(formatMix(result)),
  });
  console.log(formatMixCounts(results));
  return results.every(({ findings }) => findings.length === 0);
}

function fraction(text: string): number {
  if (!/^(0(\.\d+)?|1)$/.test(text))
    throw new InvalidArgumentError('Give a number from 0 to 1, such as 0.1.');
  return Number(text);
}
