// Keeping machines on different hosts: a part of VSpherePlacement, and of VSphereCluster's status.
import { z } from 'zod';
import { infrastructureGroup } from '../names.ts';
import { int32, list, text } from './fields.ts';

/** Auto tries the mechanisms in this order. */
export const mechanismNames = ['DRSRule', 'ComputePolicy', 'ClusterModule', 'HostChoice'] as const;

/** On a VSphereCluster: Preferred or None, for a control plane that no VSpherePlacement selects. */
export const controlPlaneAnnotation = `vspherecluster.${infrastructureGroup}/control-plane-anti-affinity`;

/** Each annotation with this prefix records something that the provider made in vCenter. */
export const recordAnnotationPrefix = `anti-affinity.${infrastructureGroup}/`;

/** How many groups, members and violations a status lists at most. */
export const maxListed = 100;

export const antiAffinitySpec = z
  .object({
    mode: z
      .enum(['None', 'Preferred', 'Required'])
      .optional()
      .describe(
        'Preferred keeps machines apart as far as there are hosts, and reports those that share one. Required makes a machine wait for a host of its own. None turns off what the machines would get by default. Default: Preferred.',
      ),
    mechanism: z
      .enum(['Auto', ...mechanismNames])
      .optional()
      .describe(
        'Auto takes the first that the account may use of DRSRule, ComputePolicy, ClusterModule and HostChoice. Default: Auto.',
      ),
    adoptRule: text(256)
      .optional()
      .describe(
        'Name of a DRS anti-affinity rule, made by hand for these machines, that the provider is to edit and in the end delete.',
      ),
    machineAPI: z
      .enum(['Local', 'Remote'])
      .optional()
      .describe(
        "Also selects the Machines of OpenShift's Machine API: with Local those of this cluster, for which no Cluster need exist; with Remote those that the Cluster's kubeconfig Secret leads to.",
      ),
  })
  .describe('Keeps the selected machines on different ESXi hosts.');

const member = z.object({
  name: text(253).describe('Name of the machine.'),
  host: text(1024).optional().describe('ESXi host that has its VM.'),
  enforced: z.boolean().describe('Whether the rule, policy or module holds the VM.'),
});

const violation = z.object({
  host: text(1024).describe('An ESXi host that runs several members.'),
  members: list(text(253), maxListed).describe('Their names.'),
});

const group = z.object({
  name: text(300).describe('The VSpherePlacement, control-plane, or deployment/NAME.'),
  server: text(1024).describe('Address of vCenter.'),
  computeCluster: text(1024).describe('Compute cluster or standalone host that the VMs are in.'),
  mode: z.enum(['Preferred', 'Required']).describe('Whether a machine waits for a host of its own.'),
  mechanism: z.enum(mechanismNames).optional().describe('The mechanism in force.'),
  why: text(4096).optional().describe('Why it is this mechanism.'),
  object: text(1024).optional().describe('Name of the rule or policy, or id of the module, in vCenter.'),
  usableHosts: int32().min(0).describe('Hosts that are connected, and not in or entering maintenance.'),
  memberCount: int32().min(0).describe('Number of VMs in the group.'),
  members: list(member, maxListed).optional().describe(`The first ${maxListed} of them, by name.`),
  violations: list(violation, maxListed)
    .optional()
    .describe('Hosts that run more than one member now. None are listed for a group that is SpreadEvenly.'),
});

export const antiAffinityStatus = z
  .object({
    groups: list(group, maxListed).describe('Machines that are kept apart, for each compute cluster.'),
  })
  .describe('How machines are kept on different hosts, and where they are not.');

export type MechanismName = (typeof mechanismNames)[number];
export type AntiAffinitySpec = z.infer<typeof antiAffinitySpec>;
export type MachineApiPlace = NonNullable<AntiAffinitySpec['machineAPI']>;
export type AntiAffinityStatus = z.infer<typeof antiAffinityStatus>;
export type GroupStatus = z.infer<typeof group>;

/** On a shared account: `NAMESPACE/PREFIX,…`, the VMs that a namespace's `machineAPI: Remote` may select. */
export const machineApiVmsAnnotation = `${infrastructureGroup}/machine-api-vms`;
