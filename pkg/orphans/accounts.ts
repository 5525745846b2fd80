// Finds the vCenters in use and the accounts that reach them. Each account may see different VMs.
import { keyBy } from 'es-toolkit/array';
import { keyOf } from '../../api/objects.ts';
import type { VSphereVMSpec } from '../../api/v1beta2/vsphere-vm.ts';
import { providerErrorOf } from '../common/errors.ts';
import type { Caches } from '../resolve/caches.ts';
import { type Access, vmTargetOf } from '../resolve/credentials/access.ts';
import { clusterKeyOf, isInShard, ownerKey, type Relations } from '../resolve/relations.ts';
import type { Connection } from '../vsphere/connection/connection.ts';
import type { ConnectionTarget } from '../vsphere/connection/pool.ts';
import { originOf } from '../vsphere/transport/address.ts';

export interface ObjectCaches {
  caches: Caches;
  relations: Relations;
  access: Access;
  namespace?: string;
  watchFilter?: string;
}

/** An account use is how one object logs in to a vCenter. */
export interface AccountUse {
  /** This is the object's kind and key. */
  object: string;
  namespace?: string;
  /** This is the key of the object's Cluster. */
  cluster?: string;
  /** A VSphereVM of that cluster needs these fields to log in the same way. */
  spec: Pick<VSphereVMSpec, 'thumbprint' | 'identityName'> & { server: string };
  /** No cluster or machine relies on a spare use, so it may fail if another account reaches its vCenter. */
  isSpare?: boolean;
  target(): Promise<ConnectionTarget>;
}

export interface OpenAccount {
  connection: Connection;
  uses: AccountUse[];
}

/** A search failure means that a vCenter was not searched, or only in part. */
export interface SearchFailure {
  server: string;
  message: string;
}

export function accountUsesOf(objects: ObjectCaches): AccountUse[] {
  const { caches, relations, access, namespace, watchFilter } = objects;
  const ofClusters = caches.vsphereClusters
    .list()
    .filter((cluster) => isInShard(cluster, watchFilter))
    .map((cluster): AccountUse => ({
      object: `VSphereCluster ${keyOf(cluster)}`,
      namespace: cluster.metadata.namespace,
      cluster: ownerKey(cluster, 'Cluster') ?? clusterKeyOf(cluster),
      spec: { server: cluster.spec.server },
      target: () => access.targetOf(cluster),
    }));
  const ofVms = caches.vms.list().flatMap((vm): AccountUse[] => {
    const cluster = clusterKeyOf(vm);
    const {
      server = relations.vsphereClusterOf(cluster ?? '')?.spec.server,
      thumbprint,
      identityName,
    } = vm.spec;
    if (server === undefined || !isInShard(vm, watchFilter)) return [];
    const spec = { server, thumbprint, identityName };
    const target = async (): Promise<ConnectionTarget> => vmTargetOf(objects, vm, spec);
    return [{ object: `VSphereVM ${keyOf(vm)}`, namespace: vm.metadata.namespace, cluster, spec, target }];
  });
  // Zones and identities still reach a vCenter whose last machine has gone. They belong to no namespace.
  const shared = [
    ...caches.zones.list().map((zone) => ({ holder: zone, ...zone.spec })),
    ...caches.identities
      .list()
      .flatMap((holder) =>
        (holder.spec.servers ?? []).map((server) => ({ holder, server, identityName: holder.metadata.name })),
      ),
  ].flatMap(({ holder, server, identityName }): AccountUse[] => {
    if (namespace || !server || !identityName || !isInShard(holder, watchFilter)) return [];
    const target = (): Promise<ConnectionTarget> => access.targetOfZone(server, identityName);
    return [
      { object: `${holder.kind} ${keyOf(holder)}`, spec: { server, identityName }, isSpare: true, target },
    ];
  });
  return Object.values(
    keyBy([...ofClusters, ...ofVms, ...shared], (use) =>
      JSON.stringify([use.namespace, use.cluster, use.spec]),
    ),
  );
}

export function serverOf({ spec }: Pick<AccountUse, 'spec'>): string {
  try {
    return originOf(spec.server);
  } catch {
    // The value may hold a password.
    return 'invalid';
  }
}

/** Uses with the same credentials and trust share an account. */
export async function openAccounts(
  uses: readonly AccountUse[],
  connect: (target: ConnectionTarget) => Promise<Connection>,
): Promise<{ accounts: OpenAccount[]; failures: SearchFailure[] }> {
  const attempts = await Promise.all(
    uses.map(async (use) => {
      try {
        return { use, connection: await connect(await use.target()) };
      } catch (error) {
        return { use, error: providerErrorOf(error) };
      }
    }),
  );
  const accounts = new Map<Connection, OpenAccount>();
  const failures = new Map<string, SearchFailure>();
  for (const { use, connection, error } of attempts) {
    if (connection)
      accounts.set(connection, { connection, uses: [...(accounts.get(connection)?.uses ?? []), use] });
    const server = serverOf(use);
    const isCovered = use.isSpare && attempts.some((other) => other.connection?.origin === server);
    if (error && !isCovered && !failures.has(server + error.message))
      failures.set(server + error.message, {
        server,
        message: `${use.object} cannot log in: ${error.message}`,
      });
  }
  return { accounts: [...accounts.values()], failures: [...failures.values()] };
}

/** Returns the account that the manager would use for that Cluster or namespace, and else the first. */
export function accountFor(
  accounts: readonly [OpenAccount, ...OpenAccount[]],
  { cluster, namespace }: { cluster?: string; namespace?: string },
): { connection: Connection; use?: AccountUse } {
  const logins = accounts.flatMap(({ connection, uses }) => uses.map((use) => ({ connection, use })));
  return (
    logins.findLast(({ use }) => cluster !== undefined && use.cluster === cluster) ??
    logins.find(({ use }) => namespace !== undefined && use.namespace === namespace) ??
    logins[0] ??
    accounts[0]
  );
}
