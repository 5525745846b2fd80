import assert from 'node:assert/strict';
import { syncZones } from '../../../../controllers/openshift/zone-sync.ts';
import { zonesOf } from '../../../../pkg/openshift/zones.ts';
import { syncedLabel } from '../../../../pkg/resolve/relations.ts';

describe('a zone that follows OpenShift', () => {
  it('keeps its cordon when its failure domain is edited', async () => {
    const platformWith = (template: string): any => {
      const topology = {
        datacenter: 'dc',
        computeCluster: '/dc/host/c',
        datastore: 'ds',
        networks: ['n'],
        template,
      };
      return {
        infraId: 'id',
        vcenters: [],
        failureDomains: [{ name: 'a', region: 'r', zone: 'z', server: 'vc', topology }],
      };
    };
    const { zone, domain } = zonesOf(platformWith('old'))[0]!;
    zone.metadata.labels![syncedLabel] = 'true';
    zone.spec.cordoned = true;
    const cacheOf = (object: object) => ({ get: () => object, list: () => [object] });
    const patches: object[] = [];
    const shared: any = {
      caches: { zones: cacheOf(zone), failureDomains: cacheOf(domain) },
      writerOf: () => ({ update: (_object: object, patch: object) => patches.push(patch) }),
    };
    await syncZones(shared, {} as any, platformWith('new'));
    assert.deepEqual(patches, [{ spec: { template: 'new' } }]);
  });
});
