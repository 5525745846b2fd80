import assert from 'node:assert/strict';
import { annotations, finalizers } from '../../../../../api/names.ts';
import type { CheckOutcome } from '../../../../../pkg/doctor/checks/check.ts';
import { beyondVm, type Circumstances, progressOf } from '../../../../../pkg/doctor/checks/progress.ts';
import { statusCheck } from '../../../../../pkg/doctor/checks/status.ts';
import { withManifests } from '../../../../../pkg/doctor/inputs.ts';

const nowMs = Date.now();
const ago = (minutes: number) => new Date(nowMs - minutes * 60_000).toISOString();
const brief = (outcome: CheckOutcome) =>
  outcome === 'skipped' ? outcome : outcome.map(({ severity, reason }) => `${severity} ${reason}`).join(', ');

/** Conditions are written as TYPE, which holds, as TYPE=REASON, which does not, or as TYPE?REASON, which is unknown. */
function objectWith(written: string, minutes: number, metadata: object = {}): any {
  const conditions = (written.match(/\S+/g) ?? []).map((each) => {
    const [type, reason] = each.split(/[=?]/);
    return {
      type,
      status: each.includes('?') ? 'Unknown' : reason ? 'False' : 'True',
      reason: reason ?? 'Ready',
      message: 'why',
      observedGeneration: 1,
      lastTransitionTime: ago(minutes),
    };
  });
  return {
    metadata: { name: 'a', generation: 1, creationTimestamp: ago(minutes), ...metadata },
    status: { conditions },
  };
}
const building = (reason: string) => `Ready=NotReady VirtualMachineProvisioned=${reason} Paused=NotPaused`;

