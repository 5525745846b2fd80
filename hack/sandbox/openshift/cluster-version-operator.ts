// Stands in for the cluster version operator, which puts back the whole spec of each CRD that a release ships.
import { PassThrough } from 'node:stream';
import { isDeepStrictEqual } from 'node:util';
import { createLogger } from '../../../pkg/common/log.ts';
import type { KubeClient } from '../../../pkg/kube/client/client.ts';
import { KubeError } from '../../../pkg/kube/errors.ts';
import { mergePatchBetween } from '../../../pkg/kube/merge-patch.ts';
import { Cache } from '../../../pkg/kube/runtime/cache.ts';
import { waitForCrds } from '../light-install.ts';
import { crds, type CustomResourceDefinition } from '../resources.ts';
import { repeat } from '../repeat.ts';

export interface ClusterVersionOperator {
  /** One pass now, besides those that follow each change. Rejects if the API server refuses a CRD. */
  restore(): Promise<void>;
  /** Rejects if a CRD of OpenShift's has ever been edited or deleted, even if it has been put back since. */
  assertCrdsUnchanged(): Promise<void>;
  /** Rejects if a CRD cannot be put back, which would block a real cluster's upgrades. */
  stop(): Promise<void>;
}

/** The generation counts the changes to the spec. */
function identityOf(crd: CustomResourceDefinition | undefined): unknown[] {
  const { uid, generation, labels, annotations } = crd?.metadata ?? {};
  return [uid, generation, labels, annotations];
}

/** Creates the CRDs first. One that is there already is not OpenShift's, and so is an error. */
export async function startClusterVersionOperator(
  client: KubeClient,
  definitions: readonly CustomResourceDefinition[],
): Promise<ClusterVersionOperator> {
  const read = (name: string): Promise<CustomResourceDefinition | undefined> => client.get(crds, { name });
  const shipped = await Promise.all(definitions.map((crd) => client.create(crds, crd)));
  await waitForCrds(client);
  const refusals = new Map<string, string>();

  async function restoreOne({
    metadata: { name, labels, annotations },
    spec,
  }: CustomResourceDefinition): Promise<void> {
    const found = await read(name);
    try {
      const patch = found && mergePatchBetween(found.spec, spec);
      if (!found) await client.create(crds, { metadata: { name, labels, annotations }, spec });
      else if (patch) await client.patch(crds, { name }, { spec: patch });
      refusals.delete(name);
    } catch (error) {
      if (!(error instanceof KubeError && error.code === 422)) throw error;
      refusals.set(name, error.message);
    }
  }

  function throwRefusals(): void {
    if (refusals.size > 0)
      throw new Error(
        `the cluster version operator cannot restore its CRDs:\n${[...refusals.values()].join('\n')}`,
      );
  }

  async function restoreAll(): Promise<void> {
    for (const crd of shipped) await restoreOne(crd);
  }

  // Polling would have the API server decode large schemas all the time.
  const watching = new AbortController();
  const log = createLogger({ verbosity: 0, stream: new PassThrough().resume() });
  const cache = new Cache(client, crds, { log, metadataOnly: true });
  const due = new Set<CustomResourceDefinition>();
  cache.onChange((next, previous) => {
    const crd = shipped.find(({ metadata }) => metadata.name === (next ?? previous)?.metadata.name);
    if (crd && !isDeepStrictEqual(identityOf(next), identityOf(crd))) due.add(crd);
  });
  void cache.run(watching.signal);
  const loop = repeat(async () => {
    for (const crd of due) {
      due.delete(crd);
      await restoreOne(crd);
    }
    return {};
  });

  return {
    restore: () => restoreAll().then(throwRefusals),
    async assertCrdsUnchanged() {
      const changed = [];
      for (const crd of shipped) {
        const { name } = crd.metadata;
        if (!isDeepStrictEqual(identityOf(await read(name)), identityOf(crd))) changed.push(name);
      }
      if (changed.length > 0) throw new Error(`OpenShift's CRDs were changed: ${changed.join(', ')}`);
    },
    async stop() {
      watching.abort();
      await loop.stop();
      // The API server may have stopped first. What it refused until then still counts.
      await restoreAll().catch(() => {});
      throwRefusals();
    },
  };
}
