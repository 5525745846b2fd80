// npm run bench [-- --machines N --json]
import { Command, InvalidArgumentError } from 'commander';
import { buildProvider } from '../sandbox/build.ts';
import { exitOnSignals, runCommand } from '../sandbox/command.ts';
import { startSandbox } from '../sandbox/sandbox.ts';
import { measure } from './measure.ts';
import { formatReport } from './report.ts';
import { targetsOf } from './targets.ts';

const options = new Command('npm run bench --')
  .description(
    'Creates machines all at once, with 20 ms per vCenter call. Fails if a target is missed; ' +
      'those per VM include fixed costs, and are set for 200 machines.',
  )
  .option('--machines <count>', 'how many', parseCount, 200)
  .option('--json', 'print JSON in place of a table')
  .parse()
  .opts<{ machines: number; json?: true }>();

await runCommand(async () => {
  exitOnSignals();
  await buildProvider();
  const onStep = (step: string): void => console.error(`${step} ...`);
  const sandbox = await startSandbox({
    simulator: { callDelayMs: 20, guestDelayMs: 1000 },
    manager: { built: true },
    onStep,
  });
  const measurement = await measure(sandbox, options.machines, onStep).finally(() => sandbox.stop());
  const targets = targetsOf(measurement);
  console.log(
    options.json ? JSON.stringify({ ...measurement, targets }, null, 2) : formatReport(measurement, targets),
  );
  return targets.every(({ met }) => met) ? 0 : 1;
});

function parseCount(text: string): number {
  if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError('Give a whole number above zero.');
  return Number(text);
}
