// npm run bench:fleet
import { readFileSync } from 'node:fs';
import { Command } from 'commander';
import { integer } from '../../cmd/common/go-values.ts';
import { table } from '../../cmd/common/table.ts';
import { buildProvider } from '../sandbox/build.ts';
import { exitOnSignals, runCommand } from '../sandbox/command.ts';
import { cliCommand } from '../sandbox/manager.ts';
import { run } from '../sandbox/processes.ts';
import { CLUSTER_SIZE } from './loads.ts';
import { addClusters, addZones, callsOf, installKinds } from './running-fleet.ts';
import { type Stack, withStack } from './stack.ts';

const COMMANDS = ['topology -A -o html', 'what-if -A', 'what-if --host zone-a_H0'];
const CALL_DELAY_MS = 20;
const GROWTH = 10;

async function measure(stack: Stack, kubeconfig: string, words: string): Promise<string[]> {
  const usagePath = stack.workspace.path('usage.json');
  const reporter = stack.workspace.write(
    'usage.cjs',
    `process.on('exit', () => require('fs').writeFileSync(${JSON.stringify(usagePath)}, JSON.stringify(process.resourceUsage())));`,
  );
  const command = cliCommand([...words.split(' '), `--kubeconfig=${kubeconfig}`], true, [
    `--require=${reporter}`,
  ]);
  const start = performance.now();
  const { kubernetes, vcenter } = await callsOf(stack, () => run(command));
  const seconds = (performance.now() - start) / 1000;
  const { userCPUTime, systemCPUTime, maxRSS } = JSON.parse(
    readFileSync(usagePath, 'utf8'),
  ) as NodeJS.ResourceUsage;
  const cpuSeconds = (userCPUTime + systemCPUTime) / 1e6;
  return [
    words,
    seconds.toFixed(1),
    cpuSeconds.toFixed(1),
    (maxRSS / 1024).toFixed(0),
    `${kubernetes}`,
    `${vcenter}`,
  ];
}

await runCommand(async () => {
  const { clusters } = new Command('npm run bench:fleet --')
    .description(
      `Times topology and what-if on clusters of ${CLUSTER_SIZE} machines, and counts their calls.`,
    )
    .option('--clusters <count>', 'how many; it first measures a tenth of them', integer(GROWTH), 100)
    .parse()
    .opts<{ clusters: number }>();
  exitOnSignals();
  await buildProvider();
  const rows = [
    ['clusters', 'command', 'wall s', 'CPU s', 'peak MiB', 'Kubernetes requests', 'vCenter calls'],
  ];
  await withStack({ callDelayMs: CALL_DELAY_MS }, async (stack) => {
    const kubeconfig = await installKinds(stack);
    await addZones(stack);
    let made = 0;
    for (const count of [Math.floor(clusters / GROWTH), clusters]) {
      console.error(`${count} clusters ...`);
      await addClusters(stack, `of-${count}`, count - made, CLUSTER_SIZE);
      made = count;
      for (const words of COMMANDS) rows.push([`${count}`, ...(await measure(stack, kubeconfig, words))]);
    }
  });
  console.log(table(rows).join('\n'));
  return 0;
});
