import { type ChildProcess, spawn } from 'node:child_process';
import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import { closeSync, openSync, readFileSync } from 'node:fs';
import { createServer, type Socket } from 'node:net';
import { basename } from 'node:path';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';

export interface Command {
  readonly command: string;
  readonly args?: readonly string[];
  /** Added to this process's environment; `undefined` removes a variable. */
  readonly env?: NodeJS.ProcessEnv;
  readonly cwd?: string;
}

export interface ProcessOptions extends Command {
  readonly name: string;
  /** Receives stdout and stderr; appended to. */
  readonly logPath: string;
  /** Polled until it holds. Without it, the process counts as started at once. */
  readonly ready?: () => unknown;
  readonly readyTimeoutMs?: number;
}

export interface Exit {
  readonly code: number | null;
  readonly signal: NodeJS.Signals | null;
}

export interface RunningProcess {
  readonly pid: number;
  readonly exited: Promise<Exit>;
  log(): string;
  /** Sends SIGTERM, then SIGKILL if that is not enough. */
  stop(): Promise<Exit>;
  kill(): Promise<Exit>;
}

type Stdio = 'ignore' | 'inherit' | 'pipe' | number;
type Falsy = false | undefined | null | 0 | '';

/** Trades memory for about a third of a Go program's CPU time. */
export const LAZY_GO_COLLECTOR = { GOGC: '400', GOMEMLIMIT: '1GiB' };

const GRACE_MS = 15_000;

// The shell becomes the program, after forking a watchdog that blocks on a pipe from us. However
// we end, the kernel closes that pipe, and the watchdog kills the program's process group.
const TETHER = '(trap "" TERM; read _ <&3; kill -KILL 0) >/dev/null 2>&1 & exec "$@" 3<&-';

/** Spawns a program that, with all its children, cannot outlive this process. */
export function spawnTethered(command: Command, stdio: readonly [Stdio, Stdio, Stdio]): ChildProcess {
  const child = spawn('/bin/sh', ['-c', TETHER, 'sh', command.command, ...(command.args ?? [])], {
    cwd: command.cwd,
    env: { ...process.env, ...command.env },
    detached: true,
    stdio: [...stdio, 'pipe'],
  });
  child.once('exit', () => child.stdio[3]?.destroy());
  return child;
}

// The pause lets the programs that were writing to the folder be killed first.
const REMOVER = 'read _ || { sleep 2; rm -rf --one-file-system "$1"; }';

/** Removes a folder once this process has ended, even by a kill. The result calls that off. */
export function removeAfterExit(directory: string): () => void {
  const child = spawn('/bin/sh', ['-c', REMOVER, 'sh', directory], {
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore'],
  });
  child.unref();
  const pipe = (child.stdin as Socket).on('error', () => {}).unref();
  return () => void pipe.end('\n');
}

export async function exitOf(child: ChildProcess): Promise<Exit> {
  await once(child, 'exit');
  return { code: child.exitCode, signal: child.signalCode };
}

/** Starts a server. If it exits or is not ready in time, the error shows the end of its log. */
export async function startProcess(options: ProcessOptions): Promise<RunningProcess> {
  const logFile = openSync(options.logPath, 'a');
  const child = spawnTethered(options, ['ignore', logFile, logFile]);
  closeSync(logFile);
  await once(child, 'spawn');
  const exited = exitOf(child);

  const running: RunningProcess = {
    pid: Number(child.pid),
    exited,
    log: () => readFileSync(options.logPath, 'utf8'),
    async stop() {
      child.kill('SIGTERM');
      const timer = setTimeout(() => child.kill('SIGKILL'), GRACE_MS);
      return exited.finally(() => clearTimeout(timer));
    },
    kill() {
      child.kill('SIGKILL');
      return exited;
    },
  };

  const { ready } = options;
  if (!ready) return running;
  const status = (): string | number | null => child.exitCode ?? child.signalCode;
  try {
    await waitFor('it to be ready', () => status() !== null || ready(), options.readyTimeoutMs ?? 120_000);
    if (status() !== null) throw new Error(`it exited with ${status()}`);
    return running;
  } catch (error) {
    await running.kill();
    throw new Error(
      `${options.name} did not start: ${messageOf(error)}\nThe end of its log:\n${lastLines(running.log())}`,
      { cause: error },
    );
  }
}

/** Runs a program to its end and returns its stdout. A failure throws with the end of its stderr. */
export async function run(command: Command, input = ''): Promise<string> {
  const child = spawnTethered(command, ['pipe', 'pipe', 'pipe']);
  // A program may exit without reading its input; its exit status tells whether that is a failure.
  child.stdin?.on('error', () => {}).end(input);
  const [exit, stdout, stderr] = await Promise.all([
    exitOf(child),
    child.stdout ? text(child.stdout) : '',
    child.stderr ? text(child.stderr) : '',
  ]);
  if (exit.code === 0) return stdout;
  const line = [basename(command.command), ...(command.args ?? [])].join(' ');
  throw new Error(`"${line}" exited with ${exit.code ?? exit.signal}:\n${lastLines(stderr || stdout)}`);
}

/** Polls until the probe returns something truthy. A probe that throws counts as "not yet". */
export async function waitFor<T>(
  description: string,
  probe: () => T | Falsy | Promise<T | Falsy>,
  timeoutMs = 60_000,
  intervalMs = 100,
): Promise<T> {
  const deadline = Date.now() + timeoutMs;
  for (;;) {
    let failure: unknown;
    try {
      const value = await probe();
      if (value) return value;
    } catch (error) {
      failure = error;
    }
    if (Date.now() >= deadline) {
      const detail = failure === undefined ? '' : `: ${messageOf(failure)}`;
      throw new Error(`gave up waiting for ${description} after ${timeoutMs / 1000} s${detail}`, {
        cause: failure,
      });
    }
    await sleep(intervalMs);
  }
}

/** Test files that run side by side take their ports from ranges of their own. */
export const MAX_LANES = 8;
const PORTS_PER_LANE = 2750;
const portsHandedOut = new Set<number>();

/** All are above 10080, the highest port that `fetch` refuses to call. */
export function portsOfLane(lane: number): { first: number; last: number } {
  const first = 10_100 + (lane % MAX_LANES) * PORTS_PER_LANE;
  return { first, last: first + PORTS_PER_LANE - 1 };
}

/** Keeps `freePort` away from a port that was chosen elsewhere. */
export function reservePort(port: number): void {
  portsHandedOut.add(port);
}

/** A free loopback port, below the ephemeral range so that no outgoing connection takes it meanwhile. */
export async function freePort(): Promise<number> {
  const { first, last } = portsOfLane(Number(process.env['MOCHA_WORKER_ID'] ?? 0));
  for (;;) {
    if (portsHandedOut.size >= PORTS_PER_LANE)
      throw new Error(`this process has used up its ${PORTS_PER_LANE} ports: split the work over several`);
    const port = randomInt(first, last + 1);
    if (portsHandedOut.has(port)) continue;
    reservePort(port);
    const server = createServer().listen(port, '127.0.0.1');
    try {
      await once(server, 'listening');
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code === 'EADDRINUSE') continue;
      throw error;
    }
    await once(server.close(), 'close');
    return port;
  }
}

export function messageOf(error: unknown): string {
  // `fetch` gives its reason only as the cause.
  if (error instanceof TypeError && error.cause) return `${error.message}: ${messageOf(error.cause)}`;
  return error instanceof Error ? error.message : String(error);
}

export function lastLines(log: string, count = 20): string {
  return log.trimEnd().split('\n').slice(-count).join('\n');
}
