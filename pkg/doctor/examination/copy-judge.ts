// Judges a copy of a password by the logins that have worked, so that a stale one is never sent to vCenter.
import { memoize } from 'es-toolkit/function';
import { request } from 'undici';
import { ProviderError, unlessRefused } from '../../common/errors.ts';
import type { ConnectionTarget } from '../../vsphere/connection/pool.ts';
import { originOf } from '../../vsphere/transport/address.ts';
import { verifyingDispatcher } from '../../vsphere/transport/tls.ts';
import type { Copy } from './add-on-copies.ts';

export type Verdict = 'current' | 'stale' | 'unknown';

const handshakeTimeoutMs = 30_000;

/** Needs no login. As in the add-ons, a certificate that a public authority has signed passes with any thumbprint. */
async function handshake(origin: string, thumbprint: string): Promise<Verdict> {
  const dispatcher = verifyingDispatcher({ thumbprints: [thumbprint] }, origin);
  try {
    const signal = AbortSignal.timeout(handshakeTimeoutMs);
    await (await request(`${origin}/sdk/vimServiceVersions.xml`, { dispatcher, signal })).body.dump();
    return 'current';
  } catch (error) {
    return error instanceof ProviderError && error.reason === 'UntrustedCertificate' ? 'stale' : 'unknown';
  } finally {
    await dispatcher.destroy();
  }
}

/** The add-ons keep the port in a setting of its own. */
function hostOf(server: string): string | undefined {
  return unlessRefused(() => new URL(originOf(server)).hostname);
}

export class CopyJudge {
  readonly #accepted: readonly ConnectionTarget[];
  readonly #handshake = memoize((key: string) => handshake(...(JSON.parse(key) as [string, string])));

  constructor(accepted: readonly ConnectionTarget[]) {
    this.#accepted = accepted;
  }

  /** `own` is the origin of the cluster's vCenter. No server is contacted that only a copy names. */
  #originOf({ server }: Copy, own: string): string | undefined {
    if (server === undefined) return own;
    const host = hostOf(server);
    return [own, ...this.#accepted.map(({ origin }) => origin)].find((origin) => hostOf(origin) === host);
  }

  password(copy: Copy, own: string): Verdict {
    const wanted = this.#originOf(copy, own);
    const known = this.#accepted.filter(
      ({ origin, credentials }) =>
        origin === wanted && credentials.username.toLowerCase() === copy.username?.toLowerCase(),
    );
    if (known.length === 0) return 'unknown';
    return known.some(({ credentials }) => credentials.password === copy.password) ? 'current' : 'stale';
  }

  async thumbprint(copy: Copy, own: string): Promise<Verdict> {
    const origin = this.#originOf(copy, own);
    if (!origin) return 'unknown';
    // The add-ons compare it as text, so in any other spelling it matches no certificate.
    const isSpelledRight = /^([\dA-F]{2}:)+[\dA-F]{2}$/.test(copy.thumbprint ?? '');
    return this.#handshake(JSON.stringify([origin, isSpelledRight ? copy.thumbprint : 'none']));
  }
}
