// Cluster API's managers serve their webhooks on every interface and have no flag against it, so
// they run in a network namespace that has only loopback.
import { networkInterfaces } from 'node:os';
import { PROJECT_ROOT, STOP_SIGNALS } from './command.ts';
import { type Command, exitOf, run, spawnTethered } from './processes.ts';

export const NETWORK_VARIABLE = 'CAPV_TS_NETWORK';
const LOOPBACK_UP =
  '(PATH="$PATH:/sbin:/usr/sbin"; ip link set lo up || ifconfig lo up) 2>/dev/null && exec "$@"';

/** Whether this process was started by `runIsolated`. */
export function isInnerRun(): boolean {
  return process.env[NETWORK_VARIABLE] !== undefined;
}

export function hasOnlyLoopback(): boolean {
  return Object.values(networkInterfaces()).every((entries = []) =>
    entries.every(({ internal }) => internal),
  );
}

/** Throws unless this is a namespace with no way out, or the user was told that none can be had. */
export function requireIsolation(): void {
  if (hasOnlyLoopback() || isInnerRun()) return;
  throw new Error(
    'the full sandbox opens ports on every interface, so it needs a network namespace: ' +
      'run it with "npm test -- FILE"',
  );
}

export function canIsolate(): Promise<boolean> {
  return run(inNamespace({ command: 'true' })).then(
    () => true,
    () => false,
  );
}

/**
 * Runs Node with these arguments in a network namespace, if one can be had, and returns its exit
 * code. `bridge` is called only if one can, and returns variables for the inner run.
 */
export async function runIsolated(
  nodeArgs: readonly string[],
  bridge?: () => Promise<NodeJS.ProcessEnv>,
): Promise<number> {
  const available = await canIsolate();
  if (!available) {
    console.error(
      'No network namespace (it takes "unshare -rn" and "ip"): ' +
        "Cluster API's webhook ports will be open on every interface of this machine.",
    );
  }
  const node: Command = {
    command: process.execPath,
    args: nodeArgs,
    cwd: PROJECT_ROOT,
    env: available
      ? { ...(await bridge?.()), [NETWORK_VARIABLE]: 'isolated' }
      : { [NETWORK_VARIABLE]: 'shared' },
  };
  const child = spawnTethered(available ? inNamespace(node) : node, ['ignore', 'inherit', 'inherit']);
  const forward = (signal: NodeJS.Signals): void => void child.kill(signal);
  for (const signal of STOP_SIGNALS) process.on(signal, forward);
  const { code } = await exitOf(child);
  for (const signal of STOP_SIGNALS) process.off(signal, forward);
  return code ?? 1;
}

function inNamespace({ command, args = [], ...rest }: Command): Command {
  return { ...rest, command: 'unshare', args: ['-rn', '/bin/sh', '-c', LOOPBACK_UP, 'sh', command, ...args] };
}
