// The vCenters of an installation, with the accounts of install-config.yaml.
import { addressOf } from '../../openshift/infrastructure.ts';
import type { Installation } from '../../openshift/install/installation.ts';
import { originOf } from '../../vsphere/address.ts';
import { trustOf } from '../stated-trust.ts';
import { type VCenter, VCenters } from '../vcenters.ts';
import type { TrustFlags } from './command.ts';

export interface Site {
  server: string;
  vcenter: VCenter;
}

/** Logs in to all of them first, and out at the end. */
export async function withSites<T>(
  { config, trusts }: Pick<Installation, 'config' | 'trusts'>,
  { insecureSkipTlsVerify }: TrustFlags,
  work: (sites: Site[]) => Promise<T>,
): Promise<T> {
  const vcenters = new VCenters({ mayAct: true });
  try {
    const sites: Site[] = [];
    for (const { server, username, password } of config.accounts) {
      const vcenter = await vcenters.connect({
        origin: originOf(addressOf(server, { vcenters: config.accounts })),
        credentials: { username, password },
        trusts: [trustOf(trusts[server] ?? {}, insecureSkipTlsVerify)],
      });
      sites.push({ server, vcenter });
    }
    return await work(sites);
  } finally {
    await vcenters.close();
  }
}
