import assert from 'node:assert/strict';
import { withDrift, withoutStaleDrift } from '../../../../controllers/vm/drift.ts';
import { provisioned, stages, waiting } from '../../../../controllers/vm/status.ts';
import { InventoryView } from '../../../../pkg/vsphere/inventory/view.ts';
import { backing, disk, specWith, vmWith } from '../../pkg/vm/support.ts';
import { inventory } from '../../pkg/vsphere/inventory/support.ts';
import { ref } from '../../pkg/vsphere/support.ts';

const type = 'VirtualMachineUnchanged';
const verdictOf = ({ conditions }: any) => conditions?.find((each: any) => each.type === type)?.reason;

describe('the report on drift', () => {
  /** The run has no connection, and its stream has nothing but the cache, so a call or a new watch would throw. */
  function runWith(status: object, spec: object = {}): any {
    const view = new InventoryView({ store: inventory().tree } as any, {
      follow: () => assert.fail('followed'),
    });
    const metadata = { namespace: 'ns', name: 'node' };
    return { object: { metadata, spec: specWith({ datacenter: 'east', ...spec }), status }, view };
  }

  it('needs no call and no watch, even for names that lead to another datacenter or through a host', () => {
    const devices = [
      disk(0, 'node', 'a', { backing: { ...backing('node'), datastore: ref('Datastore', 'ds-1') } }),
    ];
    const spec = {
      folder: '/emea/west/vm/x',
      resourcePool: 'resgroup-9',
      datastore: '/east/host/main/*/slow',
    };
    const vm = vmWith({ folder: ref('Folder', 'f-old'), resourcePool: ref('ResourcePool', 'rp-1'), devices });
    const report = withDrift(runWith({ ready: true }, spec), vm, provisioned([]));
    assert.match(
      report.conditions!.at(-1)!.message!,
      /^folder: .*; resource pool: .*; datastore of the boot disk: /,
    );
    assert.deepEqual(report.conditions!.slice(0, -1), provisioned([]).conditions);
  });

  for (const [name, hoursOld, verdict, hoursLeft] of [
    ['VEEAM BACKUP TEMPORARY SNAPSHOT', 1, 'NoDrift', 23],
    ['__GX_BACKUP__', 20, 'NoDrift', 4],
    ['NBU_SNAPSHOT node', 0, 'NoDrift', 24],
    ['VEEAM BACKUP TEMPORARY SNAPSHOT', 25, 'Snapshotted'],
    ['before the veeam upgrade', 0, 'Snapshotted'],
  ] as const)
    it(`says ${verdict} of the snapshot "${name}" after ${hoursOld} hours`, () => {
      const snapshots = [{ name, createdAt: new Date(Date.now() - hoursOld * 3_600_000) }];
      const report = withDrift(runWith({ ready: true }), vmWith({ snapshots }), provisioned([]));
      assert.equal(verdictOf(report), verdict);
      assert.equal(report.requeueAfterMs && Math.round(report.requeueAfterMs / 3_600_000), hoursLeft);
    });

  it('adds nothing for a VM that has never been ready', () => {
    const report = waiting(stages.booting);
    assert.equal(withDrift(runWith({}), vmWith(), report), report);
    assert.equal(verdictOf(withoutStaleDrift(runWith({}).object, report)), undefined);
  });

  it('judges a VM that is stopped, but not one that cannot be read', () => {
    const run = runWith({ ready: true, conditions: [{ type, status: 'True' }] });
    const verdictOn = (vm: any) =>
      verdictOf(withoutStaleDrift(run.object, withDrift(run, vm, waiting(stages.restarting))));
    assert.equal(verdictOn(vmWith({ powerState: 'poweredOff' })), 'NoDrift');
    assert.equal(verdictOn(vmWith({ readable: false })), 'NotCompared');
  });
});
