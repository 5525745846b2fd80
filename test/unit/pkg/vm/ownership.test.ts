import assert from 'node:assert/strict';
import { type Claim, identify } from '../../../../pkg/vm/ownership.ts';
import type { Vm } from '../../../../pkg/vsphere/vm.ts';
import { vmWith } from './support.ts';

const vm = (value: string, instanceUuid: string, biosUuid: string, owner?: string) =>
  vmWith({
    ref: { type: 'VirtualMachine', value },
    instanceUuid,
    biosUuid,
    settings: owner ? { 'capv-ts.owner': owner } : {},
  });

const ours = vm('ours', 'i', 'b', 'ns/node');
const replica = vm('replica', 'other', 'b', 'ns/node');
const byGo = vm('by-go', 'uid', 'b');
const byHand = vm('by-hand', 'i', 'b');
const recorded = { instanceUuid: 'i', biosUuid: 'b' };

describe('identify', () => {
  const cases: [string, Partial<Claim>, Vm[], string][] = [
    ['our clone, before its BIOS UUID is recorded', { instanceUuid: 'i' }, [ours], 'ours'],
    ['our clone, beside its replica', recorded, [replica, ours], 'ours'],
    ['a replica whose original is gone', recorded, [replica], 'absent'],
    ['a VM that has only the name and the mark', {}, [ours], 'absent'],
    ['a VM whose UUIDs cannot be read', {}, [vmWith({ readable: false })], 'absent'],
    ['our clone, though a rival claims it', { ...recorded, rival: 'ns/old' }, [ours], 'ours'],
    ['a manifest copied under another name', { ...recorded, owner: 'ns/copy' }, [ours], 'foreign'],
    ['a copy with only the BIOS UUID', { biosUuid: 'b', owner: 'other/node' }, [ours], 'foreign'],
    ["Go CAPV's VM, by the UID", {}, [byGo], 'by-go'],
    ["Go CAPV's VM, beside its replica", { biosUuid: 'b' }, [byHand, byGo], 'by-go'],
    ["Go CAPV's VM, though a rival claims it", { biosUuid: 'b', rival: 'ns/old' }, [byGo], 'by-go'],
    ["Go CAPV's VM after a move", { biosUuid: 'b', uid: 'new' }, [byGo], 'by-go'],
    ["Go CAPV's VM and its replica after a move", { biosUuid: 'b', uid: 'new' }, [byGo, byHand], 'ambiguous'],
    ['an adopted VM', recorded, [byHand], 'by-hand'],
    ['an adopted VM that an older VSphereVM names', { ...recorded, rival: 'ns/old' }, [byHand], 'foreign'],
    ['an unmarked VM that only the annotation names', { instanceUuid: 'i' }, [byHand], 'foreign'],
    [
      'a shared instance UUID, told apart by BIOS UUID',
      recorded,
      [vm('twin', 'i', 'x', 'ns/node'), ours],
      'ours',
    ],
    ['exact duplicates', recorded, [vm('twin', 'i', 'b', 'ns/node'), ours], 'ambiguous'],
  ];
  for (const [name, claim, vms, expected] of cases) {
    it(`${name}: ${expected}`, () => {
      for (const order of [vms, vms.toReversed()]) {
        const found = identify({ owner: 'ns/node', uid: 'uid', ...claim }, order);
        assert.equal(found.kind === 'owned' ? found.vm.ref.value : found.kind, expected);
      }
    });
  }

  it('names the real owner', () => {
    assert.deepEqual(identify({ ...recorded, owner: 'ns/copy', uid: 'uid' }, [ours]), {
      kind: 'foreign',
      message: 'VM "node" (ours) belongs to VSphereVM ns/node, so it is left alone: delete this VSphereVM',
    });
  });
});
