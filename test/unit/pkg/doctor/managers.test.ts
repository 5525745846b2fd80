import assert from 'node:assert/strict';
import { managerCheck } from '../../../../pkg/doctor/checks/manager.ts';
import { isAnyStopped, readManagers } from '../../../../pkg/doctor/examination/managers.ts';

async function findingsOf(reader: any) {
  const managers = await readManagers(reader, 'capv-system');
  const examination: any = { isLive: true, managerNamespace: 'capv-system', managers: async () => managers };
  const outcomes: any[] = await managerCheck.run(examination);
  const text = outcomes
    .flat()
    .map(({ severity, reason }) => `${severity} ${reason}`)
    .join();
  assert.equal(isAnyStopped(managers), text.includes('ManagerNotRunning'));
  return text;
}

function deployment(args: string[], readyReplicas: number, namespace = 'capv-system') {
  return {
    metadata: { namespace, name: 'm' },
    spec: { template: { spec: { containers: [{ args }] } } },
    status: { readyReplicas },
  };
}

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
      const reader = {
        list: async () => ({ items: [deployment(args, readyReplicas)] }),
        get: async () => ({ spec: reads.length > 1 ? reads.shift() : reads[0] }),
      };
      assert.equal(await findingsOf(reader), expected);
    });
  }

  for (const id of ['other-lease', 'capv-system/other-lease']) {
    it(`reads the Lease that --leader-election-id=${id} names`, async () => {
      const reader = {
        list: async () => ({ items: [deployment(['manager', `--leader-election-id=${id}`], 1)] }),
        get: async (_: unknown, { name }: any) => (name === 'other-lease' ? { spec: held(past) } : undefined),
      };
      assert.equal(await findingsOf(reader), 'failure ManagerNotRunning');
    });
  }

  const [ours, go] = [['manager'], ['--leader-elect']];
  const places: [name: string, deployments: any[], leaseIn: string | undefined, expected: string][] = [
    ['runs in another namespace', [deployment(ours, 0, 'other')], 'other', 'warning ManagerElsewhere'],
    [
      'is stopped in another namespace',
      [deployment(ours, 0, 'other')],
      undefined,
      'failure ManagerNotRunning',
    ],
    [
      "runs while another tenant's is stopped",
      [deployment(ours, 1), deployment(ours, 0, 'other')],
      undefined,
      '',
    ],
    [
      'has replaced a Go CAPV',
      [deployment(go, 0), deployment(ours, 1, 'other')],
      undefined,
      'warning ManagerElsewhere',
    ],
    ['runs outside the cluster', [], 'capv-system', ''],
    ['may run outside the cluster, without a Lease', [], undefined, 'warning NotExamined'],
  ];
  for (const [name, deployments, leaseIn, expected] of places) {
    it(`gives "${expected}" for one that ${name}`, async () => {
      const spec = { ...held(new Date().toISOString()), leaseDurationSeconds: 3600 };
      const reader = {
        list: async (_: unknown, { namespace }: any) => ({
          items: deployments.filter(({ metadata }) => !namespace || metadata.namespace === namespace),
        }),
        get: async (_: unknown, { namespace }: any) => (namespace === leaseIn ? { spec } : undefined),
      };
      assert.equal(await findingsOf(reader), expected);
    });
  }
});
