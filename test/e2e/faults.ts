// Runs a share of the fault campaign on the servers that a suite has started anyway.
import assert from 'node:assert/strict';
import { campaign } from '../../hack/chaos/campaign.ts';
import type { Choice } from '../../hack/chaos/points.ts';
import { formatFailure } from '../../hack/chaos/report.ts';
import { WEBHOOKS_ONLY } from '../../hack/chaos/stages.ts';
import type { Workflow } from '../../hack/chaos/types.ts';
import type { Sandbox } from '../../hack/sandbox/sandbox.ts';

/** A run brings managers of its own. */
export async function withManagersAside(sandboxes: readonly Sandbox[], work: () => Promise<void>) {
  await Promise.all(sandboxes.map(({ manager }) => manager.restart(WEBHOOKS_ONLY)));
  await work();
  await Promise.all(sandboxes.map(({ manager }) => manager.restart()));
}

export async function assertSurvived<Servers>(
  workflows: Workflow<Servers>[],
  servers: Servers,
  choice: Choice,
) {
  const stage = { seats: 1, start: async () => ({ ...servers, async stop() {} }) };
  const results = await campaign({ ...choice, workflows: workflows.map((each) => ({ ...each, stage })) });
  const failures = results.filter(({ outcome }) => outcome === 'failed').map(formatFailure);
  assert.equal(failures.length, 0, failures.join('\n\n'));
  const survived = results.filter(({ point, outcome }) => point && outcome === 'passed');
  assert.deepEqual(
    new Set(survived.map(({ workflow }) => workflow)),
    new Set(workflows.map(({ name }) => name)),
  );
}
