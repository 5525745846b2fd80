import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from './processes.ts';

export interface Loop {
  /** What kept the last round from finishing, by the name of what it was about. */
  problems(): Record<string, string>;
  stop(): Promise<void>;
}

/** Runs `round`, which returns its problems, until it is stopped. */
export function repeat(round: () => Promise<Record<string, string>>, pauseMs = 500): Loop {
  let problems: Record<string, string> = {};
  const stop = new AbortController();
  async function loop(): Promise<void> {
    while (!stop.signal.aborted) {
      problems = await round().catch((error: unknown) => ({ all: messageOf(error) }));
      await sleep(pauseMs);
    }
  }
  const ended = loop();
  return {
    problems: () => problems,
    stop() {
      stop.abort();
      return ended;
    },
  };
}
