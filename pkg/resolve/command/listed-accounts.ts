import { once } from 'es-toolkit/function';
import { keyOf, type ObjectName, type Resource } from '../../../api/objects.ts';
import type { KubeReader } from '../../kube/client/client.ts';
import { secrets } from '../../kube/core.ts';

/**
 * Each cluster may have a Secret of its own, so one list answers the reads of them all. Bootstrap data and kubeconfigs
 * have another type, and are not sent.
 */
export function withListedAccounts(reader: KubeReader): KubeReader {
  const accounts = once(async () => {
    const { items } = await reader.list(secrets, { fieldSelector: 'type=Opaque' });
    return new Map(items.filter(({ data }) => data?.['username']).map((each) => [keyOf(each), each]));
  });
  return {
    ...reader,
    async get<T>(resource: Resource<T>, name: ObjectName, options?: Parameters<KubeReader['get']>[2]) {
      const isSecret = (resource as Resource<unknown>) === secrets;
      const listed = isSecret ? (await accounts()).get(keyOf({ metadata: name })) : undefined;
      return (listed as T | undefined) ?? reader.get(resource, name, options);
    },
  };
}
