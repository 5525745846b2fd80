// Connections to vCenter, for a command that runs once.
import { Problem } from '../../common/errors.ts';
import type { Connection } from '../../vsphere/connection/connection.ts';
import type { User } from '../../vsphere/connection/readers.ts';
import { ConnectionPool, type ConnectionTarget } from '../../vsphere/connection/pool.ts';
import { NoAnswer } from '../../vsphere/errors.ts';
import type { InventoryView } from '../../vsphere/inventory/view.ts';
import { originOf } from '../../vsphere/transport/address.ts';
import type { Credentials } from '../../vsphere/transport/login-guard.ts';
import { readCaFile, statedByFlags, trustsOf } from '../credentials/trust.ts';
import { guardedAgainstLockout } from './lockout-guard.ts';

export interface VCenterFlags {
  server: string;
  thumbprint?: string;
  caFile?: string;
  insecureSkipTlsVerify?: boolean;
}

const callTimeoutMs = 30_000;
const readTimeoutMs = 5 * 60_000;

export interface VCenter {
  /** The connection refuses every change, unless VCenters was made with `mayAct`. */
  connection: Connection;
  /**
   * Calls `look` again until all that it reads has arrived. Reads that run side by side share their calls,
   * so give each of many VMs its own, under Promise.all.
   */
  read<T>(look: (view: InventoryView) => T): Promise<T>;
}

/** Without a deadline, a read of something that has just been deleted would wait for ever. */
function inTime<T>(origin: string, read: Promise<T>): Promise<T> {
  let timer: NodeJS.Timeout;
  const late = new Promise<never>((_, reject) => {
    const message = `${origin} did not send its inventory in ${readTimeoutMs / 60_000} minutes: try again`;
    timer = setTimeout(() => reject(new NoAnswer(message)), readTimeoutMs);
  });
  return Promise.race([read, late]).finally(() => clearTimeout(timer));
}

export class VCenters {
  readonly #pool: ConnectionPool;
  #users = 0;

  constructor({ mayAct = false } = {}) {
    this.#pool = new ConnectionPool({
      log: { info() {}, warn() {} },
      mayAct: () => mayAct,
      timeoutMs: callTimeoutMs,
      cloneConcurrency: 1,
      taskConcurrency: 1,
    });
  }

  #newUser(): User {
    return { id: `command/${this.#users++}`, wake(): void {} };
  }

  /** Uses the target's first trust, and does not wait for the login. */
  open(target: ConnectionTarget): Connection {
    return this.#pool.use(this.#newUser(), target).connection;
  }

  /**
   * Throws what the manager would put in a condition. Equal targets share a session, and a failed login. It stops trying
   * an account's passwords before that could lock the account.
   */
  readonly connect: (target: ConnectionTarget) => Promise<VCenter> = guardedAgainstLockout(
    async (target): Promise<VCenter> => {
      const connection = await inTime(target.origin, this.#pool.connect(this.#newUser(), target));
      return { connection, read: (look) => inTime(target.origin, connection.settle(look)) };
    },
  );

  close(): Promise<void> {
    return this.#pool.close();
  }
}

/** The variables are those that clusterctl's templates use. */
export function credentialsFromEnvironment(): Credentials {
  const { VSPHERE_USERNAME: username, VSPHERE_PASSWORD: password } = process.env;
  if (username && password) return { username, password };
  throw new Problem(
    'CredentialsNotAvailable',
    'there is no account to log in to vCenter with: set VSPHERE_USERNAME and VSPHERE_PASSWORD',
  );
}

export async function statedTarget(flags: VCenterFlags): Promise<ConnectionTarget> {
  const caBundle = await readCaFile(flags.caFile);
  return {
    origin: originOf(flags.server),
    credentials: credentialsFromEnvironment(),
    trusts: trustsOf([{ thumbprint: flags.thumbprint, caBundle }], {
      insecureSkipTlsVerify: flags.insecureSkipTlsVerify,
      statedBy: statedByFlags,
    }),
  };
}

async function withTarget<T>(
  flags: VCenterFlags,
  work: (vcenters: VCenters, target: ConnectionTarget) => Promise<T>,
): Promise<T> {
  const target = await statedTarget(flags);
  const vcenters = new VCenters();
  try {
    return await work(vcenters, target);
  } finally {
    await vcenters.close();
  }
}

export function withVCenter<T>(flags: VCenterFlags, work: (vcenter: VCenter) => Promise<T>): Promise<T> {
  return withTarget(flags, async (vcenters, target) => work(await vcenters.connect(target)));
}

/** Unlike `withVCenter`, this also works when the inventory cannot be watched. */
export function withConnection<T>(
  flags: VCenterFlags,
  work: (connection: Connection) => Promise<T>,
): Promise<T> {
  return withTarget(flags, (vcenters, target) => work(vcenters.open(target)));
}
