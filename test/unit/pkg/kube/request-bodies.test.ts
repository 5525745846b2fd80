import assert from 'node:assert/strict';
import { EventEmitter } from 'node:events';
import { RequestBodies } from '../../../../pkg/kube/request-bodies.ts';

const mebibyte = 2 ** 20;

describe('RequestBodies', () => {
  it('turns away a large body while others fill the memory, but no small one, and frees what has ended', async () => {
    const bodies = new RequestBodies(5 * mebibyte);
    const send = (mebibytes: number) => {
      const request: any = new EventEmitter();
      const body = bodies.read(request, 5 * mebibyte);
      request.emit('data', Buffer.alloc(mebibytes * mebibyte));
      return async (event = 'end') => {
        request.emit(event);
        const result = await body;
        return Buffer.isBuffer(result) ? `${result.length / mebibyte} MiB` : result.code;
      };
    };
    const stalled = send(5);
    assert.deepEqual([await send(2)(), await send(1)(), await stalled('error')], [429, '1 MiB', 400]);
    assert.deepEqual([await send(6)(), await send(5)(), await send(5)()], [413, '5 MiB', '5 MiB']);
  });
});
