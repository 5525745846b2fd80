// Status fields that several kinds share.
import { z } from 'zod';
import { int32, int64, keyedList, nonEmpty, text, timestamp } from './fields.ts';

const condition = z.object({
  type: z
    .string()
    .max(316)
    .regex(
      new RegExp(
        String.raw`^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$`,
      ),
    )
    .describe('What the condition is about.'),
  status: z.enum(['True', 'False', 'Unknown']).describe('Whether it holds.'),
  reason: text(1024)
    .regex(/^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$/)
    .describe('Why, as one word for programs.'),
  message: z.string().max(32768).describe('Why, and what to do about it, for people.'),
  lastTransitionTime: timestamp().describe('When status last changed.'),
  observedGeneration: int64().min(0).optional().describe('The metadata.generation that was judged.'),
});

const v1beta1Condition = z.object({
  type: text(256).describe('What the condition is about.'),
  status: z.string().describe('True, False or Unknown.'),
  severity: z.string().max(32).optional().describe('Error, Warning or Info, when status is False.'),
  reason: text(256).optional().describe('Why, as one word for programs.'),
  message: text(10240).optional().describe('Why, for people.'),
  lastTransitionTime: timestamp().describe('When status last changed.'),
});

export const conditions = keyedList(condition, 'type', 32)
  .optional()
  .describe('What the provider last saw, and what it waits for.');

export const initialization = nonEmpty({
  provisioned: z.boolean().optional().describe('True once the infrastructure is first ready; it stays true.'),
})
  .optional()
  .describe('Progress of the first provisioning, which Cluster API waits for.');

export const virtualMachine = z
  .object({
    name: z.string().optional().describe('Name of the VM in vCenter.'),
    template: z.string().optional().describe('VM template or library item that the VM was made from.'),
    numCPUs: int32().optional().describe('Number of virtual CPUs that the VM has.'),
    memoryMiB: int64().optional().describe('Memory that the VM has, in MiB.'),
    biosUUID: z.string().optional().describe('BIOS UUID that the VM has.'),
  })
  .optional()
  .describe('The VM as vCenter last showed it. Absent until the VM is first ready, and once it is gone.');

export const v1beta1Status = z.object({
  conditions: z.array(v1beta1Condition).optional().describe('Conditions in their v1beta1 form.'),
});

export const deprecated = z
  .object({ v1beta1: v1beta1Status.optional().describe('Status for v1beta1 clients.') })
  .optional()
  .describe('Fields kept for older clients.');

export const deprecatedWithFailure = z
  .object({
    v1beta1: v1beta1Status
      .extend({
        failureReason: z.string().optional().describe('A terminal failure that Go CAPV found, as one word.'),
        failureMessage: text(10240).optional().describe('A terminal failure that Go CAPV found, for people.'),
      })
      .optional()
      .describe('Status for v1beta1 clients.'),
  })
  .optional()
  .describe('Fields kept for older clients.');

export type Condition = z.infer<typeof condition>;
export type V1Beta1Condition = z.infer<typeof v1beta1Condition>;
