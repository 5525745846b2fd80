// Stands in for cert-manager: issues each Certificate, and injects its CA where an annotation asks.
import type { KubeClient } from '../../../pkg/kube/client/client.ts';
import { secrets } from '../../../pkg/kube/core.ts';
import type { KubeObject } from '../../../api/objects.ts';
import { standInForCertManager } from '../full-install.ts';
import { createAuthority } from '../pki.ts';
import { type Loop, repeat } from '../repeat.ts';
import { crds, resourceOf, webhookConfigurations } from '../resources.ts';

interface Certificate extends KubeObject {
  spec: { secretName: string; dnsNames: string[] };
}

const certificates = resourceOf<Certificate>('cert-manager.io/v1', 'Certificate', true);
const INJECT = 'cert-manager.io/inject-ca-from';

export async function startCertManager(client: KubeClient): Promise<Loop> {
  await standInForCertManager(client);
  const authority = await createAuthority('webhooks', 'ECDSA');
  const caBundle = btoa(authority.cert);
  return repeat(async () => {
    const issued = new Set<string>();
    for (const { metadata, spec } of (await client.list(certificates)).items) {
      issued.add(`${metadata.namespace}/${metadata.name}`);
      const secret = { namespace: metadata.namespace, name: spec.secretName };
      if (await client.get(secrets, secret)) continue;
      const { cert, key } = await authority.issue({ commonName: metadata.name, hosts: spec.dnsNames });
      await client.create(secrets, {
        metadata: secret,
        data: { 'tls.crt': btoa(cert), 'tls.key': btoa(key) },
      });
    }
    const asks = ({ metadata }: KubeObject): boolean => issued.has(metadata.annotations?.[INJECT] ?? '');
    for (const resource of webhookConfigurations) {
      for (const { metadata, webhooks } of (await client.list(resource)).items.filter(asks)) {
        if (webhooks.every(({ clientConfig }) => clientConfig.caBundle === caBundle)) continue;
        await client.patch(resource, metadata, {
          webhooks: webhooks.map((each) => ({ ...each, clientConfig: { ...each.clientConfig, caBundle } })),
        });
      }
    }
    for (const { metadata, spec } of (await client.list(crds)).items.filter(asks)) {
      const webhook = spec.conversion?.webhook;
      if (webhook && webhook.clientConfig.caBundle !== caBundle)
        await client.patch(crds, metadata, {
          spec: { conversion: { webhook: { clientConfig: { caBundle } } } },
        });
    }
    return {};
  }, 5000);
}
