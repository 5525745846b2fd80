// Publishes an OVA to each zone, or to the place that the flags name. One that fails does not stop the others.
import { basename } from 'node:path';
import { listOf } from '../../api/list-of.ts';
import type { VSphereDeploymentZone } from '../../api/v1beta2/vsphere-deployment-zone.ts';
import { byName } from '../common/collections.ts';
import { unlessRefused } from '../common/errors.ts';
import {
  type ClusterFlags,
  type Management,
  managerCredentials,
  withClusterReader,
  withManagement,
} from '../resolve/command/management-cluster.ts';
import { statedTarget, type VCenter, type VCenterFlags, VCenters } from '../resolve/command/vcenters.ts';
import { nameInDomain } from '../resolve/zones/inventory.ts';
import { asVSphereError } from '../vsphere/errors.ts';
import { Finder, type Name } from '../vsphere/inventory/finder.ts';
import { type Ova, readOva } from '../vsphere/ova/archive.ts';
import type { DiskType } from '../vsphere/ova/import.ts';
import { progressOf } from '../vsphere/ova/progress.ts';
import type { Ref } from '../vsphere/soap/schema.ts';
import { isSameServer, originOf } from '../vsphere/transport/address.ts';
import { accountsOf, logIn } from './accounts.ts';
import { type Publication, publish, type Published } from './publish.ts';

export interface ImportFlags extends ClusterFlags, Partial<VCenterFlags> {
  zone?: string[];
  allZones?: boolean;
  name?: string;
  sha256?: string;
  datacenter?: string;
  resourcePool?: string;
  datastore?: string;
  network?: string;
  folder?: string;
  diskType?: DiskType;
  snapshot: boolean;
}

export interface ImportedTarget extends Partial<Pick<Published, 'datastore' | 'hasSnapshot'>> {
  zone?: string;
  server?: string;
  /** Set if the zone names an image of its own, which wins over that of a machine. */
  zoneImage?: { template?: string; contentLibrary?: string };
  result: Published['result'] | 'Failed';
  id?: string;
  message?: string;
}

export interface ImportReport {
  name: string;
  sha256: string;
  kubernetesVersion?: string;
  targets: ImportedTarget[];
}

interface Run {
  signal: AbortSignal;
  say: (line: string) => void;
}

type Names = Omit<Publication, 'name' | 'ova' | 'snapshot' | 'diskType'>;

interface Target extends Pick<ImportedTarget, 'zone' | 'zoneImage'> {
  open(): Promise<{ vcenter: VCenter; names: Names }>;
}

