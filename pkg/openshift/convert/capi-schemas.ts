// What is read of Cluster API's kinds, on the way to Machine API. What it cannot express is refused here.
import { z } from 'zod';
import { vsphereMachineSpec } from '../../../api/v1beta2/vsphere-machine.ts';
import { objectName, partial, text } from '../fields.ts';
import { count, envelope, ignored, marks, providerId, selector, taint } from './common-schemas.ts';
import { amountOrShare } from './mapi-schemas.ts';

export const noCounterpart = 'Machine API has nothing like it: remove it';
const refused = z.never(noCounterpart).optional();
const noTimeout = z.literal(0, noCounterpart).optional();

const machineSpec = z.object({
  clusterName: objectName,
  bootstrap: z.object({
    configRef: z
      .never(
        "Machine API has no bootstrap providers: name a Secret with OpenShift's Ignition data in dataSecretName",
      )
      .optional(),
    dataSecretName: objectName,
  }),
  infrastructureRef: z.object({ apiGroup: text, kind: text, name: objectName }),
  failureDomain: text.optional(),
  providerID: providerId.optional(),
  minReadySeconds: count.optional(),
  taints: z
    .array(
      taint.extend({
        propagation: z.literal('Always', 'Machine API always puts a taint back: write Always'),
      }),
    )
    .optional(),
  version: refused,
  readinessGates: z.array(z.never(noCounterpart)).optional(),
  deletion: z
    .object({
      nodeDrainTimeoutSeconds: noTimeout,
      nodeVolumeDetachTimeoutSeconds: noTimeout,
      // Cluster API fills in 10.
      nodeDeletionTimeoutSeconds: z.literal([0, 10], noCounterpart).optional(),
    })
    .optional(),
});

export const capiMachineSchema = z.object({ ...envelope, spec: machineSpec });

/** A MachineSet or a MachineDeployment. */
export const capiSetSchema = z.object({
  ...envelope,
  spec: z.object({
    clusterName: objectName,
    replicas: count.optional(),
    selector: selector.optional(),
    template: z.object({ metadata: z.object(marks).optional(), spec: machineSpec }),
    deletion: z.object({ order: z.enum(['Random', 'Newest', 'Oldest']).optional() }).optional(),
    machineNaming: refused,
    remediation: refused,
    rollout: ignored,
    paused: ignored,
  }),
});

export const capiHealthCheckSchema = z.object({
  ...envelope,
  spec: z.object({
    clusterName: objectName,
    selector: selector.optional(),
    checks: z
      .object({
        nodeStartupTimeoutSeconds: count.optional(),
        unhealthyNodeConditions: z
          .array(z.object({ type: text, status: text, timeoutSeconds: count }))
          .optional(),
        unhealthyMachineConditions: refused,
      })
      .optional(),
    remediation: z
      .object({
        triggerIf: z
          .object({ unhealthyLessThanOrEqualTo: amountOrShare.optional(), unhealthyInRange: refused })
          .optional(),
        templateRef: z.object({ apiVersion: text, kind: text, name: objectName }).optional(),
      })
      .optional(),
  }),
});

const vsphereSpec = vsphereMachineSpec.extend({
  node: z.object({ ...marks, taints: z.array(taint).optional() }).optional(),
});

export const vsphereMachineSchema = z.object({ ...envelope, spec: vsphereSpec });

export const vsphereTemplateSchema = z.object({
  ...envelope,
  spec: z.object({ template: partial({ spec: vsphereSpec }) }),
});

export type CapiMachine = z.infer<typeof capiMachineSchema>;
export type CapiSet = z.infer<typeof capiSetSchema>;
export type CapiHealthCheck = z.infer<typeof capiHealthCheckSchema>;
export type CapiTemplate = CapiSet['spec']['template'];
