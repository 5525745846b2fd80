// Chooses one account for a vCenter, so that logins do not grow with the number of clusters.
import { providerErrorOf } from '../common/errors.ts';
import { type AccountUse, accountUsesOf } from '../orphans/accounts.ts';
import type { Management } from '../resolve/command/management-cluster.ts';
import { statedTarget, type VCenter, type VCenterFlags } from '../resolve/command/vcenters.ts';
import { NoAnswer } from '../vsphere/errors.ts';
import { isSameServer } from '../vsphere/transport/address.ts';

/** The account of --server is the only one for its vCenter. The manager's comes last, for a zone that no cluster uses yet. */
export function accountsOf(management: Management, flags: Partial<VCenterFlags>): AccountUse[] {
  const { caches, access } = management;
  const ofZones = caches.zones
    .list()
    .flatMap(({ metadata, spec: { server, identityName } }): AccountUse[] => {
      if (server === undefined || identityName !== undefined) return [];
      const object = `VSphereDeploymentZone ${metadata.name}`;
      return [{ object, spec: { server }, target: () => access.targetOf(undefined, { server }) }];
    });
  const uses = [...accountUsesOf(management), ...ofZones];
  const { server } = flags;
  if (server === undefined) return uses;
  return [
    { object: 'the account of --server', spec: { server }, target: () => statedTarget({ ...flags, server }) },
    ...uses.filter(({ spec }) => !isSameServer(spec.server, server)),
  ];
}

/** Gives the first account that `suits`, and else the first that can log in. */
export async function logIn(
  { vcenters }: Pick<Management, 'vcenters'>,
  uses: readonly AccountUse[],
  server: string,
  suits: (vcenter: VCenter) => Promise<boolean>,
): Promise<VCenter> {
  const tried = new Set<VCenter['connection']>();
  let fallback: VCenter | undefined;
  let failure: Error | undefined;
  for (const use of uses.filter(({ spec }) => isSameServer(spec.server, server))) {
    try {
      const vcenter = await vcenters.connect(await use.target());
      if (tried.has(vcenter.connection)) continue;
      tried.add(vcenter.connection);
      if (await suits(vcenter)) return vcenter;
      fallback ??= vcenter;
    } catch (error) {
      failure ??= new Error(`${use.object} cannot log in: ${providerErrorOf(error).message}`);
      // Every other account would wait as long.
      if (error instanceof NoAnswer) break;
    }
  }
  if (fallback) return fallback;
  throw failure ?? new Error('no object has an account for it: give one with --server');
}
