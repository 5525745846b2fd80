import assert from 'node:assert/strict';
import { replace } from '../../../../controllers/placement/replacement.ts';
import { KubeError } from '../../../../pkg/kube/errors.ts';

/** The API server's objects, which start as the caches have them. */
function stored(): any {
  return {
    VSpherePlacement: { metadata: { namespace: 'n', uid: 'p', generation: 1 }, spec: { clusterName: 'c' } },
    Cluster: { metadata: {}, spec: {} },
    VSphereDeploymentZone: { spec: { cordoned: true } },
    Machine: { metadata: { name: 'm', uid: 'm', resourceVersion: '1' } },
  };
}

describe('a misplaced Machine', () => {
  const cases: [string, (now: any) => unknown, string[]][] = [
    ['is deleted when the caches are right', () => {}, ['m']],
    ['stays when it has changed', ({ Machine }) => (Machine.metadata.resourceVersion = '2'), []],
    [
      'stays when the placement was edited',
      ({ VSpherePlacement }) => VSpherePlacement.metadata.generation++,
      [],
    ],
    [
      'stays when the cordon was lifted',
      ({ VSphereDeploymentZone }) => (VSphereDeploymentZone.spec = {}),
      [],
    ],
    ['stays when the Cluster was paused', ({ Cluster }) => (Cluster.spec.paused = true), []],
  ];
  for (const [title, change, expected] of cases) {
    it(title, async () => {
      const [cached, now] = [stored(), stored()];
      change(now);
      const deleted: string[] = [];
      const client = {
        get: async ({ kind }: any) => now[kind],
        async delete(_resource: unknown, { name }: any, { resourceVersion }: any) {
          if (resourceVersion && resourceVersion !== now.Machine.metadata.resourceVersion)
            throw new KubeError('changed', 409, 'Conflict');
          return deleted.push(name) > 0;
        },
      };
      const caches = { machines: { get: () => cached.Machine } };
      const shared: any = { client, caches, events: { record() {} }, log: { info() {} } };
      const leaving = new Set<string | undefined>();
      await replace(
        shared,
        cached.VSpherePlacement,
        [{ name: 'm', zone: 'z', reason: 'ZoneCordoned' } as any],
        leaving,
      );
      assert.deepEqual([deleted, [...leaving]], [expected, expected]);
    });
  }
});
