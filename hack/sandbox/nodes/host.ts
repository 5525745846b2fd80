// Real nodes need root, so they get namespaces that hold all their processes, mounts and networks.
import { spawn } from 'node:child_process';
import { mkdtempSync } from 'node:fs';
import { constants, tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { PROJECT_ROOT, STOP_SIGNALS } from '../command.ts';
import { NETWORK_VARIABLE } from '../isolation.ts';
import { exitOf, spawnTethered } from '../processes.ts';
import { executables } from '../tools.ts';

const CGROUP_VARIABLE = 'CAPV_TS_CGROUP';
const PROGRAMS = ['runc', 'mmdebstrap', 'dnsmasq', 'ip', 'unshare'];

// The shell stays as the first process, to reap orphans. When it ends, the kernel kills all others.
const ENTER = 'mount -t tmpfs run /run && ip link set lo up && "$@"; exit';

// No namespace holds cgroups or files. This waits until its input closes, which it does however we end.
const JANITOR = `read _
for attempt in $(seq 60); do
  find /sys/fs/cgroup -depth -type d -path "*/$1*" -exec rmdir {} + && break
  sleep 1
done
[ -n "$CAPV_TS_KEEP_FILES" ] || rm -rf --one-file-system "$2"`;

export function requireNodeHost(): void {
  if (process.platform !== 'linux' || process.arch !== 'x64' || process.getuid?.() !== 0)
    throw new Error('real nodes need root on Linux x86-64: run this as root, best in a VM');
  const missing = PROGRAMS.filter((name) => executables(name).length === 0);
  if (missing.length > 0) {
    throw new Error(
      `real nodes need ${missing.join(', ')}: on Debian, run "apt-get install runc mmdebstrap dnsmasq-base iproute2"`,
    );
  }
}

/** The cgroup under which nodes go. It throws outside `runOnNodeHost`, where they would change the host. */
export function nodeCgroup(): string {
  const name = process.env[CGROUP_VARIABLE];
  if (!name) throw new Error('real nodes need namespaces of their own: run "npm run test:nodes"');
  return name;
}

/** Runs Node with these arguments, and returns its exit code once nothing of it is left. */
export async function runOnNodeHost(
  nodeArgs: readonly string[],
  env: NodeJS.ProcessEnv = {},
): Promise<number> {
  const directory = mkdtempSync(join(tmpdir(), 'capv-ts-nodes-'));
  const cgroup = basename(directory);
  const janitor = spawn('/bin/sh', ['-c', JANITOR, 'sh', cgroup, directory], {
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore'],
  });
  const namespaces = ['--net', '--mount', '--pid', '--mount-proc', '--kill-child'];
  const proxies = Object.keys(process.env).filter((name) => /_proxy$/i.test(name));
  const child = spawnTethered(
    {
      command: 'unshare',
      args: [...namespaces, '/bin/sh', '-c', ENTER, 'sh', process.execPath, ...nodeArgs],
      cwd: PROJECT_ROOT,
      env: {
        ...Object.fromEntries(proxies.map((name) => [name, undefined])),
        ...env,
        [NETWORK_VARIABLE]: 'isolated',
        [CGROUP_VARIABLE]: cgroup,
        TMPDIR: directory,
      },
    },
    ['ignore', 'inherit', 'inherit'],
  );
  let stoppedWith: number | undefined;
  const stop = (signal: NodeJS.Signals): void => {
    stoppedWith = 128 + constants.signals[signal];
    child.kill('SIGKILL');
  };
  for (const signal of STOP_SIGNALS) process.on(signal, stop);
  const { code } = await exitOf(child);
  janitor.stdin.end();
  await exitOf(janitor);
  for (const signal of STOP_SIGNALS) process.off(signal, stop);
  return stoppedWith ?? code ?? 1;
}
