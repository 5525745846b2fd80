// npm run bench -- --help
import { fileURLToPath } from 'node:url';
import { buildProvider } from '../sandbox/build.ts';
import { clusterApiRelease } from '../sandbox/cluster-api-release.ts';
import { exitOnSignals, runCommand } from '../sandbox/command.ts';
import { canIsolate, isInnerRun, runIsolated } from '../sandbox/isolation.ts';
import { installTools, TOOLS_FOR } from '../sandbox/tools.ts';
import { compare } from './compare.ts';
import { measure } from './measure.ts';
import { managerOptionsOf, type Options, parseOptions } from './options.ts';
import { NEEDS_NAMESPACE, otherProvider, ourProvider, OURS, type Provider } from './providers.ts';
import { formatResult, jsonOf } from './report.ts';
import { scenarios } from './scenarios.ts';
import { AS_IN_POD } from './usage.ts';

const DELAYS = { callDelayMs: 20, guestDelayMs: 1000 };

await runCommand(async () => {
  const options = parseOptions();
  if (isInnerRun()) return runScenarios(options);
  if (options.other && !(await canIsolate())) throw new Error(NEEDS_NAMESPACE);
  // Nothing can be fetched from inside the namespace.
  await installTools(TOOLS_FOR.lightSandbox);
  await clusterApiRelease();
  await buildProvider();
  if (!options.other) return runScenarios(options);
  return runIsolated(['--import=tsx', fileURLToPath(import.meta.url), ...process.argv.slice(2)]);
});

async function runScenarios(options: Options): Promise<number> {
  exitOnSignals();
  const providers = providersOf(options);
  const results: Record<string, object> = {};
  let allMet = true;
  for (const name of options.scenarios) {
    const scenario = scenarios[name](options);
    const result = await compare(scenario, providers, options.repeats, async (provider, load) => {
      console.error(`${provider.name}, ${load.name} ...`);
      const afterlife = options.creationOnly ? [] : scenario.afterlife?.[scenario.loads.indexOf(load)];
      const run = await measure(provider, load, { ...DELAYS, afterlife });
      console.error(`  ${run.creation.burst.ready} ready after ${run.creation.burst.seconds.toFixed(1)} s`);
      return run;
    });
    allMet &&= result.targets.every(({ met }) => met);
    if (options.json) results[name] = jsonOf(result);
    else console.log(formatResult(name, result));
  }
  if (options.json) console.log(JSON.stringify({ options, results }, null, 2));
  else console.log(legendOf(options));
  return allMet ? 0 : 1;
}

function providersOf({ flags = '', other }: Options): Provider[] {
  // Go CAPV cannot elect a leader outside a pod, so beside it we do not either.
  const ours = ourProvider({
    built: true,
    nodeFlags: AS_IN_POD,
    ...managerOptionsOf(`${other ? '--leader-elect=false' : ''} ${flags}`),
  });
  const others = other?.flagSets.map((words, index) =>
    otherProvider(otherName(index), other, managerOptionsOf(words)),
  );
  return [ours, ...(others ?? [])];
}

function legendOf({ repeats, flags, other }: Options): string {
  return [
    `Median (range) of ${repeats}, on Node ${process.versions.node}. Flags beyond the Deployment's:`,
    `  ${OURS}: ${flags || 'none'}`,
    ...(other?.flagSets ?? []).map((words, index) => `  ${otherName(index)}: ${words || 'none'}`),
  ].join('\n');
}

function otherName(index: number): string {
  return `other ${index + 1}`;
}
