import assert from 'node:assert/strict';
import PQueue from 'p-queue';
import { Memo } from '../../../../controllers/vm/memo.ts';

describe('Memo', () => {
  async function jobsRun(meanwhile: (memo: Memo) => void) {
    const log: any = { debug() {}, warn() {} };
    const memo = new Memo({ uid: 'u', mayHaveCloned: false, wake() {}, log });
    const lane = new PQueue({ autoStart: false });
    const connection: any = { signal: new AbortController().signal };
    const runs: string[] = [];
    for (const name of ['operations', 'tagging', 'attributes'] as const)
      memo[name].ensure({
        name,
        inputs: '',
        connection,
        lane,
        standsMs: 0,
        run: async () => runs.push(name),
      });
    meanwhile(memo);
    await lane.start().onIdle();
    return runs;
  }

  it('drops the waiting jobs of every kind when it is cancelled', async () => {
    assert.deepEqual(await jobsRun(() => {}), ['operations', 'tagging', 'attributes']);
    assert.deepEqual(await jobsRun((memo) => memo.cancel()), []);
  });
});
