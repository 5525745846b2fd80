// Reads the manifests that ClusterResourceSets apply to workload clusters.
import { memoize, once } from 'es-toolkit/function';
import { configMaps } from '../../../api/external/config-map.ts';
import { type KubeObject, namespacedKind, type Resource } from '../../../api/objects.ts';
import type { LabelSelector } from '../../../api/v1beta2/fields.ts';
import type { KubeReader } from '../../kube/client/client.ts';
import { secrets } from '../../kube/core.ts';
import { matchesSelector } from '../../kube/selector.ts';
import { listAt, textAt } from './values.ts';

interface ResourceSet extends KubeObject {
  spec?: { strategy?: string; clusterSelector?: LabelSelector };
}

const resourceSets: Resource<ResourceSet> = {
  ...namespacedKind<ResourceSet>('addons.cluster.x-k8s.io/v1beta2', 'ClusterResourceSet'),
  otherVersions: ['v1beta1'],
};

export const dataKinds: Record<'Secret' | 'ConfigMap', Resource<KubeObject>> = {
  Secret: secrets,
  ConfigMap: configMaps,
};

export interface SetResource {
  /** The Secret or ConfigMap in the management cluster. */
  source: KubeObject;
  /** Under the default strategy, ApplyOnce, an edit never reaches a cluster that has the objects. */
  isReapplied: boolean;
}

/** To Cluster API, an empty selector matches no cluster. */
function selects({ metadata, spec }: ResourceSet, cluster: KubeObject): boolean {
  const selector = spec?.clusterSelector ?? {};
  const terms = Object.keys(selector.matchLabels ?? {}).length + listAt(selector, 'matchExpressions').length;
  return (
    metadata.namespace === cluster.metadata.namespace &&
    terms > 0 &&
    matchesSelector(selector, cluster.metadata.labels)
  );
}

/** The function that it returns lists the sets once, and reads once a resource that clusters share. */
export function setResourceReader(
  reader: KubeReader,
  namespace: string | undefined,
): (cluster: KubeObject) => Promise<SetResource[]> {
  const list = once(() => reader.list(resourceSets, { namespace }));
  const get = memoize((key: string) => {
    const [kind, namespace, name = ''] = key.split('/');
    return reader.get(kind === 'Secret' ? secrets : dataKinds.ConfigMap, { namespace, name });
  });
  return async (cluster) => {
    const reads = (await list()).items
      .filter((set) => selects(set, cluster))
      .flatMap((set) =>
        listAt(set, 'spec.resources').map(async (resource) => {
          const name = textAt(resource, 'name');
          const source =
            name && (await get([textAt(resource, 'kind'), set.metadata.namespace, name].join('/')));
          return source ? [{ source, isReapplied: set.spec?.strategy === 'Reconcile' }] : [];
        }),
      );
    return (await Promise.all(reads)).flat();
  };
}