describe("doctor, on an object's status", () => {
  const cases: [conditions: string, minutes: number, expected: string, Partial<Circumstances>?][] = [
    ['Ready Paused=NotPaused', 999, ''],
    [building('WaitingForClone'), 29, 'note WaitingForClone'],
    [building('WaitingForClone'), 31, 'warning WaitingForClone'],
    [building('WaitingForIPAllocation'), 29, 'note WaitingForIPAllocation'],
    [building('WaitingForIPAllocation'), 31, 'failure WaitingForIPAllocation'],
    [building('WaitingForHost'), 4, 'note WaitingForHost'],
    [building('WaitingForHost'), 6, 'failure WaitingForHost'],
    [building('WaitingForNetworkAddress'), 1, 'note WaitingForNetworkAddress'],
    [
      `${building('WaitingForIPAddress')} IPAddressClaimsFulfilled=WaitingForIPAddress`,
      6,
      'failure WaitingForIPAddress',
    ],
    [
      `${building('WaitingForIPAllocation')} TagsAttached=TagNotFound`,
      1,
      'note WaitingForIPAllocation, warning TagNotFound',
    ],
    [building('FolderNotFound'), 0, 'failure FolderNotFound'],
    [building('NoZoneFits'), 0, 'failure NoZoneFits'],
    [building('PoweredOff'), 999, 'warning PoweredOff'],
    [`${building('PoweredOff')} TagsAttached=TagNotFound`, 0, 'warning PoweredOff, warning TagNotFound'],
    [
      `IPAddressClaimsFulfilled=IPAMNotInstalled ${building('IPAMNotInstalled')}`,
      0,
      'failure IPAMNotInstalled',
    ],
    [building('ZoneCordoned'), 0, 'failure ZoneCordoned'],
    ['Ready FailureDomainsReady=ZoneCordoned', 0, 'warning ZoneCordoned'],
    ['Ready VirtualMachineProvisioned IPAddressClaimsFulfilled?NothingRequested', 0, 'note NothingRequested'],
    ['Ready Drained=MachinesRemain', 999, 'warning MachinesRemain'],
    ['Ready VirtualMachineProvisioned VirtualMachineUnchanged=Resized', 999, 'warning Resized'],
    [`${building('PoweringOn')} VirtualMachineUnchanged=Moved`, 0, 'note PoweringOn, warning Moved'],
    [`${building('VMNotVisible')} VirtualMachineUnchanged?NotCompared`, 0, 'failure VMNotVisible'],
    ['Paused VirtualMachineUnchanged?NotCompared', 0, 'note NotExamined'],
    ['Ready Drained?NotChecked', 0, 'note NotChecked'],
    [
      'Ready=NotReady Drained=MachinesRemain VCenterAvailable=VCenterUnreachable FailureDomainValidated?VCenterUnreachable',
      0,
      'warning MachinesRemain, failure VCenterUnreachable',
    ],
    [
      'Ready=NotReady FailureDomainsReady=NoZonesSelected VCenterAvailable=VCenterUnreachable',
      0,
      'warning NoZonesSelected, failure VCenterUnreachable',
    ],
    ['Ready=NothingRequested', 0, 'warning NothingRequested'],
    ['Ready TagsAttached=TagNotFound', 0, 'warning TagNotFound'],
    ['Ready VCenterAvailable=VCenterUnreachable', 0, 'failure VCenterUnreachable'],
    ['Ready StretchedClusterHealthy=SiteDown', 0, ''],
    ['Ready=NoMachinesSelected AntiAffinitySatisfied=NoMachinesSelected', 0, 'warning NoMachinesSelected'],
    ['Ready AntiAffinitySatisfied?PermissionDenied', 0, 'note PermissionDenied'],
    ['Ready=NotReady AntiAffinitySatisfied?VCenterUnreachable', 0, 'failure VCenterUnreachable'],
    [
      'Ready=NotReady FailureDomainValidated=ValidationFailed PlacementConstraintReady?NotReady',
      0,
      'failure ValidationFailed',
    ],
    ['Ready=NotReady', 0, 'failure NotReady'],
    ['Available=SecretNotAvailable', 0, 'failure SecretNotAvailable'],
    ['', 1, 'note NotReconciled'],
    ['', 6, 'failure NotReconciled'],
    ['Ready', 0, 'skipped', { idle: 'managerStopped' }],
    [building('FolderNotFound'), 0, 'skipped', { idle: 'clusterPaused' }],
    ['Ready', 0, 'warning Paused', { idle: 'paused' }],
  ];
  for (const [conditions, minutes, expected, more] of cases) {
    it(`gives "${expected}" for "${conditions}" after ${minutes} minutes ${more?.idle ?? ''}`, () => {
      assert.equal(brief(progressOf(objectWith(conditions, minutes), { nowMs, ...more })), expected);
    });
  }

  it('takes nothing from a status that is older than the last edit', () => {
    for (const conditions of ['Ready', building('FolderNotFound')])
      assert.equal(
        brief(progressOf(objectWith(conditions, 99, { generation: 2 }), { nowMs })),
        'note NotExamined',
      );
  });

  const deletions: [
    conditions: string,
    minutes: number,
    expected: string,
    RegExp,
    Partial<Circumstances>?,
    finalizer?: string,
  ][] = [
    [building('Deleting'), 29, 'note Deleting', /^why$/],
    [building('Deleting'), 31, 'failure Deleting', /more than 30 minutes/],
    [building('SnapshotHoldsVolume'), 0, 'failure SnapshotHoldsVolume', /is held: why/],
    ['Ready=Deleting', 0, 'failure Deleting', /by itself: move them/, { holders: 'move them' }],
    ['Ready', 0, 'failure Deleting', new RegExp(annotations.paused), { idle: 'paused' }],
    ['Ready', 31, 'failure Deleting', /finalizers example.com\/backup/, {}, 'example.com/backup'],
  ];
  for (const [conditions, minutes, expected, message, more, finalizer = finalizers.vm] of deletions) {
    it(`gives "${expected}" and ${message} for a deletion of ${minutes} minutes`, () => {
      const object = objectWith(conditions, 999, {
        deletionTimestamp: ago(minutes),
        finalizers: [finalizer],
      });
      const outcome: any = progressOf(object, { nowMs, ...more });
      assert.equal(brief(outcome), expected);
      assert.match(outcome[0].message, message);
    });
  }

  it("does not count a machine's wait for its control plane against its booting VM", () => {
    const [machine, vm] = [40, 1].map((minutes) =>
      progressOf(objectWith(building('WaitingForIPAllocation'), minutes), { nowMs }),
    );
    assert.deepEqual([brief(beyondVm(machine!, vm!)), brief(vm!)], ['', 'note WaitingForIPAllocation']);
  });
});

