import { existsSync, readFileSync } from 'node:fs';
import { type Command, type Exit, type RunningProcess, startProcess, waitFor } from '../sandbox/processes.ts';
import type { HttpsRelay } from './relay/relay.ts';
import type { Wiring } from './relay/wiring.ts';
import type { Subject } from './types.ts';

export interface SubjectOptions {
  readonly name: string;
  readonly command: Command;
  readonly wiring: Wiring;
  readonly logPath: string;
  /** Only a manager has one. */
  readonly metricsUrl?: string;
  readonly beforeRetry?: () => Promise<unknown>;
  /** Asked when it has ended by itself. `wasDisturbed` says that a relay has cut it off. */
  startsAgain(exit: Exit, wasDisturbed: boolean): boolean;
}

const RUNS = /^controller_runtime_reconcile_total\{.*\} (\d+)$/gm;
const METRICS_POLL_MS = 300;

/** Keeps a process running through its crashes. */
export class SupervisedSubject implements Subject {
  readonly name: string;
  readonly hasCache: boolean;
  readonly kubernetes: HttpsRelay;
  readonly vcenter: HttpsRelay;
  readonly exits: Exit[] = [];
  /** Resolves when its last process has ended. */
  readonly ended: Promise<void>;
  readonly #options: SubjectOptions;
  #current: RunningProcess | undefined;
  #isStopping = false;
  #requestsAtStart = 0;
  #isOver = false;

  constructor(options: SubjectOptions) {
    this.#options = options;
    this.name = options.name;
    this.hasCache = options.metricsUrl !== undefined;
    this.kubernetes = options.wiring.kubernetes;
    this.vcenter = options.wiring.vcenter;
    this.ended = this.#supervise().finally(() => (this.#isOver = true));
  }

  /** Resolves once its process has made a request. */
  async started(): Promise<void> {
    await waitFor(
      `${this.name} to start`,
      () => this.#isOver || (this.#current && this.kubernetes.requests > this.#requestsAtStart),
    );
  }

  async crash(): Promise<void> {
    await this.#current?.kill();
    await this.started();
  }

  signal(signal: NodeJS.Signals): void {
    if (this.#current) process.kill(this.#current.pid, signal);
  }

  async runsAgain(): Promise<void> {
    const { metricsUrl = '' } = this.#options;
    const count = async (): Promise<number> => {
      const metrics = await (await fetch(metricsUrl)).text();
      return [...metrics.matchAll(RUNS)].reduce((sum, [, runs]) => sum + Number(runs), 0);
    };
    const before = await count();
    await waitFor(
      `${this.name} to run again`,
      async () => (await count()) > before,
      undefined,
      METRICS_POLL_MS,
    );
  }

  log(): string {
    const { logPath } = this.#options;
    return existsSync(logPath) ? readFileSync(logPath, 'utf8') : '';
  }

  /** For good. */
  async end(how: 'stop' | 'kill'): Promise<void> {
    this.#isStopping = true;
    await waitFor(`${this.name} to have a process`, () => this.#isOver || this.#current);
    this.signal('SIGCONT');
    await this.#current?.[how]();
    await this.ended;
  }

  async #supervise(): Promise<void> {
    const { name, command, wiring, logPath } = this.#options;
    const cuts = (): number => this.kubernetes.cuts + this.vcenter.cuts;
    for (;;) {
      const cutsAtStart = cuts();
      const env = { ...command.env, ...wiring.env };
      const running = await startProcess({ ...command, name, env, logPath });
      this.#requestsAtStart = this.kubernetes.requests;
      this.#current = running;
      const exit = await running.exited;
      this.#current = undefined;
      this.exits.push(exit);
      if (this.#isStopping) return;
      if (exit.signal !== 'SIGKILL' && !this.#options.startsAgain(exit, cuts() > cutsAtStart)) return;
      await this.#options.beforeRetry?.();
    }
  }
}
