import assert from 'node:assert/strict';
import { webhookRepliesBetween } from '../../../../hack/bench/metrics.ts';

const histogram = (name: string, within25Ms: number, within100Ms: number, all: number) =>
  Object.entries({ '0.025': within25Ms, '0.1': within100Ms, '+Inf': all })
    .map(
      ([le, count]) =>
        `apiserver_admission_webhook_admission_duration_seconds_bucket{name="${name}",le="${le}"} ${count}\n`,
    )
    .join('');

describe("the API server's timing of webhooks", () => {
  it('counts the replies of all webhooks since an earlier reading, and those over 100 ms', () => {
    const after = histogram('old', 5, 20, 24) + histogram('new', 90, 99, 100);
    assert.deepEqual(webhookRepliesBetween(histogram('old', 1, 2, 4), after), { count: 120, slow: 3 });
  });
});
