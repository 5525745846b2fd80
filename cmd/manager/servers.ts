// The manager's servers run on every replica, leader or not.
import type { Registry } from 'prom-client';
import { convert } from '../../api/conversion/convert.ts';
import type { Readiness } from '../../controllers/manager/readiness.ts';
import type { Logger } from '../../pkg/common/log.ts';
import type { KubeClient } from '../../pkg/kube/client/client.ts';
import { CertificateSource } from '../../pkg/kube/server/certificates.ts';
import { startDiagnosticsServer } from '../../pkg/kube/server/diagnostics-server.ts';
import { startHealthServer } from '../../pkg/kube/server/health-server.ts';
import type { RunningServer } from '../../pkg/kube/server/http-server.ts';
import { tlsSettings } from '../../pkg/kube/server/tls-settings.ts';
import { startWebhookServer } from '../../pkg/kube/server/webhook-server.ts';
import { admissionRoutes } from './admission-routes.ts';
import type { ManagerFlags } from './flags.ts';

export interface ServerDependencies {
  client: KubeClient;
  log: Logger;
  registry: Registry;
  readiness: Readiness;
  /** This signal aborts when the manager begins to stop. */
  signal: AbortSignal;
}

/** Each server is yielded as it starts, so that the caller can close it even if a later one fails. */
export async function* startServers(
  flags: ManagerFlags,
  dependencies: ServerDependencies,
): AsyncGenerator<RunningServer> {
  const { client, log, registry, readiness, signal } = dependencies;
  const tls = tlsSettings(flags.tlsMinVersion, flags.tlsCipherSuites, flags.tlsCurvePreferences);
  let source: CertificateSource | undefined;
  const loadCertificates = async (): Promise<CertificateSource> => {
    if (source) return source;
    const { webhookCertDir: certDir, webhookCertName: certName, webhookKeyName: keyName } = flags;
    source = await CertificateSource.load({ certDir, certName, keyName, log });
    void source.run(signal);
    return source;
  };

  if (flags.webhookPort !== 0) {
    const address = { host: flags.webhookHost, port: flags.webhookPort };
    const certificates = await loadCertificates();
    const routes = admissionRoutes(client, flags.unknownFailureDomain === 'refuse');
    yield await startWebhookServer({ address, certificates, tls, routes, convert, log, registry });
  }
  if (flags.diagnosticsAddress !== 'off') {
    const security = flags.insecureDiagnostics
      ? 'insecure'
      : { client, tls, certificates: await loadCertificates() };
    yield await startDiagnosticsServer({ address: flags.diagnosticsAddress, registry, log, security });
  }
  // The health server starts last, so that a ready pod is one that serves the webhooks.
  if (flags.healthAddr !== 'off') {
    yield await startHealthServer({
      address: flags.healthAddr,
      readiness: { running: () => !signal.aborted, ...readiness.checks },
      separate: readiness.separateChecks,
      log,
    });
  }
}
