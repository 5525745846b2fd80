import assert from 'node:assert/strict';
import { Mix } from '../../../../hack/chaos/mixed/mix.ts';
import type { Strike } from '../../../../hack/chaos/mixed/schedule.ts';

describe('Mix', () => {
  const strike = (trouble: Strike['trouble']): Strike => ({
    trouble,
    to: 'vcenter',
    call: 2,
    moment: 'before',
  });

  it('fails a task from its call on, and counts no strike that found none', async () => {
    const failed: string[] = [];
    const mix = new Mix([strike('failed task'), strike('failed task')], {} as any);
    mix.begin({} as any, { simulator: { inject: ({ match }: any) => failed.push(match) } } as any);
    await mix.before({ to: 'kubernetes', verb: 'patch' } as any);
    for (const verb of ['CloneVM_Task', 'ShutdownGuest', 'Destroy_Task'])
      await mix.before({ to: 'vcenter', verb } as any);
    assert.deepEqual([failed, mix.fired.length, await mix.end()], [['Destroy_Task'], 1, 'unfired']);
  });

  it('reports a leader that acts when it wakes', async () => {
    const journal: object[] = [];
    const subject = {
      exits: [] as object[],
      signal(signal: string) {
        if (signal !== 'SIGCONT') return;
        journal.push({ subject: {}, key: "the successor's" }, { subject, key: 'Destroy_Task' });
        subject.exits.push({ code: 1 });
      },
    };
    const client = { get: () => ({ spec: { acquireTime: '2999-01-01T00:00:00.000000Z' } }) };
    const mix = new Mix([strike('paused leader')], { client } as any);
    mix.begin({ journal } as any, {} as any);
    for (const key of ['first', 'second']) {
      const call = { to: 'vcenter', subject, key };
      journal.push(call);
      await mix.before(call as any);
    }
    assert.equal(await mix.end(), 'fired');
    assert.deepEqual(mix.findings, ['a leader that had lost its Lease sent Destroy_Task']);
  });
});
