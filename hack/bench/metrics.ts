// Reads Prometheus text: the manager's own, and the API server's timing of webhooks.

const WEBHOOK_SECONDS = 'apiserver_admission_webhook_admission_duration_seconds';

export interface WebhookReplies {
  readonly count: number;
  /** Those that took more than 100 ms, as the API server saw it. */
  readonly slow: number;
}

/** The sum of the series that have this label and value, in any letter case. */
export function total(metrics: string, name: string, label: string, value: string): number {
  const pair = `${label}="${value}"`.toLowerCase();
  return [...metrics.matchAll(new RegExp(`^${name}\\{(.*)\\} (\\S+)$`, 'gm'))]
    .filter(([, labels = '']) => labels.toLowerCase().split(',').includes(pair))
    .reduce((sum, [, , count]) => sum + Number(count), 0);
}

export function webhookRepliesBetween(before: string, after: string): WebhookReplies {
  const within = (seconds: string): number =>
    total(after, `${WEBHOOK_SECONDS}_bucket`, 'le', seconds) -
    total(before, `${WEBHOOK_SECONDS}_bucket`, 'le', seconds);
  const count = within('+Inf');
  return { count, slow: count - within('0.1') };
}
