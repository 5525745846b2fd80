import type { IncomingMessage } from 'node:http';
import type { Registry } from 'prom-client';
import { z } from 'zod';
import type { AdmissionHandler, AdmissionRequest, AdmissionResponse } from './admission.ts';
import type { CertificateSource } from './certificates.ts';
import { type ConversionRequest, convertAll, type Converter } from './conversion.ts';
import { type Address, type Answer, notFound, type RunningServer, serve } from './http-server.ts';
import { exceededLimit } from './json-limits.ts';
import type { Logger } from './log.ts';
import { counter, secondsHistogram } from './metrics.ts';
import { RequestBodies } from './request-bodies.ts';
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
  maxValues: number;
  /** What `respond` counts on. */
  shape: z.ZodType;
  respond(request: Request): object | Promise<object>;
}

const mebibyte = 1024 * 1024;
const maxDepth = 200;
/** Room for two of the largest reviews. */
const maxBytesUnderWay = 128 * mebibyte;

const uid = z.string().min(1).max(256);
const optionalText = z.string().optional();

const admissionShape = z.object({
  uid,
  kind: z.object({ group: z.string(), kind: z.string() }),
  name: optionalText,
  namespace: optionalText,
  object: z.object({}).nullish(),
  oldObject: z.object({}).nullish(),
});

const conversionShape = z.object({
  uid,
  desiredAPIVersion: z.string(),
  objects: z.array(
    z.object({
      kind: optionalText,
      metadata: z
        .object({
          name: optionalText,
          namespace: optionalText,
          annotations: z.record(z.string(), z.string()).optional(),
        })
        .nullish(),
    }),
  ),
});

export function startWebhookServer(options: WebhookServerOptions): Promise<RunningServer> {
  const { registry, log, convert } = options;
  const bodies = new RequestBodies(maxBytesUnderWay);
  const routes = new Map<string, (http: IncomingMessage) => Promise<Answer>>();
  for (const [path, handler] of Object.entries(options.routes))
    routes.set(path, (http) => review(http, bodies, admissionReviewer(handler, log)));
  if (convert) routes.set('/convert', (http) => review(http, bodies, conversionReviewer(convert)));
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
    maxValues: 500_000,
    shape: admissionShape,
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
    maxValues: 4_000_000,
    shape: conversionShape,
    respond: (request) => convertAll(request, convert),
  };
}

async function review<Request extends { uid: string }>(
  http: IncomingMessage,
  bodies: RequestBodies,
  reviewer: Reviewer<Request>,
): Promise<Answer> {
  const { apiVersion, kind, maxBodyBytes, maxValues } = reviewer;
  if (http.method !== 'POST') return { code: 405, body: 'use POST\n' };
  if (!http.headers['content-type']?.startsWith('application/json')) {
    return { code: 415, body: 'send application/json\n' };
  }
  const body = await bodies.read(http, maxBodyBytes);
  if (!Buffer.isBuffer(body)) return body;
  const exceeded = exceededLimit(body, { maxDepth, maxValues });
  if (exceeded === 'maxDepth') return { code: 413, body: `send at most ${maxDepth} levels of nesting\n` };
  if (exceeded === 'maxValues') return { code: 413, body: `send at most ${maxValues} values\n` };
  const request = requestIn(body.toString(), reviewer);
  if (!request) return { code: 400, body: `send one ${kind} of ${apiVersion} with a request\n` };
  const response = { uid: request.uid, ...(await reviewer.respond(request)) };
  return { code: 200, contentType: 'application/json', body: JSON.stringify({ apiVersion, kind, response }) };
}

function requestIn<Request extends { uid: string }>(
  body: string,
  reviewer: Reviewer<Request>,
): Request | undefined {
  try {
    const { apiVersion, request } = JSON.parse(body) as { apiVersion?: string; request?: unknown };
    const isReview = apiVersion === reviewer.apiVersion && reviewer.shape.safeParse(request).success;
    return isReview ? (request as Request) : undefined;
  } catch {
    return undefined;
  }
}
