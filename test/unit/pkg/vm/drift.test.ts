import assert from 'node:assert/strict';
import { differencesOf, expectedOf } from '../../../../pkg/vm/drift.ts';
import { marks } from '../../../../pkg/vm/marks.ts';
import { specRecordOf } from '../../../../pkg/vm/spec-record.ts';
import { backing, disk, kibPerGib, specWith, vmWith } from './support.ts';

const objectWith = (spec: object, status?: object): any => ({
  metadata: { namespace: 'ns', name: 'node', uid: 'uid' },
  spec: specWith(spec),
  status,
});
const sized = (gib: number) => ({ capacityInKB: BigInt(gib) * kibPerGib });
const boot = (gib = 20) => disk(0, 'node', 'a', sized(gib));
const volume = disk(1, 'volume', 'v', sized(99));
const hardware = { cpus: 2, memoryMiB: 2048 };

const ours = (fields: object = {}, settings: object = {}) =>
  vmWith({
    hardware,
    devices: [boot()],
    settings: { [marks.owner]: 'ns/node', [marks.disks]: '1000:0=a', [marks.snapshot]: 'none', ...settings },
    ...fields,
  });
const goCapvs = (fields: object = {}) =>
  vmWith({ hardware, instanceUuid: 'uid', devices: [boot()], ...fields });
const machineApis = (fields: object = {}) =>
  vmWith({ hardware, devices: [boot()], settings: { 'guestinfo.hostname': 'node' }, ...fields });

describe('drift', () => {
  const large = { hardware: { cpus: 8, memoryMiB: 16_384 } };
  const data = { dataDisks: [{ name: 'etcd', sizeGiB: 5 }] };
  const twoDisks = { [marks.disks]: '1000:0=a,1000:1=b' };
  const rhcos = { guestProfile: 'RHCOS', cloneMode: 'fullClone' };
  const cases: [string, any, any, string[]][] = [
    ['a new VM of the default size', objectWith({}), ours(), []],
    ['a spec of one CPU, which gives two', objectWith({ numCPUs: 1 }), goCapvs(), []],
    [
      'a resize from the defaults',
      objectWith({}),
      ours(large),
      ['Resized CPUs 2 8', 'Resized memory 2048 MiB 16384 MiB'],
    ],
    ['RHCOS with the size of its template', objectWith(rhcos), ours(large), []],
    ["another's VM whose spec states no size", objectWith({}), goCapvs(large), []],
    ["a resize of Go CAPV's VM", objectWith({ numCPUs: 4 }), goCapvs(large), ['Resized CPUs 4 8']],
    [
      "Machine API's VM with a volume",
      objectWith({ ...rhcos, numCPUs: 2, memoryMiB: 2048, diskGiB: 20, ...data }),
      machineApis({ devices: [boot(), volume] }),
      [],
    ],
    [
      "a grown disk of Machine API's VM",
      objectWith({ ...rhcos, diskGiB: 20 }),
      machineApis({ devices: [boot(25)] }),
      ['Resized boot disk 20 GiB 25 GiB'],
    ],
    [
      'a linked clone, which ignores diskGiB',
      objectWith({ diskGiB: 50 }),
      ours({}, { [marks.snapshot]: 'snapshot-1' }),
      [],
    ],
    [
      "Machine API's linked clone whose spec says otherwise",
      objectWith({ ...rhcos, diskGiB: 120 }),
      machineApis({ devices: [{ ...boot(), backing: backing('node', 'a', backing('rhcos')) }] }),
      [],
    ],
    ["Go CAPV's linked clone", objectWith({ diskGiB: 50 }, { cloneMode: 'linkedClone' }), goCapvs(), []],
    ["Go CAPV's clone whose mode a move has lost", objectWith({ diskGiB: 50 }), goCapvs(), []],
    [
      'a size for a disk that the template lacks',
      objectWith({ additionalDisksGiB: [70], ...data }),
      ours({ devices: [boot(), disk(1, 'node_1', 'b', sized(5))] }, twoDisks),
      [],
    ],
    [
      'a grown data disk',
      objectWith(data),
      ours({ devices: [boot(), disk(1, 'node_1', 'b', sized(6))] }, twoDisks),
      ['Resized data disk "etcd" 5 GiB 6 GiB'],
    ],
    ["a volume in a data disk's slot", objectWith(data), ours({ devices: [boot(), volume] }, twoDisks), []],
    ['data disks that were never added', objectWith(data), ours({}, { [marks.placed]: 'pending' }), []],
    [
      'an edit that came too late for the clone',
      objectWith({ numCPUs: 4, diskGiB: 50, ...data }),
      ours({ hardware: { cpus: 8 } }, { [marks.spec]: specRecordOf(specWith({ numCPUs: 8 })) }),
      [],
    ],
    ['a rename', objectWith({}), ours({ name: 'pet' }), ['Renamed name "node" "pet"']],
    ["a rename of Go CAPV's VM", objectWith({}), goCapvs({ name: 'pet' }), ['Renamed name "node" "pet"']],
    [
      "a rename of Machine API's VM",
      objectWith(rhcos),
      machineApis({ name: 'pet' }),
      ['Renamed name "node" "pet"'],
    ],
    [
      'an adopted VM that never had the name',
      objectWith({}),
      ours({ name: 'old', ...large }, { [marks.owner]: 'ns/old', [marks.adopted]: 'ns/node' }),
      [],
    ],
    ['a BIOS UUID in upper case', objectWith({ biosUUID: 'AB' }), ours({ biosUuid: 'ab' }), []],
    [
      'a new BIOS UUID',
      objectWith({ biosUUID: 'ab' }),
      ours({ biosUuid: 'cd' }),
      ['BIOSUUIDChanged BIOS UUID ab cd'],
    ],
    [
      'snapshots, and their delta',
      objectWith({ diskGiB: 20 }),
      ours({
        snapshots: [{ name: 'b' }, { name: 'a' }],
        devices: [{ ...boot(), backing: backing('node-000001', 'x', backing('node', 'a')) }],
      }),
      ['Snapshotted snapshots none "a", "b"'],
    ],
  ];
  for (const [what, object, vm, expected] of cases)
    it(`is ${expected.length > 0 ? '' : 'not '}found in ${what}`, () => {
      const found = differencesOf(expectedOf(object, vm), vm);
      assert.deepEqual(
        found.map((each) => Object.values(each).join(' ')),
        expected,
      );
    });

  it('expects each disk on the datastore that the spec gives it, and none for a storage policy', () => {
    const dataDisks = [{}, { datastore: 'fast' }, { storagePolicyName: 'gold' }].map((each, index) => ({
      name: `d${index}`,
      sizeGiB: 20,
      ...each,
    }));
    const devices = ['a', 'b', 'c', 'd', 'volume'].map((uuid, unit) => disk(unit, uuid, uuid));
    const vm = ours({ devices }, { [marks.disks]: '1000:0=a,1000:1=b,1000:2=c,1000:3=d' });
    const { disks } = expectedOf(objectWith({ datastore: 'main', dataDisks }), vm);
    assert.deepEqual(
      disks.map(({ datastore }) => datastore),
      ['main', 'main', 'fast', undefined],
    );
  });

  it('expects the default folder and pool only of a VM that it made', () => {
    const placesOf = (vm: any) =>
      [expectedOf(objectWith({}), vm)].flatMap((each) => [each.folder, each.resourcePool]);
    assert.deepEqual(placesOf(ours()), ['vm', 'Resources']);
    assert.deepEqual(placesOf(machineApis()), [undefined, undefined]);
  });
});
