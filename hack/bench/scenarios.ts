import type { Series } from './figures.ts';
import {
  CLUSTER_SIZE,
  fleetLoad,
  foreignLoad,
  type Load,
  openShiftLoad,
  plainLoad,
  slowCloneLoad,
} from './loads.ts';
import { plainTargets, scaleTargets, slowCloneTargets, type Target } from './targets.ts';

export interface Sizes {
  readonly machines: number;
  readonly foreignVms: number;
}

export interface Scenario {
  readonly loads: readonly Load[];
  /** It uses what only we have. */
  readonly oursOnly?: true;
  readonly afterlife?: true;
  /** `ours` has a series for each load, in their order. */
  readonly targets?: (ours: readonly [Series, ...Series[]], others: readonly Series[]) => Target[];
}

const SCALE_FACTOR = 10;

export const scenarios = {
  plain: ({ machines }): Scenario => ({
    loads: [plainLoad(machines)],
    afterlife: true,
    targets: ([ours], others) => plainTargets(ours, others),
  }),
  'slow-clones': ({ machines }): Scenario => ({
    loads: [slowCloneLoad(machines)],
    targets: ([ours], others) => slowCloneTargets(ours, others, machines),
  }),
  openshift: ({ machines }): Scenario => ({ loads: [openShiftLoad(machines)] }),
  scale({ machines }): Scenario {
    const clusters = Math.ceil(machines / CLUSTER_SIZE);
    return {
      loads: [fleetLoad(clusters), fleetLoad(SCALE_FACTOR * clusters)],
      oursOnly: true,
      targets: ([small, ...larger]) => larger.flatMap((large) => scaleTargets(small, large)),
    };
  },
  foreign: ({ foreignVms }): Scenario => ({ loads: [foreignLoad(0), foreignLoad(foreignVms)] }),
} satisfies Record<string, (sizes: Sizes) => Scenario>;

export type ScenarioName = keyof typeof scenarios;
