import assert from 'node:assert/strict';
import { NoAnswer } from '../../../../../pkg/vsphere/errors.ts';
import { useLease } from '../../../../../pkg/vsphere/ova/lease.ts';
import { useFakeTime } from '../fake-time.ts';

describe('the lease of an import', () => {
  const pass = useFakeTime();

  /** Uploads for 11 seconds, and gives each call about the lease with its second. */
  async function callsDuringUpload(leaseTimeout: number, renewalError?: Error) {
    const calls: string[] = [];
    const connection: any = {
      signal: new AbortController().signal,
      session: { once: async () => ({ leaseTimeout }) },
      async act(method: string) {
        calls.push(`${method.replace('HttpNfcLease', '')} ${Math.floor(performance.now() / 1000)}`);
        if (renewalError && method === 'HttpNfcLeaseProgress') throw renewalError;
      },
    };
    const fill = () => new Promise<void>((resolve) => setTimeout(resolve, 11_000));
    useLease(connection, { type: 'HttpNfcLease', value: 'lease' }, { percent: () => 0, fill }).catch(
      (error) => calls.push(error.message),
    );
    await pass(20_000);
    return calls;
  }

  const everyFiveSeconds = ['Progress 5', 'Progress 10', 'Complete 11'];
  const cases: [string, number, Error | undefined, string[]][] = [
    ['is renewed every 5 s until the upload ends', 300, undefined, everyFiveSeconds],
    ['is renewed as often if vCenter names no timeout', 0, undefined, everyFiveSeconds],
    [
      'is renewed four times within a short timeout',
      12,
      undefined,
      ['Progress 3', 'Progress 6', 'Progress 9', 'Complete 11'],
    ],
    ['outlasts renewals that get no answer', 300, new NoAnswer('lost'), everyFiveSeconds],
    ['is aborted when a renewal is refused', 300, new Error('refused'), ['Progress 5', 'Abort 5', 'refused']],
  ];
  for (const [name, leaseTimeout, renewalError, calls] of cases)
    it(name, async () => assert.deepEqual(await callsDuringUpload(leaseTimeout, renewalError), calls));
});
