import { z } from 'zod';
import type { Resource } from '../resource.ts';
import { groupVersion, nonEmpty, objectFields, text } from './fields.ts';
import { conditions, deprecated } from './status.ts';

const spec = z.object({
  server: text(1024).optional().describe('Address of vCenter.'),
  failureDomain: text(253).describe('Name of the VSphereFailureDomain.'),
  controlPlane: z.boolean().optional().describe('Whether control plane machines may go here. Default: true.'),
  placementConstraint: nonEmpty({
    resourcePool: text(2048).optional().describe('Resource pool: name, inventory path or managed object id.'),
    folder: text(2048).optional().describe('VM folder: name, inventory path or managed object id.'),
  })
    .optional()
    .describe('Where in the failure domain VMs go.'),
});

const status = nonEmpty({
  conditions,
  ready: z.boolean().optional().describe('Whether machines can be placed here.'),
  deprecated,
});

export const vsphereDeploymentZoneSchema = z
  .object({
    ...objectFields,
    spec: spec.describe('The failure domain, and the place in it.'),
    status: status.optional().describe('What the provider last saw.'),
  })
  .describe("A place for VMs that a Machine's failureDomain can name.");

export type VSphereDeploymentZone = z.infer<typeof vsphereDeploymentZoneSchema>;

export const vsphereDeploymentZones: Resource<VSphereDeploymentZone> = {
  ...groupVersion,
  kind: 'VSphereDeploymentZone',
  plural: 'vspheredeploymentzones',
  namespaced: false,
};
