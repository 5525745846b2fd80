import type { RequestOptions } from 'node:https';
import { createSecureContext } from 'node:tls';
import { isDeepStrictEqual } from 'node:util';
import type { KubeConfig } from '@kubernetes/client-node';
import { type Dispatcher, Pool, ProxyAgent } from 'undici';
import { onAbort } from './timing.ts';

export interface Exchange {
  method: 'GET' | 'POST' | 'PATCH' | 'DELETE';
  path: string;
  headers: Record<string, string>;
  body?: string;
  signal?: AbortSignal;
  /** For the whole exchange, or with `onChunk` for each silence in it. */
  timeoutMs: number;
  /** Takes a successful reply as it arrives. Throwing ends the exchange. */
  onChunk?: (chunk: Buffer) => void;
}

export interface Reply {
  code: number;
  retryAfter: string | undefined;
  text: string;
}

interface Credentials {
  dispatcher: Dispatcher;
  headers: Record<string, string>;
}

/** KubeConfig reads files and builds an agent whenever it is asked, which is too dear for every request. */
const credentialsLifeMs = 10_000;

/** Kept-alive HTTP to one API server, with the credentials that its kubeconfig gives at the time. */
export class Connection {
  readonly server: URL;
  readonly #config: KubeConfig;
  readonly #proxyUrl: string | undefined;
  readonly #pathPrefix: string;
  readonly #dispatchers = new Set<Dispatcher>();
  #current: { dispatcher: Dispatcher; tls: object } | undefined;
  #credentials: Promise<Credentials> | undefined;
  #credentialsExpire = 0;
  #closed = false;

  constructor(config: KubeConfig) {
    const cluster = config.getCurrentCluster();
    if (!cluster || !/^https?:\/\//.test(cluster.server) || !URL.canParse(cluster.server)) {
      throw new Error(
        `kubeconfig: the server of cluster "${cluster?.name}" must be a URL like https://HOST:PORT`,
      );
    }
    this.#config = config;
    this.#proxyUrl = cluster.proxyUrl;
    this.server = new URL(cluster.server);
    this.#pathPrefix = this.server.pathname.replace(/\/$/, '');
  }

  /** Uses undici's callbacks, since a stream and an AbortController per request cost more than the rest. */
  async send({ method, path, headers, body, signal, timeoutMs, onChunk }: Exchange): Promise<Reply> {
    signal?.throwIfAborted();
    let timer: NodeJS.Timeout | undefined;
    let stopListening: (() => void) | undefined;
    try {
      return await new Promise<Reply>((resolve, reject) => {
        const chunks: Buffer[] = [];
        const reply: Reply = { code: 0, retryAfter: undefined, text: '' };
        let running: Dispatcher.DispatchController | undefined;
        let givenUp: Error | undefined;
        const giveUp = (error: Error): void => {
          givenUp = error;
          reject(error);
          running?.abort(error);
        };
        const failure = (what: string, options?: ErrorOptions): Error =>
          new Error(`${method} ${this.server.origin}${path.split('?')[0]}: ${what}`, options);
        const fail = (cause: Error): void => reject(failure(cause.message || cause.name, { cause }));
        timer = setTimeout(() => giveUp(failure(`no answer in ${Math.round(timeoutMs)} ms`)), timeoutMs);
        stopListening = onAbort(signal, () => giveUp(signal?.reason as Error));

        const handler: Dispatcher.DispatchHandler = {
          onRequestStart: (controller) => {
            running = controller;
            if (givenUp) controller.abort(givenUp);
          },
          onResponseStart: (_, code, replyHeaders) => {
            reply.code = code;
            reply.retryAfter = replyHeaders['retry-after']?.toString();
            if (code === 401) this.#credentialsExpire = 0;
          },
          onResponseData: (_, chunk) => {
            if (givenUp) return;
            if (!onChunk || reply.code !== 200) {
              chunks.push(chunk);
              return;
            }
            timer?.refresh();
            try {
              onChunk(chunk);
            } catch (error) {
              giveUp(error as Error);
            }
          },
          onResponseEnd: () => {
            reply.text = Buffer.concat(chunks).toString('utf8');
            resolve(reply);
          },
          onResponseError: (_, error) => fail(error),
        };
        this.#freshCredentials()
          .then(({ dispatcher, headers: identity }) => {
            if (givenUp) return;
            const { origin } = this.server;
            dispatcher.dispatch(
              { origin, method, path: this.#pathPrefix + path, headers: { ...identity, ...headers }, body },
              handler,
            );
          })
          .catch(fail);
      });
    } finally {
      clearTimeout(timer);
      stopListening?.();
    }
  }

  /** Ends every connection, and fails the calls in flight. */
  async close(): Promise<void> {
    this.#closed = true;
    await Promise.all([...this.#dispatchers].map((dispatcher) => dispatcher.destroy()));
  }

  #freshCredentials(): Promise<Credentials> {
    const now = performance.now();
    if (!this.#credentials || now >= this.#credentialsExpire) {
      this.#credentialsExpire = now + credentialsLifeMs;
      this.#credentials = this.#readCredentials().catch((error: unknown) => {
        this.#credentialsExpire = 0;
        throw error;
      });
    }
    return this.#credentials;
  }

  async #readCredentials(): Promise<Credentials> {
    const options: RequestOptions = {};
    await this.#config.applyToHTTPSOptions(options);
    if (this.#closed) throw new Error('the client is closed');
    const headers: Record<string, string> = { 'user-agent': 'capv-ts' };
    // A token file may end in a newline.
    for (const [name, value] of Object.entries(options.headers ?? {})) headers[name] = String(value).trim();
    if (options.auth) headers.Authorization ??= `Basic ${Buffer.from(options.auth).toString('base64')}`;
    return { dispatcher: this.#dispatcherFor(options), headers };
  }

  #dispatcherFor({ ca, cert, key, servername, rejectUnauthorized = true }: RequestOptions): Dispatcher {
    const tls = { ca, cert, key };
    const previous = this.#current;
    if (previous && isDeepStrictEqual(previous.tls, tls)) return previous.dispatcher;

    const connect = { secureContext: createSecureContext(tls), servername, rejectUnauthorized };
    // `send` owns the deadlines. Idle connections go well before the API server's 90 seconds.
    const timeouts = { headersTimeout: 0, bodyTimeout: 0, keepAliveTimeout: 30_000 };
    const dispatcher = this.#proxyUrl
      ? new ProxyAgent({ uri: this.#proxyUrl, requestTls: connect, ...timeouts })
      : new Pool(this.server.origin, { connect, ...timeouts });
    this.#current = { dispatcher, tls };
    this.#dispatchers.add(dispatcher);
    if (previous) {
      // Calls and watches under way finish with the old certificate.
      const forget = (): boolean => this.#dispatchers.delete(previous.dispatcher);
      previous.dispatcher.close().then(forget, forget);
    }
    return dispatcher;
  }
}
