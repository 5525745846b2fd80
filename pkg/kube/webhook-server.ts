import type { IncomingMessage } from 'node:http';
import type { Registry } from 'prom-client';
import type { AdmissionHandler, AdmissionRequest, AdmissionResponse } from './admission.ts';
import type { CertificateSource } from './certificates.ts';
import { type Address, type Answer, notFound, type RunningServer, serve } from './http-server.ts';
import type { Logger } from './log.ts';
import { counter, secondsHistogram } from './metrics.ts';
import type { TlsSettings } from './tls-settings.ts';

export interface WebhookServerOptions {
  address: Address;
  certificates: CertificateSource;
  tls?: TlsSettings;
  /** By path. */
  routes: Readonly<Record<string, AdmissionHandler>>;
  log: Logger;
  registry: Registry;
}

const apiVersion = 'admission.k8s.io/v1';
/** An old and a new object at the API server's limit of 3 MiB each, and the review around them. */
const maxBodyBytes = 7 * 1024 * 1024;

export function startWebhookServer(options: WebhookServerOptions): Promise<RunningServer> {
  const { registry, log } = options;
  const routes = new Map(Object.entries(options.routes));
  const prefix = 'controller_runtime_webhook';
  const requests = counter(registry, `${prefix}_requests_total`, 'Admission requests.', ['webhook', 'code']);
  const seconds = secondsHistogram(registry, `${prefix}_latency_seconds`, 'Time per admission.', ['webhook']);

  return serve({ ...options, name: 'webhook' }, async (webhook, request) => {
    const handler = routes.get(webhook);
    if (!handler) return notFound;
    const started = performance.now();
    const answer = await review(request, handler, log);
    requests.inc({ webhook, code: answer.code });
    seconds.observe({ webhook }, (performance.now() - started) / 1000);
    return answer;
  });
}

async function review(http: IncomingMessage, handler: AdmissionHandler, log: Logger): Promise<Answer> {
  if (http.method !== 'POST') return { code: 405, body: 'use POST\n' };
  if (!http.headers['content-type']?.startsWith('application/json')) {
    return { code: 415, body: 'send application/json\n' };
  }
  const body = await readBody(http);
  if (body === undefined) return { code: 413, body: `send at most ${maxBodyBytes} bytes\n` };
  const request = requestIn(body);
  if (!request) return { code: 400, body: `send an AdmissionReview of ${apiVersion} with a request\n` };

  let response: AdmissionResponse;
  try {
    response = await handler(request);
  } catch (error) {
    const { kind, namespace, name } = request;
    log.error('admission failed', { kind: kind.kind, namespace, name, error });
    const message = `cannot check ${kind.kind} "${name ?? ''}": see the log of the webhook's manager`;
    response = { allowed: false, status: { status: 'Failure', code: 500, reason: 'InternalError', message } };
  }
  return {
    code: 200,
    contentType: 'application/json',
    body: JSON.stringify({
      apiVersion,
      kind: 'AdmissionReview',
      response: { uid: request.uid, ...response },
    }),
  };
}

/** Undefined as soon as the body is too large; the rest is read and dropped so that the sender hears why. */
function readBody(request: IncomingMessage): Promise<string | undefined> {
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

function requestIn(body: string): AdmissionRequest | undefined {
  try {
    const review = JSON.parse(body) as { apiVersion?: string; request?: Partial<AdmissionRequest> };
    const isReview = review.apiVersion === apiVersion && review.request?.uid && review.request.kind;
    return isReview ? (review.request as AdmissionRequest) : undefined;
  } catch {
    return undefined;
  }
}
