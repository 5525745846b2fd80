// Runs a scenario for every provider in turn, so that a drift of the machine hits all alike.
import type { Series } from './figures.ts';
import type { Load } from './loads.ts';
import type { Measurement } from './measure.ts';
import { OURS, type Provider } from './providers.ts';
import type { Scenario } from './scenarios.ts';
import { soundness, type Target } from './targets.ts';

export interface Result {
  readonly series: readonly Series[];
  readonly targets: readonly Target[];
}

export async function compare(
  scenario: Scenario,
  providers: readonly Provider[],
  repeats: number,
  runOnce: (provider: Provider, load: Load) => Promise<Measurement>,
): Promise<Result> {
  const entrants = providers.filter(({ name }) => name === OURS || !scenario.oursOnly);
  const pairs = scenario.loads.flatMap((load) =>
    entrants.map((provider) => ({ provider, load, runs: [] as Measurement[] })),
  );
  for (let repeat = 0; repeat < repeats; repeat++) {
    for (const { provider, load, runs } of pairs) runs.push(await runOnce(provider, load));
  }

  const series = pairs.map(({ provider, load, runs }) => ({
    provider: provider.name,
    load: load.name,
    runs,
  }));
  const [first, ...rest] = series.filter(({ provider }) => provider === OURS);
  const others = series.filter(({ provider }) => provider !== OURS);
  const own = (first && scenario.targets?.([first, ...rest], others)) ?? [];
  return { series, targets: [...own, ...soundness(series)] };
}
