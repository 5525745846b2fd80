import assert from 'node:assert/strict';
import { startHealthServer } from '../../../../../pkg/kube/server/health-server.ts';
import { recordingLogger, send, useCleanup } from '../support.ts';

describe('health server', () => {
  const cleanup = useCleanup();

  it('names the checks that fail, and says when its port is taken', async () => {
    let ready = false;
    let isListed = false;
    const options = {
      readiness: { webhook: () => ready, other: () => true },
      separate: { caches: () => isListed },
      log: recordingLogger(),
    };
    const server = await startHealthServer({ ...options, address: { host: '127.0.0.1', port: 0 } });
    cleanup(() => server.close());
    const get = (path: string) => send(`http://127.0.0.1:${server.port}${path}`);
    assert.deepEqual(await get('/healthz'), { code: 200, text: 'ok' });
    assert.deepEqual(await get('/readyz'), { code: 500, text: '[-]webhook failed\n[+]other ok\n' });
    ready = true;
    assert.deepEqual(await get('/readyz?verbose'), { code: 200, text: 'ok' });
    assert.deepEqual(await get('/readyz/caches'), { code: 500, text: '[-]caches failed\n' });
    isListed = true;
    assert.deepEqual(await get('/readyz/caches'), { code: 200, text: 'ok' });
    for (const path of ['/', '/readyz/cache']) assert.equal((await get(path)).code, 404);
    await assert.rejects(
      startHealthServer({ ...options, address: { host: '127.0.0.1', port: server.port } }),
      /the health server cannot listen: .*EADDRINUSE/,
    );
  });
});
