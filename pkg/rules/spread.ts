// Whether a group that cannot have a host for each machine is spread as evenly as it can be.
import { countBy } from 'es-toolkit/array';
import { type ClusterGroup, sharedHostsOf, usableHosts } from './cluster-group.ts';

/** A single host keeps nothing apart, and a control plane that shares a host can lose its quorum with it. */
export function mayShareHosts(group: ClusterGroup): boolean {
  const critical = group.members.filter(({ isCritical }) => isCritical);
  return group.policy.mode === 'Preferred' && usableHosts(group).length >= Math.max(critical.length, 2);
}

/** A "should" rule excuses a fuller host, but not an empty one: DRS would break it to keep two machines apart. */
function isBarred({ cluster }: ClusterGroup, vm: string, host: string, isEmpty: boolean): boolean {
  const { groups, rules } = cluster.config;
  const has = (groupName: string, id: string): boolean =>
    groups.some(({ name, members }) => name === groupName && members.some(({ value }) => value === id));
  return rules.some((rule) => {
    if (rule.kind !== 'vmHost' || !rule.enabled || (isEmpty && !rule.mandatory)) return false;
    const { vmGroup, affineHostGroup: on, antiAffineHostGroup: off } = rule;
    return has(vmGroup, vm) && ((on && !has(on, host)) || (off && has(off, host)));
  });
}

/** True if moving no running member, within the VM-host rules, would make the spread more even. */
export function isSpreadEvenly(group: ClusterGroup): boolean {
  if (!mayShareHosts(group)) return false;
  const hosts = usableHosts(group);
  const running = group.members.filter(({ isRunning }) => isRunning);
  const loads = countBy(running, ({ host }) => host);
  const loadOf = (host: string): number => loads[host] ?? 0;
  return (
    Object.keys(loads).length > 1 &&
    sharedHostsOf(group).every(({ members }) => members.filter(({ isCritical }) => isCritical).length < 2) &&
    running.every(
      ({ vm, host: own }) =>
        hosts.includes(own) &&
        hosts.every(
          (host) => loadOf(own) - loadOf(host) < 2 || isBarred(group, vm, host, loadOf(host) === 0),
        ),
    )
  );
}
