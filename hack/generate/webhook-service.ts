// How the API server reaches the manager's webhooks, and comes to trust them.

const namespace = 'capv-system';

export const caInjection = { 'cert-manager.io/inject-ca-from': `${namespace}/capv-serving-cert` };

export function clientConfig(path: string): object {
  return { service: { name: 'capv-webhook-service', namespace, path } };
}
