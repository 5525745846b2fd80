import { z } from 'zod';
import { clusterScopedKind } from '../objects.ts';
import { apiVersion, int32, list, nonEmpty, objectFields, text, textMap } from './fields.ts';
import { conditions, deprecated } from './status.ts';
import { zoneScores } from './zone-selection.ts';

const createMissing = nonEmpty({
  tags: z
    .boolean()
    .optional()
    .describe("Make the domain's region and zone tags, with their categories, and attach them."),
  hostGroup: nonEmpty({
    hosts: list(text(1024), 128).min(1).optional().describe('Names of hosts of the compute cluster.'),
    vsanFaultDomain: text(256)
      .optional()
      .describe('A vSAN fault domain, such as a site of a stretched cluster, instead of hosts.'),
  })
    .optional()
    .describe("Make the domain's host group, and keep these hosts in it."),
  vmHostRule: z
    .enum(['Should', 'Must'])
    .optional()
    .describe(
      "Make the domain's VM group, and the rule that ties it to the host group. Must keeps vSphere HA from restarting VMs on other hosts.",
    ),
});

const spec = z.object({
  server: text(1024).optional().describe('Address of vCenter. The zone is not ready without it.'),
  failureDomain: text(253).describe('Name of the VSphereFailureDomain.'),
  controlPlane: z.boolean().optional().describe('Whether control plane machines may go here. Default: true.'),
  cordoned: z
    .boolean()
    .optional()
    .describe(
      'If true, no VM is built here, and a VSpherePlacement in Replace mode moves its workers out. Default: false.',
    ),
  placementConstraint: nonEmpty({
    resourcePool: text(2048).optional().describe('Resource pool: name, inventory path or managed object id.'),
    folder: text(2048).optional().describe('VM folder: name, inventory path or managed object id.'),
  })
    .optional()
    .describe('Where in the failure domain VMs go.'),
  template: text(2048).optional().describe("Template to clone here, instead of the machine's."),
  contentLibrary: text(1024).optional().describe('Content library that holds the template here.'),
  storagePolicyName: text(1024).optional().describe("Storage policy of VMs here, instead of the machine's."),
  identityName: text(253)
    .optional()
    .describe(
      "VSphereClusterIdentity that logs in to this zone's vCenter. Default: the cluster's credentials.",
    ),
  claims: textMap()
    .optional()
    .describe(
      "Facts about the zone that a VSpherePlacement can select by, besides its compute cluster's tags.",
    ),
  scores: zoneScores,
  createMissing: createMissing
    .optional()
    .describe('What the provider makes in vCenter if it is missing, and removes with the zone.'),
});

const status = nonEmpty({
  conditions,
  ready: z
    .boolean()
    .optional()
    .describe('Whether the zone has passed its checks. A cordon does not change it.'),
  remainingMachines: int32()
    .min(0)
    .optional()
    .describe('How many machines are in the zone, while it is cordoned.'),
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
export type VSphereDeploymentZoneSpec = z.infer<typeof spec>;

export const vsphereDeploymentZones = clusterScopedKind<VSphereDeploymentZone>(
  apiVersion,
  'VSphereDeploymentZone',
);
