import assert from 'node:assert/strict';
import { Problem } from '../../../../../pkg/common/errors.ts';
import { readClusters } from '../../../../../pkg/resolve/topology/read.ts';

describe('the topology of a cluster with no machine in a cordoned zone', () => {
  async function shown(ready: boolean, isReadable: boolean) {
    const zone = { metadata: { name: 'old' }, spec: { server: 'vc', cordoned: true }, status: { ready } };
    const read = async () => {
      if (!isReadable) throw new Problem('DatacenterNotFound', 'no such datacenter');
      return { zone: { name: 'old', hosts: [], cordoned: true }, computeClusters: [] };
    };
    const management: any = {
      caches: {
        zones: { list: () => [zone], get: () => zone },
        failureDomains: { get: () => ({ spec: { topology: {} } }) },
      },
      relations: {
        vsphereClusterOf: () => ({ metadata: {}, spec: { server: 'vc' } }),
        cluster: () => undefined,
        machinesOfCluster: () => [],
        placementsOfCluster: () => [],
      },
      access: { targetOf: () => ({}) },
      vcenters: { connect: () => ({ connection: {}, read }) },
    };
    const { zones, warnings } = (await readClusters(management, ['n/c']))[0]!.topology;
    return [zones.map(({ name }) => name), warnings.length];
  }

  it('has that zone, ready or not', async () => {
    for (const ready of [true, false]) assert.deepEqual(await shown(ready, true), [['old'], 0]);
  });

  it('is incomplete without it only if it is ready', async () => {
    assert.deepEqual(await shown(true, false), [[], 1]);
    assert.deepEqual(await shown(false, false), [[], 0]);
  });
});
