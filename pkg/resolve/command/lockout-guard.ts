// After a rotation, a fleet's Secrets may hold several old passwords of one account. Trying them all would lock it.
import { Problem, ProviderError } from '../../common/errors.ts';
import type { ConnectionTarget } from '../../vsphere/connection/pool.ts';

/** vCenter locks an account after five failures in three minutes, and the manager's own attempts count too. */
const maxRejections = 2;

interface Account {
  /** Settles when the last password in line has been tried. */
  line: Promise<unknown>;
  accepted: Set<string>;
  rejected: Set<string>;
}

/** Wraps `connect`, which must itself remember a rejected password. An account's passwords are tried one at a time. */
export function guardedAgainstLockout<T>(
  connect: (target: ConnectionTarget) => Promise<T>,
): (target: ConnectionTarget) => Promise<T> {
  const accounts = new Map<string, Account>();

  async function attempt({ accepted, rejected }: Account, target: ConnectionTarget): Promise<T> {
    const { username, password } = target.credentials;
    if (rejected.size >= maxRejections && !rejected.has(password) && !accepted.has(password)) {
      const message = `${target.origin} rejected ${maxRejections} other passwords of user ${JSON.stringify(username)}, so this one was not tried, lest the account be locked: correct those, and run this again`;
      throw new Problem('InvalidCredentials', message);
    }
    try {
      const connected = await connect(target);
      accepted.add(password);
      return connected;
    } catch (error) {
      if (error instanceof ProviderError && error.reason === 'InvalidCredentials') rejected.add(password);
      throw error;
    }
  }

  return (target) => {
    const { username, password } = target.credentials;
    const key = JSON.stringify([target.origin, username.toLowerCase()]);
    const account = accounts.get(key) ?? {
      line: Promise.resolve(),
      accepted: new Set(),
      rejected: new Set(),
    };
    accounts.set(key, account);
    if (account.accepted.has(password)) return connect(target);
    const turn = account.line.then(() => attempt(account, target));
    account.line = turn.catch(() => {});
    return turn;
  };
}
