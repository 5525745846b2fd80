import { constants } from 'node:os';
import { fileURLToPath } from 'node:url';
import { messageOf } from './processes.ts';

export const PROJECT_ROOT = fileURLToPath(new URL('../..', import.meta.url));
export const STOP_SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

/** Runs a command's body. Its result is the exit code, and a failure is a message, not a stack. */
export async function runCommand(body: () => Promise<number>): Promise<void> {
  try {
    process.exitCode = await body();
  } catch (error) {
    console.error(`error: ${messageOf(error)}`);
    process.exitCode = 1;
  }
}

/** Turns a signal into an ordinary exit, on which servers are killed and their files removed. */
export function exitOnSignals(): void {
  for (const signal of STOP_SIGNALS) process.on(signal, () => process.exit(128 + constants.signals[signal]));
}

/** Announces a step on stderr, and keeps showing that it is alive. */
export async function withProgress<T>(title: string, work: () => Promise<T>): Promise<T> {
  const start = Date.now();
  const seconds = (): number => Math.round((Date.now() - start) / 1000);
  console.error(`${title} ...`);
  const timer = setInterval(() => console.error(`  still at it (${seconds()} s)`), 20_000);
  try {
    const result = await work();
    console.error(`  done in ${seconds()} s`);
    return result;
  } finally {
    clearInterval(timer);
  }
}
