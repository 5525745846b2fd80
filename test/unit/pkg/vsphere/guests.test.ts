import assert from 'node:assert/strict';
import { Guests } from '../../../../pkg/vsphere/progress/guests.ts';
import { vmWith } from '../vm/support.ts';
import { ref } from './support.ts';

describe('Guests', () => {
  /** Has the watch bring an address while a read is queued, and gives the guests that the next call asks for. */
  async function readAfterWatch(cachedAddress: string | undefined): Promise<string[]> {
    const stop = new AbortController();
    const reader = { follow() {} };
    let follower: any;
    const progress: any = { follow: (_: unknown, each: unknown) => (follower = each), unfollow() {} };
    const subscribers: any = { signal: stop.signal, followed: () => new Set(['guest:new']), wake() {} };
    const asked = new Promise<string[]>((resolve) => {
      const call = async (_: string, { specSet }: any) =>
        resolve(specSet[0].objectSet.map(({ obj }: any) => obj.value));
      const session: any = { run: (job: any) => job({ call, service: {} }) };
      const guests = new Guests(session, subscribers, progress);
      const vm = vmWith({ ref: ref('VirtualMachine', 'new'), primaryAddress: cachedAddress });
      guests.nicsOf(reader, vm);
      guests.setAwaited(vm.ref, true);
      follower.onNews({ 'guest.ipAddress': '192.0.2.1', 'guest.net': [] });
      guests.setAwaited(vm.ref, false);
      guests.nicsOf(reader, vmWith({ ref: ref('VirtualMachine', 'other') }));
    });
    return asked.finally(() => stop.abort());
  }

  it('does not read a guest whose address the watch has just brought', async () => {
    assert.deepEqual(await readAfterWatch(undefined), ['other']);
    assert.deepEqual(await readAfterWatch('192.0.2.1'), ['other']);
  });

  it('still reads one for which the inventory shows another address', async () => {
    assert.deepEqual(await readAfterWatch('192.0.2.2'), ['new', 'other']);
  });
});
