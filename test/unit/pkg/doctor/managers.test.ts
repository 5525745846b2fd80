import assert from 'node:assert/strict';
import { managerCheck } from '../../../../pkg/doctor/checks/manager.ts';
import { readManagers } from '../../../../pkg/doctor/examination/managers.ts';

describe('doctor, on the manager', () => {
  const held = (renewTime: string) => ({ holderIdentity: 'pod', leaseDurationSeconds: 0.1, renewTime });
  const [past, later] = ['2020-01-01T00:00:00Z', '2020-01-01T00:00:02Z'];
  const cases: [name: string, args: string[], readyReplicas: number, reads: object[], expected: string][] = [
    ['renews its Lease by a clock that is off', ['manager'], 1, [held(past), held(later)], ''],
    ['has a ready pod and a silent Lease', ['manager'], 1, [held(past)], 'failure ManagerNotRunning'],
    ['has released its Lease', ['manager'], 0, [{ holderIdentity: '' }], 'failure ManagerNotRunning'],
    ['runs without a Lease', ['manager', '--leader-elect=false'], 1, [held(past)], ''],
    ['is Go CAPV, and stopped', ['--leader-elect'], 0, [{}], 'warning ManagerNotRunning'],
  ];
  for (const [name, args, readyReplicas, reads, expected] of cases) {
    it(`gives "${expected}" for one that ${name}`, async () => {
      const deployment = {
        metadata: { name: 'm' },
        spec: { template: { spec: { containers: [{ args }] } } },
        status: { readyReplicas },
      };
      const reader: any = {
        list: async () => ({ items: [deployment] }),
        get: async () => ({ spec: reads.length > 1 ? reads.shift() : reads[0] }),
      };
      const outcomes = await managerCheck.run({
        isLive: true,
        managers: () => readManagers(reader, 'capv-system'),
      } as any);
      assert.deepEqual(
        outcomes.map((findings: any) =>
          findings.map(({ severity, reason }: any) => `${severity} ${reason}`).join(),
        ),
        [expected],
      );
    });
  }
});
