import { z } from 'zod';
import { list, nonEmpty, text, textMap } from './fields.ts';

const taint = z.object({
  key: text(317).describe('Key of the taint.'),
  value: z.string().max(63).optional().describe('Value of the taint.'),
  effect: z
    .enum(['NoSchedule', 'PreferNoSchedule', 'NoExecute'])
    .describe('What becomes of pods that do not tolerate it.'),
});

export const nodeSpec = nonEmpty({
  labels: textMap().optional().describe('Labels for the Node.'),
  annotations: textMap().optional().describe('Annotations for the Node.'),
  taints: list(taint, 64).optional().describe('Taints for the Node.'),
});

export type NodeSpec = z.infer<typeof nodeSpec>;
export type Taint = z.infer<typeof taint>;
