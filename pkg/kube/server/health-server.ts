import type { Logger } from '../../common/log.ts';
import {
  type Address,
  type HttpResponse,
  notFoundResponse,
  type RunningServer,
  serve,
} from './http-server.ts';

/** Checks by name. A check returns true if all is well. */
export type Checks = Readonly<Record<string, () => boolean>>;

interface HealthServerOptions {
  address: Address;
  /** The checks of /healthz. Without any, the process is healthy whenever it answers. */
  liveness?: Checks;
  /** The checks of /readyz. */
  readiness: Checks;
  /** Checks that /readyz leaves out. Each answers at /readyz/NAME. */
  separate?: Checks;
  log: Logger;
}

export function startHealthServer(options: HealthServerOptions): Promise<RunningServer> {
  return serve({ ...options, name: 'health' }, (path) => {
    if (path === '/healthz') return report(options.liveness ?? {});
    if (path === '/readyz') return report(options.readiness);
    const asked = Object.entries(options.separate ?? {}).filter(([name]) => path === `/readyz/${name}`);
    return asked.length > 0 ? report(Object.fromEntries(asked)) : notFoundResponse;
  });
}

function report(checks: Checks): HttpResponse {
  const results = Object.entries(checks).map(([name, check]) => ({ name, passed: check() }));
  if (results.every(({ passed }) => passed)) return { code: 200, body: 'ok' };
  const lines = results.map(({ name, passed }) => (passed ? `[+]${name} ok\n` : `[-]${name} failed\n`));
  return { code: 500, body: lines.join('') };
}
