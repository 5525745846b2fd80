import PQueue from 'p-queue';
import { type Sandbox, startSandbox } from '../../sandbox/sandbox.ts';
import { WEBHOOKS_ONLY } from '../stages.ts';
import type { Stage } from '../types.ts';

export interface Restartable extends Sandbox {
  /** The user's writes and restarts of the API server take turns here: only the managers are on trial. */
  readonly turns: PQueue;
}

export const restartableStage: Stage<Restartable> = {
  seats: 1,
  start: async () => ({
    ...(await startSandbox({ manager: WEBHOOKS_ONLY })),
    turns: new PQueue({ concurrency: 1 }),
  }),
};
