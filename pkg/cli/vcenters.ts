// Read-only connections to vCenter, for a command that runs once.
import { readFile } from 'node:fs/promises';
import { pause } from '../kube/timing.ts';
import { Problem } from '../vm/problem.ts';
import { originOf } from '../vsphere/address.ts';
import type { Connection, User } from '../vsphere/connection.ts';
import { NoAnswer } from '../vsphere/errors.ts';
import { type InventoryView, NotCached } from '../vsphere/inventory/view.ts';
import type { Credentials } from '../vsphere/login-guard.ts';
import { ConnectionPool, type Target } from '../vsphere/pool.ts';
import type { VCenterFlags } from './connection-flags.ts';

const callTimeoutMs = 30_000;
const readTimeoutMs = 5 * 60_000;

export interface VCenter {
  /** Its `act` refuses every call. */
  connection: Connection;
  /**
   * Calls `look` again until all that it reads has arrived. Reads that run side by side share their calls,
   * so give each of many VMs its own, under Promise.all.
   */
  read<T>(look: (view: InventoryView) => T | Promise<T>): Promise<T>;
}

export class VCenters {
  readonly #pool = new ConnectionPool({
    log: { info() {}, warn() {} },
    mayAct: () => false,
    timeoutMs: callTimeoutMs,
    cloneConcurrency: 1,
    taskConcurrency: 1,
  });
  #users = 0;

  /** Throws what the manager would put in a condition. Equal targets share a session, and a failed login. */
  async connect(target: Target): Promise<VCenter> {
    const connection = await this.#until(
      target.origin,
      (user) => this.#pool.use(user, target),
      (_view, joined) => joined,
    );
    const read: VCenter['read'] = (look) =>
      this.#until(target.origin, (user) => ({ connection, view: connection.read(user) }), look);
    return { connection, read };
  }

  /** Logs out. */
  close(): Promise<void> {
    return this.#pool.close();
  }

  async #until<T>(
    origin: string,
    join: (user: User) => ReturnType<ConnectionPool['use']>,
    look: (view: InventoryView, connection: Connection) => T | Promise<T>,
  ): Promise<T> {
    const id = `command/${this.#users++}`;
    const deadline = performance.now() + readTimeoutMs;
    while (performance.now() < deadline) {
      const woken = new AbortController();
      const { connection, view } = join({ id, wake: () => woken.abort() });
      connection.signal.throwIfAborted();
      if (connection.state.kind === 'failed') throw connection.state.error;
      try {
        if (view) return await look(view, connection);
      } catch (error) {
        if (!(error instanceof NotCached)) throw error;
      }
      await pause(deadline - performance.now(), AbortSignal.any([woken.signal, connection.signal]));
    }
    throw new NoAnswer(
      `${origin} did not send its inventory in ${readTimeoutMs / 60_000} minutes: try again when it is less busy`,
    );
  }
}

/** From the variables of clusterctl's templates. */
export function credentialsFromEnvironment(): Credentials {
  const { VSPHERE_USERNAME: username, VSPHERE_PASSWORD: password } = process.env;
  if (username && password) return { username, password };
  throw new Problem(
    'CredentialsNotAvailable',
    'there is no account to log in to vCenter with: set VSPHERE_USERNAME and VSPHERE_PASSWORD',
  );
}

/** For the flags of `addVCenterFlags`. Logs out at the end. */
export async function withVCenter<T>(
  flags: VCenterFlags,
  work: (vcenter: VCenter) => Promise<T>,
): Promise<T> {
  const thumbprints = flags.thumbprint ? [flags.thumbprint] : [];
  const caBundle = flags.caFile ? await readFile(flags.caFile, 'utf8') : undefined;
  const acceptAny = flags.insecureSkipTlsVerify && !flags.thumbprint && !flags.caFile;
  const vcenters = new VCenters();
  try {
    const trusts = [{ thumbprints, caBundle, acceptAny }] as const;
    return await work(
      await vcenters.connect({
        origin: originOf(flags.server),
        credentials: credentialsFromEnvironment(),
        trusts,
      }),
    );
  } finally {
    await vcenters.close();
  }
}
