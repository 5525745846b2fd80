// A placement decision is stored on the VSphereVM, which exists before the clone, or on a VSphereMachine that waits.
import { z } from 'zod';
import { infrastructureGroup } from '../../../api/names.ts';
import type { KubeObject } from '../../../api/objects.ts';
import { decisionSchema } from '../../placement/decision.ts';

export const decisionAnnotation = `${infrastructureGroup}/placement-decision`;

const recordSchema = decisionSchema.extend({
  /** The host and datastore on which room was counted. vCenter may still choose others. */
  room: z
    .object({
      host: z.string(),
      datastore: z.string(),
      bytesAtOnce: z.number(),
      bytesAtMost: z.number(),
      pool: z.string().optional(),
      /** The size with what the VM inherits from its template. */
      size: z
        .object({
          cpus: z.number(),
          memoryMiB: z.number(),
          reservedCpuMHz: z.number(),
          reservedMemoryMiB: z.number().optional(),
        })
        .optional(),
    })
    .optional(),
});

export type DecisionRecord = z.infer<typeof recordSchema>;

/** Records are parsed once, because every reconcile of a placement reads those of all its machines. */
const parsed = new WeakMap<KubeObject, DecisionRecord | undefined>();

function parse(text: string | undefined): DecisionRecord | undefined {
  try {
    return text === undefined ? undefined : recordSchema.parse(JSON.parse(text));
  } catch {
    // The record only explains a decision. The VSphereVM's spec is what counts.
    return undefined;
  }
}

export function decisionRecordOf(object: KubeObject): DecisionRecord | undefined {
  if (!parsed.has(object)) parsed.set(object, parse(object.metadata.annotations?.[decisionAnnotation]));
  return parsed.get(object);
}
