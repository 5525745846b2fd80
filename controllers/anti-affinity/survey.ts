// Sorts a cluster's VMs and records into sites: one for each group and compute cluster.
import type { VSphereVM } from '../../api/v1beta2/vsphere-vm.ts';
import type { Member } from '../../pkg/rules/site.ts';
import { NotCached } from '../../pkg/vsphere/inventory/view.ts';
import type { Ref } from '../../pkg/vsphere/soap/schema.ts';
import { isForUsers, type Why } from '../conditions.ts';
import type { Candidate } from './candidates.ts';
import { type Group, groupIdOf } from './groups.ts';
import type { Owner } from './owners.ts';
import { type Links, serverIdOf } from './links.ts';
import type { Entry, Route } from './records.ts';

export interface Sighting {
  owner: Owner;
  /** The group and the vCenter: what a doubt is about. */
  scope: string;
  route: Route;
  entries: Entry[];
  /** Absent when only records are left. */
  live?: { group: Group; computeCluster: Ref; members: (Member & { object?: VSphereVM })[] };
}

/** Why a part of vCenter cannot be judged now. `pending` needs no word: the answer is on its way. */
export type Doubt = Why | 'pending';

export interface Survey {
  sites: Map<string, Sighting>;
  /** By scope. One VM that cannot be found may be in any compute cluster, so all of its scope has to wait. */
  doubts: Map<string, { owner: Owner; doubt: Doubt }>;
  /** The VMs under Preferred, each with its scope. */
  lenient: Map<VSphereVM, string>;
}

export function doubtFrom(error: unknown): Doubt {
  if (error instanceof NotCached) return 'pending';
  if (isForUsers(error)) return { reason: error.reason, message: error.message };
  throw error;
}

export function survey(
  candidates: readonly Candidate[],
  entries: ReadonlyMap<Owner, readonly Entry[]>,
  { links, isStuck }: { links: Links; isStuck: (vm: VSphereVM) => boolean },
): Survey {
  const sites: Survey['sites'] = new Map();
  const doubts: Survey['doubts'] = new Map();
  const lenient: Survey['lenient'] = new Map();
  const siteAt = (owner: Owner, scope: string, route: Route, computeCluster: string): Sighting => {
    const key = `${scope} ${computeCluster}`;
    const site = sites.get(key) ?? { owner, scope, route, entries: [] };
    sites.set(key, site);
    return site;
  };

  for (const candidate of candidates.toSorted((a, b) => (a.name < b.name ? -1 : 1))) {
    const { name, group, route, isCritical, object } = candidate;
    const scope = `${group.id} ${serverIdOf(route.server)}`;
    if (object && group.wish.mode === 'Preferred') lenient.set(object, scope);
    try {
      const found = candidate.locate(links.get(route).view);
      if (!found) continue;
      const { computeCluster, ...vm } = found;
      const site = siteAt(group.owner, scope, route, computeCluster.value);
      site.live ??= { group, computeCluster, members: [] };
      site.live.members.push({
        ...vm,
        name,
        isCritical,
        isStuck: Boolean(object && isStuck(object)),
        object,
      });
    } catch (error) {
      doubts.set(scope, { owner: group.owner, doubt: doubtFrom(error) });
    }
  }

  for (const [owner, own] of entries) {
    for (const entry of own) {
      const scope = `${groupIdOf(owner, entry.group)} ${serverIdOf(entry.route.server)}`;
      siteAt(owner, scope, entry.route, entry.computeCluster).entries.push(entry);
    }
  }
  return { sites, doubts, lenient };
}
