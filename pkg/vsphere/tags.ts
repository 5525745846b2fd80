import { z } from 'zod';
import { VSphereError } from './errors.ts';
import type { RestClient } from './rest.ts';
import type { Ref } from './soap/schema.ts';

const batchResult = z.object({
  success: z.boolean(),
  error_messages: z.array(z.object({ default_message: z.string() })).nullish(),
});

/** Safe to repeat. vCenter attaches the tags that it can, even when others fail. */
export async function attachTags(rest: RestClient, object: Ref, tagIds: readonly string[]): Promise<void> {
  const result = await rest.act(
    {
      action: 'AttachTags',
      method: 'POST',
      path: '/rest/com/vmware/cis/tagging/tag-association?~action=attach-multiple-tags-to-object',
      body: { object_id: { type: object.type, id: object.value }, tag_ids: tagIds },
    },
    batchResult.optional(),
  );
  if (!result || result.success) return;
  const causes = (result.error_messages ?? []).map((message) => message.default_message);
  throw new VSphereError('TaskFailed', `AttachTags failed: ${causes.join('; ')}`);
}
