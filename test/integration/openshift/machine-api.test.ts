import assert from 'node:assert/strict';
import { createMasters, createWorkerSet, runningMachines } from '../../../hack/sandbox/openshift/fixtures.ts';
import { type OpenShift, startOpenShift } from '../../../hack/sandbox/openshift/openshift.ts';
import { mapiMachineSets } from '../../../hack/sandbox/openshift/resources.ts';
import { useWorld } from '../controllers/world.ts';

describe("beside OpenShift's Machine API", function () {
  const world = useWorld(this);
  let openshift: OpenShift;
  before(async () => {
    openshift = await startOpenShift(world);
  });
  after(() => openshift?.stop());

  it('lets Machine API make and remove machines', async () => {
    await createMasters(openshift);
    const set = await createWorkerSet(openshift, 'static', { staticAddresses: true });
    await runningMachines(openshift, 4);
    const [worker]: any[] = await runningMachines(openshift, 1, 'static');
    assert.ok(worker.status.addresses.some(({ address }: any) => address === '192.0.2.10'));
    await world.client.patch(mapiMachineSets, set.metadata, { spec: { replicas: 0 } });
    await runningMachines(openshift, 3);
    assert.equal(await world.simulator.vm(worker.metadata.name), undefined);
  });
});
