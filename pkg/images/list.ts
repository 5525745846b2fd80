// Lists the images of every vCenter in use, with what needs each of them. It changes nothing.
import { groupBy } from '../common/collections.ts';
import { type SearchFailure, serverOf } from '../orphans/accounts.ts';
import {
  type ClusterFlags,
  type Management,
  managerCredentials,
  withClusterReader,
  withManagement,
} from '../resolve/command/management-cluster.ts';
import type { VCenter, VCenterFlags } from '../resolve/command/vcenters.ts';
import { asVSphereError } from '../vsphere/errors.ts';
import { accountsOf, logIn } from './accounts.ts';
import { readHoldings, readsEverything } from './holdings.ts';
import { readMeanings } from './lookups.ts';
import { readReferences } from './references.ts';
import { unseenVmsIn } from './unseen-vms.ts';
import { type Image, judge } from './usage.ts';

export interface ListFlags extends ClusterFlags, Partial<VCenterFlags> {}

export interface ImageList {
  servers: string[];
  images: Image[];
  failures: SearchFailure[];
}

async function identityOf({ connection }: VCenter): Promise<string> {
  const id = await connection.session.run(({ service }) => Promise.resolve(service.about.instanceUuid));
  return id || connection.origin;
}

async function list(
  management: Management,
  flags: ListFlags,
  say: (line: string) => void,
): Promise<ImageList> {
  const { references, doubts } = await readReferences(management, flags.namespace);
  const uses = accountsOf(management, flags);
  const named = references.flatMap(({ lookups }) => lookups.flatMap(({ server }) => server ?? []));
  const addresses = new Set([...uses.map(({ spec }) => spec.server), ...named]);
  const servers = new Set([...addresses].map((server) => serverOf({ spec: { server } })));
  if (servers.size === 0) throw new Error('no object names a vCenter: pass --server');

  const failures: SearchFailure[] = [];
  const attempt = async <T>(server: string, work: () => Promise<T>): Promise<T[]> => {
    try {
      return [await work()];
    } catch (error) {
      failures.push({ server, message: asVSphereError(error).message });
      return [];
    }
  };
  const logins = await Promise.all(
    [...servers].map((server) =>
      attempt(server, async () => {
        const vcenter = await logIn(management, uses, server, ({ connection }) =>
          readsEverything(connection),
        );
        return { server, vcenter, identity: await identityOf(vcenter) };
      }),
    ),
  );
  // Objects may know one vCenter by its name and by its IP address.
  const reads = groupBy(logins.flat(), ({ identity }) => identity).flatMap(([, same]) =>
    same.slice(0, 1).map(({ server, vcenter }) =>
      attempt(server, async () => {
        const { connection } = vcenter;
        const holdings = await readHoldings(connection);
        const meanings = await readMeanings(
          vcenter,
          holdings,
          same.map((each) => each.server),
          references,
        );
        return { connection, holdings: { ...holdings, ...meanings } };
      }),
    ),
  );
  const vcenters = (await Promise.all(reads)).flat();
  const unread = failures.map(({ server }) => `${server} could not be read, and may share its storage`);
  const judged = judge(
    vcenters.map(({ holdings }) => holdings),
    { references, doubts: [...doubts, ...unread] },
  );

  const candidates = judged.filter(({ image, urls }) => image.verdict === 'Unused' && urls.length > 0);
  if (candidates.length > 0) say('Searching the datastores for VMs that vCenter does not list');
  const unseenNear = unseenVmsIn(vcenters);
  await Promise.all(
    candidates.map(async ({ image, urls }) => {
      image.doubts = await unseenNear(urls);
      if (image.doubts.length > 0) image.verdict = 'Unknown';
    }),
  );
  return {
    servers: vcenters.map(({ holdings }) => holdings.server),
    images: judged.map(({ image }) => image),
    failures,
  };
}

export function listImages(flags: ListFlags, say: (line: string) => void): Promise<ImageList> {
  return withClusterReader(flags, async (reader) => {
    const source = {
      reader,
      namespace: flags.namespace,
      credentials: await managerCredentials(reader, flags),
    };
    return withManagement(source, flags, (management) => list(management, flags, say));
  });
}
