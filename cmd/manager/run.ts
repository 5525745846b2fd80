import { randomUUID } from 'node:crypto';
import { setMaxListeners } from 'node:events';
import { hostname } from 'node:os';
import { Registry } from 'prom-client';
import { convertibleKinds } from '../../api/conversion/kinds.ts';
import { Readiness } from '../../controllers/manager/readiness.ts';
import { runControllers } from '../../controllers/manager/run.ts';
import { createLogger, type Logger } from '../../pkg/common/log.ts';
import { connect, type KubeClient } from '../../pkg/kube/client/client.ts';
import { migrateKinds } from '../../pkg/kube/runtime/crd-migration.ts';
import { type LeaderWork, runAsLeader } from '../../pkg/kube/runtime/lease.ts';
import { shutdownSignal } from '../../pkg/kube/runtime/shutdown.ts';
import type { RunningServer } from '../../pkg/kube/server/http-server.ts';
import { CredentialsFile } from '../../pkg/resolve/credentials/file.ts';
import { enabledGates } from './feature-gates.ts';
import { type ManagerFlags, ownNamespace } from './flags.ts';
import { startServers } from './servers.ts';
import { createPool } from './vcenter-pool.ts';

interface Parts {
  client: KubeClient;
  log: Logger;
  registry: Registry;
}

function connectAs(flags: ManagerFlags, registry: Registry, mayWrite?: () => boolean): Promise<KubeClient> {
  const { kubeconfig, kubeApiQps: qps, kubeApiBurst: burst } = flags;
  const workloadRate = { qps: flags.clustercacheClientQps, burst: flags.clustercacheClientBurst };
  return connect({ kubeconfig, qps, burst, workloadRate, registry, mayWrite });
}

function migrate(flags: ManagerFlags, parts: Parts, signal: AbortSignal): Promise<void> {
  const kinds = convertibleKinds.map(({ resource, v1beta1 }) => ({
    resource,
    throughStatus: 'status' in v1beta1.shape,
  }));
  const { namespace, skipCrdMigrationPhases: skip } = flags;
  return migrateKinds(kinds, { ...parts, signal, namespace, skip });
}

async function reconcile(
  flags: ManagerFlags,
  parts: Parts,
  readiness: Readiness,
  stop: AbortSignal,
): Promise<void> {
  const managerNamespace = ownNamespace();
  const work: LeaderWork = async (signal, isHeld) => {
    setMaxListeners(0, signal);
    const defaultCredentials = await CredentialsFile.load(flags.credentialsFile);
    // This client writes only while the Lease is held. `parts.client` serves the Lease and the webhooks.
    const client = await connectAs(flags, parts.registry, isHeld);
    await Promise.all([
      defaultCredentials.run(signal),
      migrate(flags, { ...parts, client }, signal),
      runControllers(
        {
          ...parts,
          client,
          signal,
          defaultCredentials,
          managerNamespace,
          pool: createPool(flags, parts.log, parts.registry, isHeld),
          namespace: flags.namespace || undefined,
          watchFilter: flags.watchFilter,
          selfManagedNamespace: flags.selfManagedNamespace,
          kubeconfig: flags.kubeconfig,
          insecureSkipTlsVerify: flags.insecureSkipTlsVerify,
          featureGates: enabledGates(flags.featureGates),
          syncPeriodMs: flags.syncPeriod,
          orphanScanPeriodMs: flags.orphanScanPeriod,
          concurrency: {
            clusters: flags.vsphereclusterConcurrency,
            identities: flags.vsphereclusteridentityConcurrency,
            machines: flags.vspheremachineConcurrency,
            machineTemplates: flags.vspheremachinetemplateConcurrency,
            vms: flags.vspherevmConcurrency,
            zones: flags.vspheredeploymentzoneConcurrency,
          },
        },
        readiness,
      ),
    ]);
  };
  if (!flags.leaderElect) return work(stop, () => true);
  const election = {
    namespace: managerNamespace,
    name: flags.leaderElectionId,
    identity: `${hostname()}_${randomUUID()}`,
    leaseDurationMs: flags.leaderElectLeaseDuration,
    renewDeadlineMs: flags.leaderElectRenewDeadline,
    retryPeriodMs: flags.leaderElectRetryPeriod,
  };
  return runAsLeader({ ...parts, ...election }, stop, work);
}

/** Runs until SIGTERM or a failure, and gives the exit code. */
export async function runManager(
  flags: ManagerFlags,
  about: { version: string; ignoredFlags: string[] },
): Promise<number> {
  const log = createLogger({ verbosity: flags.v });
  const signal = shutdownSignal(log);
  const servers: RunningServer[] = [];
  log.info('starting', { version: about.version });
  if (about.ignoredFlags.length > 0)
    log.info("these flags of Go CAPV's have no effect", { flags: about.ignoredFlags });
  if (flags.insecureSkipTlsVerify) log.warn('vCenters without a thumbprint or CA bundle are not verified');
  try {
    const registry = new Registry();
    const client = await connectAs(flags, registry);
    const parts = { client, log, registry };
    const readiness = new Readiness();
    for await (const server of startServers(flags, { ...parts, signal, readiness })) servers.push(server);
    await reconcile(flags, parts, readiness, signal);
    log.info('stopped');
    return 0;
  } catch (error) {
    log.error('the manager cannot go on', { error });
    return 1;
  } finally {
    await Promise.all(servers.map((server) => server.close()));
  }
}