/** `template` would read some characters as a path or a pattern, and vCenter takes 80. */
export function imageNameOf(file: string, given?: string): string {
  const name = given ?? basename(file).replace(/\.ova$/i, '');
  if (/^[^/\\%*?[\p{Cc}]{1,80}$/u.test(name) && name === name.trim()) return name;
  throw new Error(
    `${JSON.stringify(name)} cannot be the name of a template: give --name up to 80 characters, without / \\ % * ? [ or a space at either end`,
  );
}

function namesInFlags({ datacenter, resourcePool, datastore, network, folder }: ImportFlags): Names {
  return {
    datacenter: { field: '--datacenter', value: datacenter },
    resourcePool: { field: '--resource-pool', value: resourcePool },
    datastore: { field: '--datastore', value: datastore },
    network: network === undefined ? undefined : { field: '--network', value: network },
    folder: { field: '--folder', value: folder },
  };
}

/** The flags fill in what a zone leaves open. Only --folder wins, because templates are often kept apart from nodes. */
function namesInZone({ caches }: Management, { spec }: VSphereDeploymentZone, flags: ImportFlags): Names {
  const topology = caches.failureDomains.get(spec.failureDomain)?.spec.topology;
  if (!topology)
    throw new Error(`there is no VSphereFailureDomain ${spec.failureDomain}: create it, or correct the zone`);
  const inDomain = (key: string, value?: string): Name | undefined =>
    value === undefined ? undefined : nameInDomain(`topology.${key}`, value);
  const inZone = (key: 'resourcePool' | 'folder'): Name | undefined => {
    const value = spec.placementConstraint?.[key];
    return value === undefined ? undefined : { field: `spec.placementConstraint.${key}`, value };
  };
  const given = namesInFlags(flags);
  const computeCluster = inDomain('computeCluster', topology.computeCluster);
  return {
    datacenter: nameInDomain('topology.datacenter', topology.datacenter),
    computeCluster,
    resourcePool: inZone('resourcePool') ?? given.resourcePool,
    datastore: inDomain('datastore', topology.datastore) ?? given.datastore,
    network:
      inDomain('networks[0]', topology.networks?.[0]) ??
      inDomain('networkConfigurations[0].networkName', topology.networkConfigurations?.[0]?.networkName) ??
      given.network,
    folder: (flags.folder === undefined && inZone('folder')) || given.folder,
  };
}

function chosenZones(
  { caches }: Management,
  { zone = [], allZones, server }: ImportFlags,
): VSphereDeploymentZone[] {
  const all = caches.zones.list().toSorted((a, b) => byName(a.metadata, b.metadata));
  const known = all.map(({ metadata }) => metadata.name);
  if (all.length === 0) throw new Error('there is no VSphereDeploymentZone: name a vCenter with --server');
  const unknown = zone.find((name) => !known.includes(name));
  if (unknown !== undefined)
    throw new Error(
      `there is no VSphereDeploymentZone ${JSON.stringify(unknown)}: name one of ${listOf(known)}`,
    );
  const chosen = all.filter(({ metadata }) => allZones || zone.includes(metadata.name));
  if (server !== undefined && !chosen.some(({ spec }) => isSameServer(spec.server, server)))
    throw new Error(`none of these zones is in ${originOf(server)}: correct --server, or leave it out`);
  return chosen;
}

async function mayImport(vcenter: VCenter, names: Names): Promise<boolean> {
  const folder = await vcenter.read((view) =>
    unlessRefused(() => new Finder(view, names.datacenter).folder(names.folder)),
  );
  if (!folder) return false;
  return (
    (await vcenter.connection.privileges.readMissing([folder], ['VApp.Import'])).get(folder.value)?.length ===
    0
  );
}

function targetOf(management: Management, zone: VSphereDeploymentZone, flags: ImportFlags): Target {
  const { server, identityName, template, contentLibrary } = zone.spec;
  return {
    zone: zone.metadata.name,
    zoneImage: (template ?? contentLibrary) === undefined ? undefined : { template, contentLibrary },
    async open() {
      if (server === undefined) throw new Error('the zone has no spec.server: set it');
      const names = namesInZone(management, zone, flags);
      const { vcenters, access } = management;
      const vcenter =
        identityName === undefined || isSameServer(flags.server, server)
          ? await logIn(management, accountsOf(management, flags), server, (each) => mayImport(each, names))
          : await vcenters.connect(await access.targetOfZone(server, identityName));
      return { vcenter, names };
    },
  };
}

async function checked(file: string, sha256: string | undefined, { signal, say }: Run): Promise<Ova> {
  say(`Check ${file}`);
  const ova = await readOva(file, { sha256, signal, onProgress: progressOf('read', say) });
  say(`    SHA-256 ${ova.sha256}, ${sha256 ? 'as expected' : 'which --sha256 would verify'}`);
  if (ova.descriptor.hasLicence)
    say("    The OVA's descriptor holds a licence agreement, which applies to its use");
  return ova;
}

async function publishAll(
  file: string,
  targets: readonly Target[],
  flags: ImportFlags,
  run: Run,
): Promise<ImportReport> {
  const { signal, say } = run;
  const name = imageNameOf(file, flags.name);
  const ova = await checked(file, flags.sha256, run);
  const copies = new Map<string, Ref[]>();
  const results: ImportedTarget[] = [];
  for (const target of targets) {
    const { zone, zoneImage } = target;
    let server: string | undefined;
    try {
      signal.throwIfAborted();
      say(`Publish ${name}${zone === undefined ? '' : ` to zone ${zone}`}`);
      const { vcenter, names } = await target.open();
      server = vcenter.connection.origin;
      const earlier = copies.get(server) ?? [];
      const wanted = { ...names, name, ova, snapshot: flags.snapshot, diskType: flags.diskType };
      const onNotice = (text: string): void => say(`    ${text}`);
      const options = { signal, onNotice, onProgress: progressOf('sent', say) };
      const { vm, ...published } = await publish(vcenter, wanted, earlier, options);
      copies.set(server, [...earlier, vm]);
      results.push({ zone, server, zoneImage, id: vm.value, ...published });
    } catch (error) {
      results.push({ zone, server, zoneImage, result: 'Failed', message: asVSphereError(error).message });
    }
  }
  return { name, sha256: ova.sha256, kubernetesVersion: ova.descriptor.kubernetesVersion, targets: results };
}

export async function importImage(file: string, flags: ImportFlags, run: Run): Promise<ImportReport> {
  const { server } = flags;
  if (server === undefined || flags.zone || flags.allZones)
    return withClusterReader(flags, async (reader) => {
      const credentials = await managerCredentials(reader, flags);
      const source = { reader, namespace: flags.namespace, credentials, mayAct: true };
      return withManagement(source, flags, (management) => {
        const targets = chosenZones(management, flags).map((zone) => targetOf(management, zone, flags));
        return publishAll(file, targets, flags, run);
      });
    });
  const login = await statedTarget({ ...flags, server });
  const vcenters = new VCenters({ mayAct: true });
  const open: Target['open'] = async () => ({
    vcenter: await vcenters.connect(login),
    names: namesInFlags(flags),
  });
  try {
    return await publishAll(file, [{ open }], flags, run);
  } finally {
    await vcenters.close();
  }
}
