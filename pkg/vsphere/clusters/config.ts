// The parts of a compute cluster's configurationEx that the provider uses.
import type { Ref } from '../soap/schema.ts';
import type {
  AnyClusterGroupInfo,
  AnyClusterRuleInfo,
  AnyComputeResourceConfigInfo,
  ClusterConfigInfoEx,
  ClusterDasConfigInfo,
  DrsBehavior,
} from '../soap/types.generated.ts';

export interface DrsGroup {
  kind: 'vm' | 'host';
  name: string;
  members: Ref[];
}

export type DrsRule = {
  /** vCenter assigns the key. Names may repeat, but keys do not. */
  key?: number;
  /** vCenter assigns the UUID and never uses it again. It outlasts edits and renames. */
  uuid?: string;
  name: string;
  enabled: boolean;
  /** "Must" as against "should". It makes a difference only to VM-host rules. */
  mandatory: boolean;
} & (
  | { kind: 'antiAffinity' | 'affinity'; vms: Ref[] }
  | { kind: 'vmHost'; vmGroup: string; affineHostGroup?: string; antiAffineHostGroup?: string }
  | { kind: 'other' }
);

interface HighAvailability {
  enabled: boolean;
  hostMonitoring: boolean;
  /** The percentages are set only when capacity is reserved that way. */
  admissionControl: { enabled: boolean; cpuPercent?: number; memoryPercent?: number };
  /** Set if admission control is in force and counts slots. A slot that is not fixed grows to hold the largest VM. */
  slots?: { failoverLevel: number; isFixed: boolean };
  /** The hosts that admission control keeps empty, so that only HA can start a VM there. */
  failoverHosts?: Ref[];
  /** none, powerOff or shutdown. */
  isolationResponse?: string;
  heartbeatDatastores: boolean;
  options: Record<string, string>;
}

interface FaultDomain {
  name: string;
  hosts: Ref[];
}

export interface ClusterConfig {
  drs: { enabled: boolean; behavior: DrsBehavior };
  ha: HighAvailability;
  vsan: { enabled: boolean; faultDomains: FaultDomain[] };
  groups: DrsGroup[];
  rules: DrsRule[];
}

function groupOf(info: AnyClusterGroupInfo): DrsGroup[] {
  if (info._type === 'ClusterVmGroup') return [{ kind: 'vm', name: info.name, members: info.vm ?? [] }];
  if (info._type === 'ClusterHostGroup') return [{ kind: 'host', name: info.name, members: info.host ?? [] }];
  return [];
}

function ruleOf(info: AnyClusterRuleInfo): DrsRule {
  const { key, ruleUuid: uuid, name = '', enabled = false, mandatory = false } = info;
  const common = { key, uuid, name, enabled, mandatory };
  switch (info._type) {
    case 'ClusterAntiAffinityRuleSpec':
    case 'ClusterAffinityRuleSpec': {
      // The schema demands a member, but a rule outlives its VMs.
      const { vm: vms = [] } = info as { vm?: Ref[] };
      return { ...common, kind: info._type === 'ClusterAffinityRuleSpec' ? 'affinity' : 'antiAffinity', vms };
    }
    case 'ClusterVmHostRuleInfo':
      return {
        ...common,
        kind: 'vmHost',
        vmGroup: info.vmGroupName ?? '',
        ...(info.affineHostGroupName && { affineHostGroup: info.affineHostGroupName }),
        ...(info.antiAffineHostGroupName && { antiAffineHostGroup: info.antiAffineHostGroupName }),
      };
    default:
      return { ...common, kind: 'other' };
  }
}

function highAvailabilityOf(das: ClusterDasConfigInfo): HighAvailability {
  const policy = das.admissionControlPolicy;
  return {
    enabled: das.enabled ?? false,
    hostMonitoring: das.hostMonitoring !== 'disabled',
    admissionControl: {
      enabled: das.admissionControlEnabled ?? false,
      ...(policy?._type === 'ClusterFailoverResourcesAdmissionControlPolicy' && {
        cpuPercent: policy.cpuFailoverResourcesPercent,
        memoryPercent: policy.memoryFailoverResourcesPercent,
      }),
    },
    ...(das.enabled &&
      das.admissionControlEnabled &&
      policy?._type === 'ClusterFailoverHostAdmissionControlPolicy' && {
        failoverHosts: policy.failoverHosts,
      }),
    ...(das.enabled &&
      das.admissionControlEnabled &&
      policy?._type === 'ClusterFailoverLevelAdmissionControlPolicy' && {
        slots: {
          failoverLevel: policy.failoverLevel,
          isFixed: policy.slotPolicy?._type === 'ClusterFixedSizeSlotPolicy',
        },
      }),
    isolationResponse: das.defaultVmSettings?.isolationResponse,
    heartbeatDatastores:
      das.hBDatastoreCandidatePolicy !== 'userSelectedDs' || das.heartbeatDatastore !== undefined,
    options: Object.fromEntries((das.option ?? []).map(({ key, value }) => [key, String(value)])),
  };
}

function faultDomainsOf({ vsanHostConfig = [] }: Partial<ClusterConfigInfoEx>): FaultDomain[] {
  const names = new Set(vsanHostConfig.flatMap(({ faultDomainInfo }) => faultDomainInfo?.name || []));
  return [...names].sort().map((name) => ({
    name,
    hosts: vsanHostConfig.flatMap(({ faultDomainInfo, hostSystem }) =>
      faultDomainInfo?.name === name && hostSystem ? [hostSystem] : [],
    ),
  }));
}

/** A host outside any cluster reads as a cluster with everything off. */
export function clusterConfigOf(info: AnyComputeResourceConfigInfo): ClusterConfig {
  const cluster: Partial<ClusterConfigInfoEx> = info._type === 'ClusterConfigInfoEx' ? info : {};
  return {
    drs: {
      enabled: cluster.drsConfig?.enabled ?? false,
      behavior: cluster.drsConfig?.defaultVmBehavior ?? 'fullyAutomated',
    },
    ha: highAvailabilityOf(cluster.dasConfig ?? {}),
    vsan: { enabled: cluster.vsanConfigInfo?.enabled ?? false, faultDomains: faultDomainsOf(cluster) },
    groups: (cluster.group ?? []).flatMap(groupOf),
    rules: (cluster.rule ?? []).map(ruleOf),
  };
}
