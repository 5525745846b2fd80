import assert from 'node:assert/strict';
import { EditQueue } from '../../../../../pkg/vsphere/clusters/edit-queue.ts';
import { useFakeTime } from '../fake-time.ts';

describe('EditQueue', () => {
  const pass = useFakeTime();

  function setUp(sendMs = 100) {
    const world = { batches: [] as number[][], cloning: false, sending: 0, overlaps: 0 };
    const queue = new EditQueue<number>(
      async (batch) => {
        world.overlaps += world.sending++;
        world.batches.push(batch);
        await new Promise((resolve) => setTimeout(resolve, sendMs));
        world.sending--;
      },
      () => world.cloning,
    );
    return { world, queue };
  }

  for (const gapMs of [10, 200, 1000, 5000, 8000]) {
    it(`takes 50 that arrive ${gapMs} ms apart in at most 10 batches, the last within 4 s`, async () => {
      const { world, queue } = setUp();
      for (let n = 0; n < 50; n++) {
        await pass(gapMs, Math.min(gapMs, 100));
        world.cloning = n < 49;
        queue.add(n, { patient: true });
      }
      await pass(4100);
      assert.ok(world.batches.length <= 10, `${world.batches.length} batches`);
      assert.deepEqual(world.batches.flat(), [...Array(50).keys()]);
    });
  }

  it('sends a lone one after half a second, also long after a burst', async () => {
    const { world, queue } = setUp();
    for (const n of [0, 1, 2]) {
      queue.add(n, { patient: true });
      await pass(520);
      assert.deepEqual(world.batches.at(-1), [n]);
      await pass(130_000);
    }
  });

  it('sends an urgent one at once, with those that wait, and never two batches at a time', async () => {
    const { world, queue } = setUp(1000);
    queue.add(0, { patient: true });
    queue.add(1, { patient: false });
    await pass(10);
    assert.deepEqual(world.batches, [[0, 1]]);
    queue.add(2, { patient: false });
    await pass(500);
    queue.add(3, { patient: false });
    await pass(600);
    assert.deepEqual(
      [world.batches, world.overlaps],
      [
        [
          [0, 1],
          [2, 3],
        ],
        0,
      ],
    );
  });
});
