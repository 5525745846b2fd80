import { z } from 'zod';
import type { Resource } from '../resource.ts';
import { groupVersion, nonEmpty, objectFields, templateMetadata } from './fields.ts';
import { vsphereMachineSpec } from './vsphere-machine.ts';

export const vsphereMachineTemplateSchema = z
  .object({
    ...objectFields,
    spec: z
      .object({
        template: nonEmpty({
          metadata: templateMetadata.optional(),
          spec: vsphereMachineSpec.optional().describe('Spec of each VSphereMachine.'),
        }).describe('What each VSphereMachine starts as.'),
      })
      .optional()
      .describe('Holds the template.'),
  })
  .describe('The pattern from which Cluster API makes VSphereMachines.');

export type VSphereMachineTemplate = z.infer<typeof vsphereMachineTemplateSchema>;

export const vsphereMachineTemplates: Resource<VSphereMachineTemplate> = {
  ...groupVersion,
  kind: 'VSphereMachineTemplate',
  plural: 'vspheremachinetemplates',
  namespaced: true,
};
