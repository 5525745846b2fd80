import assert from 'node:assert/strict';
import { movesOf } from '../../../../../pkg/resolve/vm/moves.ts';
import { backing, disk, vmWith } from '../../vm/support.ts';
import { inventory } from '../../vsphere/inventory/support.ts';
import { ref } from '../../vsphere/support.ts';

describe('movesOf', () => {
  const { tree, add } = inventory();
  add('Datastore', 'ds-3', 'sibling', 'pod-1');
  add('Folder', 'f-twin', 'old', 'east-vm');

  function moves(field: string, wanted: string | undefined, id: string | undefined, datacenter = 'east') {
    const at = id === undefined ? undefined : (tree.get(id)?.ref ?? ref('Folder', id));
    const own = disk(0, 'node', 'a', { backing: { ...backing('node'), datastore: at } });
    const expected =
      field === 'datastore'
        ? { disks: [{ subject: 'boot disk', disk: own, datastore: wanted }] }
        : { disks: [], [field]: wanted };
    return movesOf(tree, datacenter, expected, vmWith({ [field]: at }));
  }

  const cases: [string, string | undefined, string | undefined, string?][] = [
    ['folder', '/east/vm/images', 'f-images'],
    ['folder', 'images/', 'f-images'],
    ['folder', 'Folder:f-images', 'f-images'],
    ['folder', 'vm', 'east-vm'],
    ['folder', 'vm', 'f-images', '/east/vm/images'],
    ['folder', 'images', 'f-old', '/east/vm/images/old'],
    ['folder', '/east/vm/images/old', 'f-twin', '/east/vm/old'],
    ['folder', 'images', 'west-vm', '/emea/west/vm'],
    ['folder', 'images', 'group-v9', 'group-v9'],
    ['folder', 'deleted', 'f-images', '/east/vm/images'],
    // A folder above has been renamed; the account sees neither folder; the VM is in a vApp.
    ['folder', '/east/vm/pictures/old', 'f-old'],
    ['folder', 'hidden', 'group-v9'],
    ['folder', 'images', undefined],
    ['folder', undefined, 'f-old'],
    // OpenShift's installer writes the first two forms, and Go CAPV's templates the third.
    ['resourcePool', '/east/host/main//Resources', 'root-main'],
    ['resourcePool', '/east/host/main/Resources/', 'root-main'],
    ['resourcePool', '*/Resources', 'root-main'],
    ['resourcePool', 'main', 'root-main'],
    ['resourcePool', 'k8s', 'rp-1'],
    ['resourcePool', 'main', 'rp-1', '/east/host/main/Resources/k8s'],
    ['resourcePool', 'k8s', 'root-main', '/east/host/main/Resources'],
    ['resourcePool', '/east/host/main/Resources', 'root-spare', '/east/host/racks/spare/Resources'],
    ['datastore', 'fast', 'ds-1'],
    ['datastore', 'pod', 'ds-3'],
    ['datastore', 'slow', 'ds-3'],
    ['datastore', '/east/datastore/pod/slow', 'ds-3'],
    ['datastore', undefined, 'ds-1'],
    ['datastore', 'pod', 'ds-1', '/east/datastore/fast'],
    ['datastore', 'fast', 'ds-2', '/east/datastore/pod/slow'],
  ];
  for (const [field, wanted, id, found] of cases)
    it(`finds ${found ? 'a' : 'no'} move from the ${field} ${wanted} to ${id}`, () => {
      assert.deepEqual(
        moves(field, wanted, id).map(({ expected, actual }) => [expected, actual]),
        found ? [[`"${wanted}"`, `"${found}"`]] : [],
      );
    });

  it('finds no move when the datacenter has been renamed', () => {
    assert.deepEqual(moves('resourcePool', '/former/host/main', 'root-main', 'former'), []);
  });
});
