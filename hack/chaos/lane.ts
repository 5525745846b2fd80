import { type Trial, trial, type TrialOptions } from './trial.ts';
import type { Stage, Workflow } from './types.ts';

/** One instance of a stage, started when a run first needs it. */
export class Lane {
  readonly #stage: Stage<unknown>;
  #servers: ReturnType<Stage<unknown>['start']> | undefined;

  constructor(stage: Stage<unknown>) {
    this.#stage = stage;
  }

  async trial(workflow: Workflow, options: TrialOptions): Promise<Trial> {
    const result = await trial(workflow, await (this.#servers ??= this.#stage.start()), options);
    // Runs that cannot share servers leave their mark on them, so one failure would bring more.
    if (result.findings.length > 0 && this.#stage.seats === 1) await this.stop();
    return result;
  }

  async stop(): Promise<void> {
    const servers = this.#servers;
    this.#servers = undefined;
    await (await servers)?.stop();
  }
}
