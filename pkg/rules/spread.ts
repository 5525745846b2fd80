// Whether a group that cannot have a host for each machine is spread as evenly as it can be.
import { countBy } from 'es-toolkit/array';
import { type ClusterGroup, sharedHostsOf, usableHosts } from './cluster-group.ts';
import { allowedHosts } from './host-matching.ts';

/** A single host keeps nothing apart, and a control plane that shares a host can lose its quorum with it. */
export function mayShareHosts(group: ClusterGroup): boolean {
  const critical = group.members.filter(({ isCritical }) => isCritical);
  return group.policy.mode === 'Preferred' && usableHosts(group).length >= Math.max(critical.length, 2);
}

/** True if moving no running member, within the VM-host rules, would make the spread more even. */
export function isSpreadEvenly(group: ClusterGroup): boolean {
  if (!mayShareHosts(group)) return false;
  const hosts = usableHosts(group);
  const running = group.members.filter(({ isRunning }) => isRunning);
  const loads = countBy(running, ({ host }) => host);
  const loadOf = (host: string): number => loads[host] ?? 0;
  // A "should" rule excuses a fuller host, but not an empty one: DRS would break it to keep two machines apart.
  const couldMove = (vm: string, own: string): boolean =>
    [
      ...allowedHosts(group, vm, { heedsShould: true }),
      ...allowedHosts(group, vm).filter((host) => loadOf(host) === 0),
    ].some((host) => loadOf(own) - loadOf(host) >= 2);
  return (
    Object.keys(loads).length > 1 &&
    sharedHostsOf(group).every(({ members }) => members.filter(({ isCritical }) => isCritical).length < 2) &&
    running.every(({ vm, host }) => hosts.includes(host) && !couldMove(vm, host))
  );
}