describe("doctor, on Cluster API's Machines", () => {
  async function findingsOf(metadata: object, status: object, provisionedMinutes?: number) {
    const infrastructureRef = { kind: 'VSphereMachine', name: 'a' };
    const machine = {
      apiVersion: 'cluster.x-k8s.io/v1beta2',
      kind: 'Machine',
      metadata: { name: 'a', creationTimestamp: ago(99), ...metadata },
      spec: { clusterName: 'c', infrastructureRef },
      status,
    };
    const own = {
      ...objectWith('VirtualMachineProvisioned', provisionedMinutes ?? 0),
      apiVersion: 'infrastructure.cluster.x-k8s.io/v1beta2',
      kind: 'VSphereMachine',
      spec: {},
    };
    const manifests = [machine, ...(provisionedMinutes === undefined ? [] : [own])].map((object) => ({
      object,
    }));
    const outcomes = await withManifests(
      { manifests, namespace: 'default' },
      { managerNamespace: 'capv-system' },
      async ({ state }) => statusCheck.run({ ...state, isLive: true, managers: async () => [] } as any),
    );
    return (outcomes as any[])
      .flat()
      .map(({ severity, reason, message }) => `${severity} ${reason}: ${message}`)
      .join('\n');
  }
  const nodeRef = { name: 'a' };

  it('fails on one whose VM has run for long without a Node', async () => {
    assert.match(await findingsOf({}, {}, 1), /^note WaitingForNode/);
    assert.match(await findingsOf({}, {}, 31), /^failure WaitingForNode.*cloud provider's log/);
    assert.equal(await findingsOf({}, { nodeRef }, 31), '');
  });

  it('fails on one whose drain does not end, with what Cluster API says', async () => {
    const status = {
      nodeRef,
      conditions: [{ type: 'Deleting', status: 'True', message: 'Pod shop/db is protected' }],
    };
    assert.equal(
      await findingsOf({ deletionTimestamp: ago(1) }, status, 99),
      'note Deleting: Pod shop/db is protected',
    );
    assert.match(
      await findingsOf({ deletionTimestamp: ago(31) }, status, 99),
      /^failure Deleting: Pod shop\/db/,
    );
  });

  it('fails on one that has no VSphereMachine', async () => {
    assert.match(await findingsOf({}, {}), /^failure ReferenceNotFound/);
  });
});

describe('doctor, on a VM that has been unready for hours', () => {
  for (const [reason, minutesSinceWrite, expected] of [
    ['WaitingForIPAllocation', 1, 'note'],
    ['WaitingForIPAllocation', 31, 'failure'],
    ['WaitingForClone', 1, 'note'],
    ['WaitingForIPAddress', 1, 'failure'],
  ] as const) {
    it(`gives a ${expected} for ${reason}, which was written ${minutesSinceWrite} minutes ago`, async () => {
      const managedFields = [{ time: ago(0) }, { subresource: 'status', time: ago(minutesSinceWrite) }];
      const object = objectWith(building(reason), 300, { namespace: 'default' });
      const stored = { ...object, metadata: { ...object.metadata, managedFields } };
      const none = { list: () => [] };
      const examination: any = {
        isLive: true,
        managers: async () => [],
        relations: { cluster() {} },
        caches: new Proxy({ vms: { list: () => [{ ...object, kind: 'VSphereVM' }] } } as any, {
          get: (known, name) => known[name] ?? none,
        }),
        reader: { list: async ({ kind }: any) => ({ items: kind === 'VSphereVM' ? [stored] : [] }) },
      };
      const outcomes: any[] = await statusCheck.run(examination);
      assert.deepEqual(outcomes.map(brief), [`${expected} ${reason}`]);
    });
  }
});
