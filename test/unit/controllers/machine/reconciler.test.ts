import assert from 'node:assert/strict';
import { conditionTypes } from '../../../../api/names.ts';
import { MachineReconciler } from '../../../../controllers/machine/reconciler.ts';
import { decisionAnnotation } from '../../../../pkg/resolve/placement/decision-record.ts';

describe('a machine that may have to leave its zone', () => {
  const decision = {
    placement: 'n/p',
    time: '2026-01-01T00:00:00Z',
    zone: 'a',
    chosenZones: ['a'],
    weights: {},
    verdicts: [],
    warnings: [],
  };

  async function stepsFor(reason: string, { biosUUID, failureDomain }: Record<string, string>) {
    const steps: string[] = [];
    const vm = {
      metadata: {
        uid: 'u',
        resourceVersion: '7',
        annotations: { [decisionAnnotation]: JSON.stringify(decision) },
      },
      spec: { biosUUID },
      status: { conditions: [{ type: conditionTypes.provisioned, status: 'False', reason, message: '' }] },
    };
    const owner = { metadata: {}, spec: { failureDomain, bootstrap: {} } };
    const reconciler = new MachineReconciler({
      client: {
        delete: (_: unknown, __: unknown, { uid, resourceVersion }: any) =>
          steps.push(`delete ${uid}@${resourceVersion}`),
      },
      caches: { vsphereMachines: { index() {}, onChange() {} } },
      relations: {
        machineOf: () => owner,
        cluster: () => owner,
        vsphereClusterOf: () => owner,
        vmsOfMachine: () => [vm],
      },
      zones: { directory: { resolve() {} } },
      placer: { refuse: (_: unknown, zone: string) => steps.push(`refuse ${zone}`) },
    } as any);
    await reconciler.apply({ metadata: {}, spec: {} } as any);
    return steps;
  }

  const cases: [string, string, Record<string, string>, string[]][] = [
    ['deletes only the version of the VSphereVM that gave up', 'ZoneNoLongerFits', {}, ['delete u@7']],
    ['shuns a zone that refused the clone', 'NoUsableHost', {}, ['refuse a', 'delete u@7']],
    ['waits for the VSphereVM to give up a cordoned zone', 'ZoneCordoned', {}, []],
    ['keeps a VSphereVM that has a VM', 'ZoneNoLongerFits', { biosUUID: 'b' }, []],
    ['stays in a full zone that its Machine names', 'NoUsableHost', { failureDomain: 'a' }, []],
  ];
  for (const [title, reason, facts, steps] of cases)
    it(title, async () => assert.deepEqual(await stepsFor(reason, facts), steps));
});
