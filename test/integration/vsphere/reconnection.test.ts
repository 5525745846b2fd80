import assert from 'node:assert/strict';
import { waitFor } from '../../../hack/sandbox/processes.ts';
import { useVCenter, type VCenter } from './support.ts';

/** Loses one reply of the stream and of each method, and says whether the session is still the same. */
async function keepsSession({ simulator, connection }: VCenter, methods: string[]) {
  const open = async () => (await simulator.sessions()).filter(({ isOpen }) => isOpen);
  let changes = 0;
  const [before] = await open();
  await simulator.resetStats();
  for (const match of [...methods, 'WaitForUpdatesEx'])
    await simulator.inject({ match, effect: 'loseReply', times: 1 });
  // A call that is waiting already is not touched, so this takes more than one change.
  await waitFor('a new stream', async () => {
    await simulator.rename(changes === 0 ? 'DC0' : `DC0-${changes}`, `DC0-${++changes}`);
    return (await simulator.stats()).calls['CreatePropertyCollector'];
  });
  await waitFor('it to be in step', () => connection.state.kind === 'ready');
  const { calls } = await simulator.stats();
  for (const method of methods) assert.ok(calls[method], `${method} was not called`);
  const sessions = await open();
  assert.deepEqual(
    sessions.map(({ collectors, unusedViews }) => ({ collectors, unusedViews })),
    [{ collectors: 1, unusedViews: 0 }],
  );
  return sessions[0]!.key === before!.key;
}

for (const [what, isKept, ...methods] of [
  ['frees its collector and views in the same session', true, 'DestroyPropertyCollector'],
  ['ends the session, which holds an unknown collector', false, 'CreatePropertyCollector'],
  ['ends the session, which holds an unknown view', false, 'CreateListView', 'Logout'],
] as const) {
  describe(`a connection that loses its stream, and the reply to ${methods.join(' and ')}`, function () {
    this.timeout(60_000);
    const vCenter = useVCenter();
    it(what, async () => assert.equal(await keepsSession(vCenter, methods), isKept));
  });
}
