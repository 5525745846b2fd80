import { z } from 'zod';
import { namespacedKind } from '../objects.ts';
import { cloneMode, cloneSpec } from './clone-spec.ts';
import { apiVersion, list, nonEmpty, objectFields, text, timestamp } from './fields.ts';
import { networkStatuses } from './network.ts';
import { conditions, deprecatedWithFailure, virtualMachine } from './status.ts';

const spec = cloneSpec.extend({
  bootstrapRef: z
    .object({ name: text(253).describe('Name of the Secret, in this namespace.') })
    .optional()
    .describe('Secret with the cloud-init or Ignition data.'),
  biosUUID: text(1024).optional().describe('BIOS UUID of the VM. The provider sets it after the clone.'),
  failureDomain: text(253)
    .optional()
    .describe('VSphereDeploymentZone that the other fields were resolved from.'),
  identityName: text(253)
    .optional()
    .describe("VSphereClusterIdentity to log in with. Default: the VSphereCluster's identityRef."),
  hostGroup: text(2048).optional().describe('DRS group of the hosts that the VM is cloned onto.'),
});

const status = nonEmpty({
  conditions,
  ready: z.boolean().optional().describe('True once the VM is on and has an address.'),
  addresses: list(text(39), 128).optional().describe('IP addresses of the VM.'),
  network: networkStatuses,
  virtualMachine,
  host: text(1024).optional().describe('ESXi host that runs the VM.'),
  vmRef: text(2048).optional().describe('Managed object reference of the VM.'),
  cloneMode: cloneMode.optional().describe('How the VM was cloned.'),
  snapshot: text(1024).optional().describe('Snapshot that the linked clone started from.'),
  taskRef: text(2048)
    .optional()
    .describe('A vCenter task that Go CAPV started. This provider does not set it.'),
  retryAfter: timestamp()
    .optional()
    .describe('When Go CAPV may try a failed task again. This provider does not set it.'),
  moduleUUID: z.string().max(2048).optional().describe('Cluster module that holds the VM.'),
  deprecated: deprecatedWithFailure,
});

export const vsphereVMSchema = z
  .object({
    ...objectFields,
    spec: spec.describe('The VM that is wanted.'),
    status: status.optional().describe('What the provider last saw.'),
  })
  .describe('One virtual machine in vCenter. The provider makes one for each VSphereMachine.');

export type VSphereVM = z.infer<typeof vsphereVMSchema>;
export type VSphereVMSpec = z.infer<typeof spec>;
export type VSphereVMStatus = z.infer<typeof status>;

export const vsphereVMs = namespacedKind<VSphereVM>(apiVersion, 'VSphereVM');
