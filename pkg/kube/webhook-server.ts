import type { IncomingMessage } from 'node:http';
import type { Registry } from 'prom-client';
import type { AdmissionHandler, AdmissionRequest, AdmissionResponse } from './admission.ts';
import type { CertificateSource } from './certificates.ts';
import { type ConversionRequest, convertAll, type Converter } from './conversion.ts';
import { type Address, type Answer, notFound, type RunningServer, serve } from './http-server.ts';
import { isJsonObject } from './json.ts';
import type { Logger } from './log.ts';
import { counter, secondsHistogram } from './metrics.ts';
import type { TlsSettings } from './tls-settings.ts';

export interface WebhookServerOptions {
  address: Address;
  certificates: CertificateSource;
  tls?: TlsSettings;
  /** By path. */
  routes: Readonly<Record<string, AdmissionHandler>>;
  /** Served at /convert. */
  convert?: Converter;
  log: Logger;
  registry: Registry;
}

/** One sort of review, and how to answer it. */
interface Reviewer<Request extends { uid: string }> {
  apiVersion: string;
  kind: string;
  maxBodyBytes: number;
  isComplete(request: Partial<Request>): boolean;
  respond(request: Request): object | Promise<object>;
}

const mebibyte = 1024 * 1024;

export function startWebhookServer(options: WebhookServerOptions): Promise<RunningServer> {
  const { registry, log, convert } = options;
  const routes = new Map<string, (http: IncomingMessage) => Promise<Answer>>();
  for (const [path, handler] of Object.entries(options.routes))
    routes.set(path, (http) => review(http, admissionReviewer(handler, log)));
  if (convert) routes.set('/convert', (http) => review(http, conversionReviewer(convert)));
  const prefix = 'controller_runtime_webhook';
  const requests = counter(registry, `${prefix}_requests_total`, 'Webhook requests.', ['webhook', 'code']);
  const seconds = secondsHistogram(registry, `${prefix}_latency_seconds`, 'Time per request.', ['webhook']);

  return serve({ ...options, name: 'webhook' }, async (webhook, request) => {
    const route = routes.get(webhook);
    if (!route) return notFound;
    const started = performance.now();
    const answer = await route(request);
    requests.inc({ webhook, code: answer.code });
    seconds.observe({ webhook }, (performance.now() - started) / 1000);
    return answer;
  });
}

function admissionReviewer(handler: AdmissionHandler, log: Logger): Reviewer<AdmissionRequest> {
  return {
    apiVersion: 'admission.k8s.io/v1',
    kind: 'AdmissionReview',
    // An old and a new object at the API server's limit of 3 MiB each, and the review around them.
    maxBodyBytes: 7 * mebibyte,
    isComplete: ({ kind }) => Boolean(kind),
    async respond(request): Promise<AdmissionResponse> {
      try {
        return await handler(request);
      } catch (error) {
        const { kind, namespace, name } = request;
        log.error('admission failed', { kind: kind.kind, namespace, name, error });
        const message = `cannot check ${kind.kind} "${name ?? ''}": see the log of the webhook's manager`;
        return { allowed: false, status: { status: 'Failure', code: 500, reason: 'InternalError', message } };
      }
    },
  };
}

function conversionReviewer(convert: Converter): Reviewer<ConversionRequest> {
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'ConversionReview',
    // A whole list comes in one review.
    maxBodyBytes: 64 * mebibyte,
    isComplete: ({ desiredAPIVersion, objects }) =>
      typeof desiredAPIVersion === 'string' && Array.isArray(objects) && objects.every(isJsonObject),
    respond: (request) => convertAll(request, convert),
  };
}

async function review<Request extends { uid: string }>(
  http: IncomingMessage,
  reviewer: Reviewer<Request>,
): Promise<Answer> {
  const { apiVersion, kind, maxBodyBytes } = reviewer;
  if (http.method !== 'POST') return { code: 405, body: 'use POST\n' };
  if (!http.headers['content-type']?.startsWith('application/json')) {
    return { code: 415, body: 'send application/json\n' };
  }
  const body = await readBody(http, maxBodyBytes);
  if (body === undefined) return { code: 413, body: `send at most ${maxBodyBytes} bytes\n` };
  const request = requestIn(body, reviewer);
  if (!request) return { code: 400, body: `send one ${kind} of ${apiVersion} with a request\n` };
  const response = { uid: request.uid, ...(await reviewer.respond(request)) };
  return { code: 200, contentType: 'application/json', body: JSON.stringify({ apiVersion, kind, response }) };
}

/** Undefined as soon as the body is too large; the rest is read and dropped so that the sender hears why. */
function readBody(request: IncomingMessage, maxBodyBytes: number): Promise<string | undefined> {
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    let bytes = 0;
    request.on('data', (chunk: Buffer) => {
      bytes += chunk.length;
      if (bytes <= maxBodyBytes) chunks.push(chunk);
      else resolve(undefined);
    });
    request.on('end', () => resolve(Buffer.concat(chunks).toString('utf8')));
    request.on('error', reject);
  });
}

function requestIn<Request extends { uid: string }>(
  body: string,
  reviewer: Reviewer<Request>,
): Request | undefined {
  try {
    const { apiVersion, request } = JSON.parse(body) as { apiVersion?: string; request?: Partial<Request> };
    const isReview = apiVersion === reviewer.apiVersion && request?.uid && reviewer.isComplete(request);
    return isReview ? (request as Request) : undefined;
  } catch {
    return undefined;
  }
}
