// Which members can each have a host of their own.
import { best } from '../common/collections.ts';
import { type ClusterGroup, type GroupMember, placesAtPowerOn, usableHosts } from './cluster-group.ts';

/** Whether a member is yet to start, or has no host to itself while the "must" rules leave one for it. */
export function awaitsMove(group: ClusterGroup): boolean {
  const { members } = group;
  const usable = usableHosts(group);
  if (members.length < 2 || usable.length < 2) return false;
  if (members.some(({ isRunning }) => !isRunning)) return true;
  const taken = usable.filter((id) => members.some(({ host }) => host === id));
  if (taken.length >= Math.min(usable.length, members.length)) return false;
  const takeHost = hostMatching(group);
  return taken.length < members.filter((member) => takeHost(member)).length;
}

/** The usable hosts that the "must" VM-host rules leave to a VM, or else the "should" rules as well. */
export function allowedHosts(group: ClusterGroup, vm: string, { heedsShould = false } = {}): string[] {
  const { groups, rules } = group.cluster.config;
  const has = (groupName: string, id: string): boolean =>
    groups.some(({ name, members }) => name === groupName && members.some(({ value }) => value === id));
  const binding = rules.flatMap((rule) =>
    rule.kind === 'vmHost' && rule.enabled && (rule.mandatory || heedsShould) && has(rule.vmGroup, vm)
      ? [rule]
      : [],
  );
  return usableHosts(group).filter((host) =>
    binding.every(
      ({ affineHostGroup: on, antiAffineHostGroup: off }) =>
        (!on || has(on, host)) && !(off && has(off, host)),
    ),
  );
}

/** Gives each VM a host of its own, moving the earlier ones when that makes room: a bipartite matching. */
function hostMatching(group: ClusterGroup): (member: GroupMember, seats?: string[]) => boolean {
  const occupants = new Map<string, string[]>();
  const assign = (allowed: string[], tried: Set<string>): boolean => {
    for (const host of allowed) {
      if (tried.has(host)) continue;
      tried.add(host);
      const occupant = occupants.get(host);
      if (occupant && !assign(occupant, tried)) continue;
      occupants.set(host, allowed);
      return true;
    }
    return false;
  };
  return ({ vm }, seats) =>
    assign(
      allowedHosts(group, vm).filter((host) => seats?.includes(host) ?? true),
      new Set(),
    );
}

/** The member that runs on, or is about to start on, the host of a stopped one. */
function occupantOf(
  member: GroupMember,
  group: ClusterGroup,
  starting: readonly GroupMember[],
): GroupMember | undefined {
  return [...group.members.filter(({ isRunning }) => isRunning), ...starting].find(
    (other) => other !== member && other.host === member.host,
  );
}

/**
 * As many members as a hard rule can hold without keeping any VM from starting or any host from emptying.
 * Those that it holds stay, and newcomers that need no vMotion come first.
 */
export function membersThatFit(
  group: ClusterGroup,
  candidates: readonly GroupMember[],
  held: readonly string[],
): GroupMember[] {
  const usable = usableHosts(group);
  const takeHost = hostMatching(group);
  const chosen: GroupMember[] = [];
  let left = candidates.filter(({ isRunning, isStuck }) => isRunning || !isStuck);
  while (chosen.length < usable.length) {
    const next = best(left, ({ vm, host, isCritical, isRunning }) => [
      !usable.includes(host),
      !isCritical,
      !held.includes(vm),
      chosen.some((other) => other.host === host),
      !isRunning,
    ]);
    if (!next) break;
    left = left.filter((member) => member !== next);
    const wouldNotStart = !next.isRunning && !placesAtPowerOn(group) && occupantOf(next, group, chosen);
    if (!wouldNotStart && takeHost(next, group.seatsOf?.(next, held.includes(next.vm)))) chosen.push(next);
  }
  return chosen;
}

export type PowerOnRefusal = { kind: 'noHost' } | { kind: 'hostTaken'; rival: GroupMember };

/**
 * Under Required, says which stopped members may not start, by VM id. Those in `admitted` were let through
 * before and may be starting, so they get hosts first.
 */
export function powerOnRefusals(
  group: ClusterGroup,
  { admitted, isMovedByRule }: { admitted: ReadonlySet<string>; isMovedByRule: boolean },
): Map<string, PowerOnRefusal> {
  const takeHost = hostMatching(group);
  for (const member of group.members) if (member.isRunning) takeHost(member);
  const stopped = group.members
    .filter(({ isRunning }) => !isRunning)
    .toSorted((a, b) => Number(admitted.has(b.vm)) - Number(admitted.has(a.vm)));
  const starting: GroupMember[] = [];
  const refused = new Map<string, PowerOnRefusal>();
  for (const member of stopped) {
    const rival = isMovedByRule ? undefined : occupantOf(member, group, starting);
    if (rival) refused.set(member.vm, { kind: 'hostTaken', rival });
    else if (takeHost(member)) starting.push(member);
    else refused.set(member.vm, { kind: 'noHost' });
  }
  return refused;
}
