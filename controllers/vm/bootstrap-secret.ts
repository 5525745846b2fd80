import type { KubeClient } from '../../pkg/kube/client/client.ts';
import { readBootstrapSecret } from '../../pkg/resolve/vm/claim.ts';
import { settingsOfSecret } from '../../pkg/vm/bootstrap-data.ts';
import type { Run } from './run.ts';

export async function readBootstrap(
  client: KubeClient,
  { object, connection: { signal } }: Run,
): Promise<Record<string, string>> {
  const secret = await readBootstrapSecret(object, { client, signal });
  return secret ? settingsOfSecret(secret.name, secret.data) : {};
}
