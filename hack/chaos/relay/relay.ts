// Passes one subject's requests on to a server, and lets a fault get in between.
import { once } from 'node:events';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { type Agent, createServer, request, type Server } from 'node:https';
import type { Socket } from 'node:net';
import { buffer } from 'node:stream/consumers';
import type { KeyPair } from '../../sandbox/pki.ts';
import type { Call, Relay, Withholding } from '../types.ts';
import type { Meaning, Mutation, Request } from './requests.ts';

export interface Route {
  /** Of the server that a request is for. */
  originOf(incoming: IncomingMessage): string;
  meaningOf(request: Request): Meaning;
  readonly agent: Agent;
}

export interface Observer {
  /** Hears of each request but a watch, and gives what to call at its end. */
  onRequest(request: Request, meaning: Meaning): () => void;
  /** Calls `deliver` or not, and says whether the subject gets the reply. */
  onMutation(call: Mutation & Request, deliver: () => Promise<Call['reply']>): Promise<boolean>;
}

interface Watch {
  readonly resource: string;
  readonly response: ServerResponse;
  /** What has come from the server and not gone on yet; `null` is the end. */
  readonly waiting: (Buffer | null)[];
}

interface Hold {
  readonly resource?: string;
  holdsAny: boolean;
  wasBypassed: boolean;
}

export class HttpsRelay implements Relay {
  readonly server: Server;
  /** How many requests have come. */
  requests = 0;
  /** How many times it has left the subject without an answer on purpose. */
  cuts = 0;
  readonly #route: Route;
  readonly #observer: Observer;
  readonly #sockets = new Set<Socket>();
  readonly #watches = new Set<Watch>();
  readonly #holds = new Set<Hold>();
  #outages = 0;

  constructor(serving: KeyPair, route: Route, observer: Observer) {
    this.#route = route;
    this.#observer = observer;
    this.server = createServer({ ...serving, keepAliveTimeout: 0, noDelay: true }, (incoming, response) => {
      // Whichever side has gone away, the other learns of it as it would without a relay.
      this.#pass(incoming, response).catch(() => response.destroy());
    });
    this.server.on('connection', (socket: Socket) => {
      this.#sockets.add(socket.once('close', () => this.#sockets.delete(socket)));
      if (this.#outages > 0) this.#cut(socket);
    });
  }

  isWatching(resource: string): boolean {
    return [...this.#watches].some((watch) => watch.resource === resource);
  }

  dropWatches(): number {
    const watches = [...this.#watches];
    for (const { response } of watches) this.#cut(response);
    return watches.length;
  }

  goDown(): () => void {
    this.#outages++;
    for (const socket of this.#sockets) this.#cut(socket);
    return () => {
      this.#outages--;
    };
  }

  withhold(resource?: string): Withholding {
    const hold = {
      resource: resource && this.isWatching(resource) ? resource : undefined,
      holdsAny: false,
      wasBypassed: false,
      release: (): void => {
        this.#holds.delete(hold);
        for (const watch of this.#watches) this.#flush(watch);
      },
    };
    this.#holds.add(hold);
    return hold;
  }

  close(): void {
    this.goDown();
    this.server.close();
    this.#route.agent.destroy();
  }

  #cut(connection: Socket | ServerResponse): void {
    this.cuts++;
    connection.destroy();
  }

  async #pass(incoming: IncomingMessage, response: ServerResponse): Promise<void> {
    this.requests++;
    const bytes = await buffer(incoming);
    const asked = { method: incoming.method ?? '', path: incoming.url ?? '', body: bytes.toString() };
    const meaning = this.#route.meaningOf(asked);
    if (meaning.kind === 'watch') return this.#stream(incoming, bytes, response, meaning.resource);
    if (meaning.kind === 'taskRead') for (const hold of this.#holds) hold.wasBypassed = true;

    let answer = (): void => {};
    const deliver = async (): Promise<Call['reply']> => {
      const reply = await this.#send(incoming, bytes);
      const [status, body] = [Number(reply.statusCode), await buffer(reply)];
      answer = () => void response.writeHead(status, reply.headers).end(body);
      return { status, body: body.toString() };
    };
    const onEnd = this.#observer.onRequest(asked, meaning);
    try {
      const isAnswered =
        meaning.kind === 'mutation'
          ? await this.#observer.onMutation({ ...asked, ...meaning }, deliver)
          : await deliver();
      if (isAnswered) answer();
      else this.#cut(response);
    } finally {
      onEnd();
    }
  }

  async #send(incoming: IncomingMessage, body: Buffer, signal?: AbortSignal): Promise<IncomingMessage> {
    const sent = request(this.#route.originOf(incoming) + (incoming.url ?? ''), {
      method: incoming.method,
      headers: incoming.headers,
      agent: this.#route.agent,
      signal,
    });
    // A failure after the reply has begun shows on the reply.
    const [reply] = await once(sent.on('error', () => {}).end(body), 'response');
    return reply as IncomingMessage;
  }

  async #stream(
    incoming: IncomingMessage,
    body: Buffer,
    response: ServerResponse,
    resource: string,
  ): Promise<void> {
    const watch: Watch = { resource, response, waiting: [] };
    const left = new AbortController();
    this.#watches.add(watch);
    response.once('close', () => {
      this.#watches.delete(watch);
      if (!response.writableEnded) left.abort();
    });
    const reply = await this.#send(incoming, body, left.signal);
    response.writeHead(Number(reply.statusCode), reply.headers).flushHeaders();
    for await (const chunk of reply) {
      watch.waiting.push(chunk as Buffer);
      this.#flush(watch);
    }
    watch.waiting.push(null);
    this.#flush(watch);
  }

  #flush({ resource, response, waiting }: Watch): void {
    if (waiting.length === 0) return;
    const holds = [...this.#holds].filter((hold) => (hold.resource ?? resource) === resource);
    for (const hold of holds) hold.holdsAny = true;
    if (holds.length > 0) return;
    for (const chunk of waiting.splice(0)) {
      if (chunk) response.write(chunk);
      else response.end();
    }
  }
}
