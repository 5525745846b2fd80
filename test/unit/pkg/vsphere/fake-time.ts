import { syncBuiltinESMExports } from 'node:module';
import { mock } from 'node:test';
import { setImmediate } from 'node:timers';

/** Call in a `describe`. Gives a function that lets time pass, for timers and the monotonic clock alike. */
export function useFakeTime(): (ms: number, stepMs?: number) => Promise<void> {
  let now = 0;
  const realNow = Object.getOwnPropertyDescriptor(performance, 'now');
  beforeEach(() => {
    now = 0;
    mock.timers.enable({ apis: ['setTimeout'] });
    // Named imports of `node:timers/promises` would keep the real one.
    syncBuiltinESMExports();
    performance.now = () => now;
  });
  afterEach(() => {
    mock.timers.reset();
    syncBuiltinESMExports();
    if (realNow) Object.defineProperty(performance, 'now', realNow);
    else Reflect.deleteProperty(performance, 'now');
  });
  return async (ms, stepMs = Math.max(ms / 1000, 10)) => {
    for (const end = now + ms; now < end;) {
      now += stepMs;
      mock.timers.tick(stepMs);
      await new Promise((resolve) => setImmediate(resolve));
    }
  };
}
