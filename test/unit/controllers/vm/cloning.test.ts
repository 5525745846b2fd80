import assert from 'node:assert/strict';
import PQueue from 'p-queue';
import { conditionTypes } from '../../../../api/names.ts';
import { displacementIn } from '../../../../controllers/placement/displaced.ts';
import { clone } from '../../../../controllers/vm/cloning.ts';
import { Memo } from '../../../../controllers/vm/memo.ts';

describe('a VSphereVM whose zone no longer fits', () => {
  const why = { reason: 'ZoneNoLongerFits', message: 'full' };
  const wentOn = new Error('went on to clone');

  /** Its clone waits in a lane that is paused. */
  function queued(status?: object) {
    const memo = new Memo({ uid: 'u', mayHaveCloned: false, wake() {}, log: { debug() {} } as any });
    const lane = new PQueue({ autoStart: false });
    const connection: any = { signal: new AbortController().signal };
    const run = () => new Promise(() => {});
    memo.operations.ensure({ name: 'clone', inputs: '', connection, lane, standsMs: 0, run });
    const object = {
      status,
      get spec() {
        throw wentOn;
      },
    };
    const step = (objection?: object) =>
      clone({ placer: { objectionTo: () => objection } } as any, { object, memo } as any);
    return { memo, lane, step };
  }

  it('drops its queued clone before anything else can run', async () => {
    const { memo, lane, step } = queued();
    const report = step(why);
    lane.start();
    assert.equal(memo.operations.isRunning, false);
    assert.deepEqual(displacementIn((await report).conditions), why);
  });

  it('stays if its clone has got its turn since the run began', async () => {
    const { lane, step } = queued();
    lane.start();
    await assert.rejects(step(why), wentOn);
  });

  it('does not clone once it has said so, even if the zone fits again', async () => {
    const { step } = queued({ conditions: [{ type: conditionTypes.provisioned, ...why }] });
    assert.deepEqual(displacementIn((await step()).conditions), why);
  });
});
