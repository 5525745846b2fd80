import assert from 'node:assert/strict';
import { secrets } from '../../../../pkg/kube/core.ts';
import { mockApi, useCleanup } from './support.ts';

const name = { namespace: 'ns', name: 'a' };
const refused = /not sent: this process is not the leader/;

describe('a client whose process has lost the lead', () => {
  const cleanup = useCleanup();

  it('drops writes that waited for a connection or the rate limit, and still reads', async () => {
    let isHeld = true;
    const options = { qps: 200, burst: 1, mayWrite: () => isHeld };
    const { client, calls } = await mockApi(cleanup, (call) => call.json({}), options);
    const writes = [
      client.create(secrets, { metadata: name }),
      client.patch(secrets, name, {}),
      client.patchStatus(secrets, name, {}),
      client.delete(secrets, name),
    ];
    isHeld = false;
    await Promise.all(writes.map((write) => assert.rejects(write, refused)));
    await client.get(secrets, name);
    assert.deepEqual(
      calls.map(({ method }) => method),
      ['GET'],
    );
  });
});
