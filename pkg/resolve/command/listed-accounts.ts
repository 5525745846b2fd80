import { once } from 'es-toolkit/function';
import { pick } from 'es-toolkit/object';
import { keyOf, type ObjectName, type Resource } from '../../../api/objects.ts';
import type { KubeReader } from '../../kube/client/client.ts';
import { type Secret, secrets } from '../../kube/core.ts';

/** Most of what is listed belongs to other programs, and is dropped as each page arrives. */
function trim<T extends Secret>({ metadata, data = {} }: T): T {
  const account = data['username'] ? pick(data, ['username', 'password']) : undefined;
  return { metadata: pick(metadata, ['namespace', 'name']), data: account } as T;
}

/**
 * Each cluster may have a Secret of its own, so one list answers the reads of them all. Bootstrap data and kubeconfigs
 * have another type, and are not sent. A fleet that uses only identities, whose Secrets are in the manager's namespace,
 * causes no list.
 */
export function withListedAccounts(reader: KubeReader, managerNamespace: string): KubeReader {
  const accounts = once(async () => {
    const { items } = await reader.list(secrets, { fieldSelector: 'type=Opaque', trim });
    return new Map(items.filter(({ data }) => data).map((each) => [keyOf(each), each]));
  });
  return {
    ...reader,
    async get<T>(resource: Resource<T>, name: ObjectName, options?: Parameters<KubeReader['get']>[2]) {
      const isListed = (resource as Resource<unknown>) === secrets && name.namespace !== managerNamespace;
      const listed = isListed ? (await accounts()).get(keyOf({ metadata: name })) : undefined;
      return (listed as T | undefined) ?? reader.get(resource, name, options);
    },
  };
}
