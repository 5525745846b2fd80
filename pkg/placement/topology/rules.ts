// The rules of one compute cluster, as far as they touch the cluster's machines.
import type { GroupStatus } from '../../../api/v1beta2/anti-affinity.ts';
import type { ComputeCluster } from '../../vsphere/clusters/compute-cluster.ts';
import type { DrsRule } from '../../vsphere/clusters/config.ts';
import type { Ref } from '../../vsphere/soap/schema.ts';
import type { TopologyRule } from './model.ts';

interface Naming {
  /** Returns undefined for a VM that is not one of the cluster's machines. */
  machineOf(vm: Ref): string | undefined;
  idOf(host: Ref): string;
}

/** `groups` add what vCenter's rules do not show: modules, policies, and whether our own rule would give way. */
export function rulesOf(
  { config, hosts }: ComputeCluster,
  groups: readonly GroupStatus[],
  naming: Naming,
): TopologyRule[] {
  const everyHost = hosts.map(({ ref }) => naming.idOf(ref));
  const membersOf = (kind: 'vm' | 'host', name: string | undefined): Ref[] =>
    config.groups.find((group) => group.kind === kind && group.name === name)?.members ?? [];
  const machinesAmong = (vms: Ref[]): string[] => vms.flatMap((vm) => naming.machineOf(vm) ?? []).sort();

  const ofDrs = (rule: DrsRule): TopologyRule[] => {
    const common = { name: rule.name, mechanism: 'DRSRule', enabled: rule.enabled };
    if (rule.kind === 'other') return [];
    if (rule.kind !== 'vmHost') {
      const kind = rule.kind === 'affinity' ? 'KeepTogether' : 'Separate';
      return [{ ...common, kind, required: true, machines: machinesAmong(rule.vms), hosts: everyHost }];
    }
    const { affineHostGroup, antiAffineHostGroup, vmGroup, mandatory } = rule;
    return [
      {
        ...common,
        kind: affineHostGroup === undefined ? 'Avoid' : 'RunOn',
        required: mandatory,
        machines: machinesAmong(membersOf('vm', vmGroup)),
        hosts: membersOf('host', affineHostGroup ?? antiAffineHostGroup).map((host) => naming.idOf(host)),
      },
    ];
  };
  const isGroups = (rule: DrsRule): boolean =>
    groups.some(({ mechanism, object }) => mechanism === 'DRSRule' && object === rule.name);

  // A group of one has nobody to keep apart from.
  const plural = groups.filter(({ members = [] }) => members.length > 1);
  const ofGroups = plural.map(({ name, object, mechanism, mode, members = [] }): TopologyRule => ({
    name: (mechanism === 'ClusterModule' ? undefined : object) ?? name,
    kind: 'Separate',
    mechanism: mechanism ?? 'None',
    required: mode === 'Required',
    enabled: true,
    machines: members.map((member) => member.name),
    hosts: everyHost,
  }));
  return [...ofGroups, ...config.rules.filter((rule) => !isGroups(rule)).flatMap(ofDrs)].filter(
    ({ machines }) => machines.length > 0,
  );
}
