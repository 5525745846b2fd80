import { z } from 'zod';
import { namespacedKind } from '../objects.ts';
import { cloneSpec } from './clone-spec.ts';
import { apiVersion, list, nonEmpty, objectFields, text } from './fields.ts';
import { networkStatuses } from './network.ts';
import { nodeSpec } from './node.ts';
import { conditions, deprecatedWithFailure, initialization, virtualMachine } from './status.ts';

export const vsphereMachineSpec = cloneSpec.extend({
  template: cloneSpec.shape.template
    .optional()
    .describe(`${cloneSpec.shape.template.description} May be left to the zone.`),
  network: cloneSpec.shape.network
    .optional()
    .describe(`${cloneSpec.shape.network.description} May be left to the zone.`),
  providerID: text(512)
    .optional()
    .describe(
      'vsphere:// and the BIOS UUID of the VM. The provider sets it. Set it yourself to adopt a VM that was made for this machine, or that an administrator has allowed it. The VM is then destroyed with the machine.',
    ),
  identityName: text(253)
    .optional()
    .describe(
      "VSphereClusterIdentity to log in with, unless the zone names one. Default: the VSphereCluster's identityRef.",
    ),
  node: nodeSpec.optional().describe("What is added to the machine's Node. Nothing is ever taken off it."),
  naming: nonEmpty({
    template: text(1024)
      .optional()
      .describe(
        "Go template over .machine.name, with Go's built-in functions, trunc and trimSuffix. The result is cut at 63 characters.",
      ),
  })
    .optional()
    .describe("How the VM is named. Default: the Machine's name."),
});

const address = z.object({
  type: z
    .enum(['Hostname', 'ExternalIP', 'InternalIP', 'ExternalDNS', 'InternalDNS'])
    .describe('Sort of address.'),
  address: text(256).describe('The IP address or name.'),
});

const status = nonEmpty({
  conditions,
  initialization,
  addresses: list(address, 128).optional().describe('Addresses and name of the VM.'),
  network: networkStatuses,
  virtualMachine,
  failureDomain: text(256).optional().describe('The VSphereDeploymentZone that the VM is in.'),
  deprecated: deprecatedWithFailure,
});

export const vsphereMachineSchema = z
  .object({
    ...objectFields,
    spec: vsphereMachineSpec.describe('The VM that is wanted.'),
    status: status.optional().describe('What the provider last saw.'),
  })
  .describe('The vSphere side of a Cluster API Machine.');

export type VSphereMachine = z.infer<typeof vsphereMachineSchema>;
export type VSphereMachineSpec = z.infer<typeof vsphereMachineSpec>;
export type MachineAddress = z.infer<typeof address>;

export const vsphereMachines = namespacedKind<VSphereMachine>(apiVersion, 'VSphereMachine');
