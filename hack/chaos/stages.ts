import type { ManagerDefaults } from '../sandbox/manager.ts';
import { type Sandbox, startSandbox } from '../sandbox/sandbox.ts';
import type { Stage } from './types.ts';

/** For a stage's own manager: it answers the API server while the subjects crash, and no object is its own. */
export const WEBHOOKS_ONLY: ManagerDefaults = {
  built: true,
  flags: ['--leader-elect=false', '--namespace=kube-node-lease', '--watch-filter=webhooks-only'],
};

/** For runs that keep to a namespace and a simulator of their own. A run waits for most of its time. */
export const lightStage: Stage<Sandbox> = {
  seats: 5,
  start: () => startSandbox({ manager: WEBHOOKS_ONLY }),
};
