import assert from 'node:assert/strict';
import { secrets } from '../../../../../pkg/kube/core.ts';
import { withListedAccounts } from '../../../../../pkg/resolve/command/listed-accounts.ts';

describe("the Secrets of a fleet's accounts", () => {
  it("are listed once, only for a cluster's own, and keep nothing but the account", async () => {
    const data = { username: 'dQ==', password: 'cA==' };
    const stored = ['a', 'b'].map((namespace) => ({
      metadata: { namespace, name: 's' },
      data: { ...data, key: 'aw==' },
    }));
    const calls: string[] = [];
    const server = {
      get: async () => void calls.push('get'),
      list: async (_: unknown, { trim }: any) => (calls.push('list'), { items: stored.map(trim) }),
    };
    const reader = withListedAccounts(server as any, 'capv-system');
    await reader.get(secrets, { namespace: 'capv-system', name: 'identity' });
    assert.deepEqual(calls, ['get']);
    for (const { metadata } of stored)
      assert.deepEqual(await reader.get(secrets, metadata), { metadata, data });
    assert.deepEqual(calls, ['get', 'list']);
  });
});
