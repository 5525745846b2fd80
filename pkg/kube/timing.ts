import { setMaxListeners } from 'node:events';

export interface Backoff {
  readonly baseMs: number;
  readonly maxMs: number;
}

/** Doubles with each failure (the first is 1), then drops up to half at random to spread retries. */
export function backoffMs({ baseMs, maxMs }: Backoff, failures: number): number {
  return Math.min(maxMs, baseMs * 2 ** (failures - 1)) * (1 - Math.random() / 2);
}

/** Calls back on abort, at once if that has happened. Returns the way to stop listening. */
export function onAbort(signal: AbortSignal | undefined, listener: () => void): () => void {
  if (signal?.aborted) listener();
  else if (signal) {
    // Hundreds of calls in flight share one shutdown signal.
    setMaxListeners(0, signal);
    signal.addEventListener('abort', listener, { once: true });
  }
  return () => signal?.removeEventListener('abort', listener);
}

/** Resolves after the time, or early on abort. */
export async function pause(ms: number, signal?: AbortSignal): Promise<void> {
  let timer: NodeJS.Timeout | undefined;
  let stopListening: (() => void) | undefined;
  await new Promise<void>((resolve) => {
    timer = setTimeout(resolve, ms);
    stopListening = onAbort(signal, resolve);
  });
  clearTimeout(timer);
  stopListening?.();
}
