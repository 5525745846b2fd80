// Makes the tag, folders and templates that an installation's machines need.
import type { VCenter } from '../../../resolve/command/vcenters.ts';
import type { Name } from '../../../vsphere/inventory/finder.ts';
import { type Ova, readOva } from '../../../vsphere/ova/archive.ts';
import { progressOf } from '../../../vsphere/ova/progress.ts';
import { NotReplicated } from '../../../vsphere/services/tag-creation.ts';
import { wait } from '../../actions.ts';
import { workspaceOf } from '../../failure-domains.ts';
import { folderOf, importedTemplateName, type Installation } from '../installation.ts';
import type { InstallCreateOptions } from './options.ts';
import type { InstallRun } from './run.ts';
import type { VCenterSession } from './sessions.ts';
import { ensureFolder } from './vcenter/folder.ts';
import { ensureTag, type InstallationTag } from './vcenter/tag.ts';
import { ensureTemplate } from './vcenter/template.ts';

export async function checkedOva(
  { ova: path, ovaSha256: sha256 }: InstallCreateOptions,
  { signal, say }: InstallRun,
): Promise<Ova | undefined> {
  if (path === undefined) return undefined;
  say(`  Check ${path}`);
  const ova = await readOva(path, { sha256, signal, onProgress: progressOf('read', say) });
  say(`    SHA-256 ${ova.sha256}, ${sha256 ? 'as expected' : 'which --ova-sha256 would verify'}`);
  return ova;
}

/** Makes the tag, or waits for it if a linked vCenter has made it. */
async function replicatedTag(
  run: InstallRun,
  vcenter: VCenter,
  all: readonly VCenter[],
): Promise<InstallationTag> {
  let tag!: InstallationTag;
  await run.settle(async () => {
    try {
      tag = await ensureTag(vcenter, run.infraId, all);
      return undefined;
    } catch (error) {
      if (!(error instanceof NotReplicated)) throw error;
      return { title: 'Wait for the linked vCenters', actions: [wait(`the tag (${error.message})`)] };
    }
  });
  return tag;
}

export async function prepare(
  installation: Installation,
  { server, vcenter }: VCenterSession,
  sessions: readonly VCenterSession[],
  ova: Ova | undefined,
  run: InstallRun,
): Promise<void> {
  const { signal, say } = run;
  const { infraId, config } = installation;
  const domains = config.domains.filter((domain) => domain.server === server);
  say(`  Prepare ${server}`);
  const all = sessions.map((session) => session.vcenter);
  const tag = await replicatedTag(run, vcenter, all);
  for (const domain of domains) {
    signal.throwIfAborted();
    const { topology } = domain;
    const named = (key: string, value: string | undefined): Name => ({
      field: `topology.${key} of ${domain.name}`,
      value,
    });
    const [datacenter, path] = [named('datacenter', topology.datacenter), folderOf(installation, domain)];
    const folder = await ensureFolder(vcenter, tag, { datacenter, folder: named('folder', path) });
    if (folder.made) say(`    made the folder ${path}`);
    const name = importedTemplateName(installation, domain);
    if (name === undefined) continue;
    const template = {
      ova,
      name,
      folder: folder.ref,
      datacenter,
      computeCluster: named('computeCluster', topology.computeCluster),
      resourcePool: named('resourcePool', workspaceOf(domain, infraId).resourcePool),
      datastore: named('datastore', topology.datastore),
      network: named('networks[0]', topology.networks[0]),
      diskType: config.diskType,
    };
    const onNotice = (text: string): void => say(`    ${text}`);
    const onProgress = progressOf(name, say);
    const result = await ensureTemplate(vcenter, tag, template, { signal, onNotice, onProgress });
    say(`    template ${name}: ${result}`);
  }
}
