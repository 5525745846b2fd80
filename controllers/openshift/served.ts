// Waits for a kind that this cluster may never have, at the cost of one idle watch.
import type { KubeObject, Resource } from '../../pkg/kube/objects.ts';
import { reflect } from '../../pkg/kube/reflector.ts';
import { definitions } from '../../pkg/kube/crd-migration.ts';
import type { Shared } from '../feature.ts';

interface Definition extends KubeObject {
  status?: { conditions?: { type: string; status: string }[] | null };
}

/** Also resolves when the manager stops. */
export async function untilServed(
  { client, log, signal }: Shared,
  { plural, group }: Resource<unknown>,
): Promise<void> {
  const found = new AbortController();
  const put = ({ status }: Definition): void => {
    if (status?.conditions?.some((each) => each.type === 'Established' && each.status === 'True'))
      found.abort();
  };
  const ignore = (): void => {};
  await reflect<Definition>(
    client,
    definitions as Resource<KubeObject>,
    { put, replace: (items) => items.forEach(put), listing: ignore, remove: ignore, reached: ignore },
    { log, fieldSelector: `metadata.name=${plural}.${group}` },
    AbortSignal.any([signal, found.signal]),
  );
}
