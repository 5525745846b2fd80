// The manager's listeners. They run on every replica, leader or not.
import type { Registry } from 'prom-client';
import { admissions, webhookPath } from '../../api/admission/admissions.ts';
import { judgeZoneReference, zoneReferrers } from '../../api/admission/zone-reference.ts';
import type { Machine, MachineGroup } from '../../api/cluster-api.ts';
import { convert } from '../../api/conversion/convert.ts';
import { failureDomainWebhook } from '../../controllers/openshift/set-webhook.ts';
import { type AdmissionHandler, mutating, validating } from '../kube/admission.ts';
import { CertificateSource } from '../kube/certificates.ts';
import type { KubeClient } from '../kube/client.ts';
import { startDiagnosticsServer } from '../kube/diagnostics-server.ts';
import { startHealthServer } from '../kube/health-server.ts';
import type { RunningServer } from '../kube/http-server.ts';
import type { Logger } from '../kube/log.ts';
import { tlsSettings } from '../kube/tls-settings.ts';
import { startWebhookServer } from '../kube/webhook-server.ts';
import { mapiMachineSets } from '../openshift/machine-api.ts';
import type { ManagerFlags } from './manager-flags.ts';

export interface ServerDependencies {
  client: KubeClient;
  log: Logger;
  registry: Registry;
  /** Aborted when the manager begins to stop. */
  signal: AbortSignal;
}

function admissionRoutes(flags: ManagerFlags, reader: KubeClient): Record<string, AdmissionHandler> {
  const routes: Record<string, AdmissionHandler> = {};
  for (const admission of admissions) {
    const { resource } = admission;
    if (admission.defaults)
      routes[webhookPath('mutate', resource)] = mutating(admission.defaults.bind(admission));
    if (admission.validate)
      routes[webhookPath('validate', resource)] = validating(admission.validate.bind(admission));
  }
  const refusesUnknown = flags.unknownFailureDomain === 'refuse';
  for (const { resource, path } of zoneReferrers) {
    routes[webhookPath('validate', resource)] = validating<Machine | MachineGroup>((next, previous) =>
      judgeZoneReference(next, previous, { reader, path, refusesUnknown }),
    );
  }
  routes[webhookPath('mutate', mapiMachineSets)] = failureDomainWebhook(reader, refusesUnknown);
  return routes;
}

/** Each server is yielded as it starts, so that the caller can close it even if a later one fails. */
export async function* startServers(
  flags: ManagerFlags,
  dependencies: ServerDependencies,
): AsyncGenerator<RunningServer> {
  const { client, log, registry, signal } = dependencies;
  const tls = tlsSettings(flags.tlsMinVersion, flags.tlsCipherSuites);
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
    const routes = admissionRoutes(flags, client);
    yield await startWebhookServer({ address, certificates, tls, routes, convert, log, registry });
  }
  if (flags.diagnosticsAddress !== 'off') {
    const security = flags.insecureDiagnostics
      ? 'insecure'
      : { client, tls, certificates: await loadCertificates() };
    yield await startDiagnosticsServer({ address: flags.diagnosticsAddress, registry, log, security });
  }
  // Last, so that being ready means that webhooks are served.
  if (flags.healthAddr !== 'off') {
    yield await startHealthServer({
      address: flags.healthAddr,
      readiness: { running: () => !signal.aborted },
      log,
    });
  }
}
