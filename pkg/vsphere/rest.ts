import { z } from 'zod';
import { VSphereError } from './errors.ts';
import type { HttpRequest } from './http.ts';
import { Renewable } from './renewable.ts';
import type { SessionOptions } from './session.ts';

const sessionPath = '/rest/com/vmware/cis/session';

const errorBody = z.object({
  value: z.object({ messages: z.array(z.object({ default_message: z.string() })) }),
});

export class RestError extends VSphereError {
  readonly status: number;

  constructor(action: string, status: number, body: unknown) {
    const messages = errorBody.safeParse(body).data?.value.messages ?? [];
    const text = messages.map((message) => ` ${message.default_message}`).join('');
    super(status === 403 ? 'PermissionDenied' : 'TaskFailed', `${action} failed with HTTP ${status}.${text}`);
    this.status = status;
  }
}

function isUnauthenticated(error: unknown): boolean {
  return error instanceof RestError && error.status === 401;
}

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** vCenter's /rest API, which has a session of its own. It logs in only when first used. */
export class RestClient {
  readonly #options: SessionOptions;
  readonly #session = new Renewable(() => this.#logIn(), isUnauthenticated);

  constructor(options: SessionOptions) {
    this.#options = options;
  }

  /** Gives the reply's `value`, checked against `shape`. */
  post<T>(action: string, path: string, body: unknown, shape: z.ZodType<T>): Promise<T> {
    return this.#session.run((token) => {
      const headers = { 'vmware-api-session-id': token, 'content-type': 'application/json' };
      const { signal } = this.#options;
      return this.#send({ action, method: 'POST', path, headers, body: JSON.stringify(body), signal }, shape);
    });
  }

  async logOut(timeoutMs: number): Promise<void> {
    const token = await this.#session.take();
    if (token === undefined) return;
    const headers = { 'vmware-api-session-id': token };
    await this.#send(
      { action: 'RestLogout', method: 'DELETE', path: sessionPath, headers, timeoutMs },
      z.unknown(),
    );
  }

  #logIn(): Promise<string> {
    const { http, credentials, guard, signal } = this.#options;
    const basic = Buffer.from(`${credentials.username}:${credentials.password}`).toString('base64');
    const headers = { authorization: `Basic ${basic}`, 'vmware-use-header-authn': 'true' };
    return guard.attempt(http.origin, credentials, async () => {
      signal.throwIfAborted();
      try {
        return await this.#send(
          { action: 'RestLogin', method: 'POST', path: sessionPath, headers },
          z.string(),
        );
      } catch (error) {
        if (isUnauthenticated(error)) return undefined;
        throw error;
      }
    });
  }

  #send<T>(request: HttpRequest, shape: z.ZodType<T>): Promise<T> {
    return this.#options.http.exchange(request, async (reply) => {
      // Errors from a proxy, and some of vCenter's own, are not JSON.
      const text = await reply.body.text();
      const body = parseJson(text);
      if (reply.statusCode >= 300) throw new RestError(request.action, reply.statusCode, body);
      const parsed = shape.safeParse((body as { value?: unknown } | null | undefined)?.value);
      if (!parsed.success || (text !== '' && body === undefined))
        throw new Error('the reply is not of the expected form');
      return parsed.data;
    });
  }
}
