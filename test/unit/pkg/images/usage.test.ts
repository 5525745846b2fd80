import assert from 'node:assert/strict';
import fc from 'fast-check';
import { chainsOf, type HeldVm, type Store } from '../../../../pkg/images/holdings.ts';
import { computesImage, type Reference } from '../../../../pkg/images/references.ts';
import { doubtsFrom, possibleChildren, unaccountedFor } from '../../../../pkg/images/unseen-vms.ts';
import { judge, type Survey } from '../../../../pkg/images/usage.ts';

const gold: Store = { id: 'datastore-1', name: 'gold', url: 'ds:///vmfs/volumes/1/' };
const iron: Store = { id: 'datastore-2', name: 'iron', url: 'ds:///vmfs/volumes/2/' };
const base = { url: gold.url, path: 'image/image.vmdk', objectId: 'object-1' };

function vm(name: string, changes: Partial<HeldVm> = {}): HeldVm {
  const disks = [{ url: gold.url, path: `${name}/${name}.vmdk` }];
  return { id: `vm-${name}`, name, isTemplate: false, isWhole: true, host: 'near', disks, ...changes };
}

const image = vm('image', { isTemplate: true, disks: [base] });

function survey(vms: HeldVm[], changes: Partial<Survey> = {}): Survey {
  const mounts = new Map([
    ['near', [gold, iron]],
    ['far', [iron]],
  ]);
  const empty = { items: [], cloning: new Set<string>(), doubts: [], found: new Map(), paths: new Map() };
  return { server: 'one', vms, stores: [gold, iron], mounts, ...empty, ...changes };
}

function verdictOf(surveys: Survey[], references: Reference[] = []) {
  return judge(surveys, { references, doubts: [] }).find((each) => each.image.id === image.id)!.image.verdict;
}

describe('the verdict on an image', () => {
  const cases: [string, Partial<HeldVm>, string][] = [
    ['has disks of its own', {}, 'Unused'],
    ['has its disk as a parent', { disks: [{ url: iron.url, path: 'a.vmdk' }, base] }, 'InUse'],
    ['has the same path on another datastore', { disks: [{ url: iron.url, path: base.path }] }, 'Unused'],
    ['has the same path on an unknown datastore', { disks: [{ path: base.path }] }, 'InUse'],
    ['knows its vSAN object by another path', { disks: [{ ...base, path: '5f1c/image.vmdk' }] }, 'InUse'],
    ['cannot be read', { isWhole: false, disks: [] }, 'Unknown'],
    ['cannot be read, on an unknown host', { isWhole: false, host: undefined }, 'Unknown'],
    ['cannot be read, on a host without its datastore', { isWhole: false, host: 'far' }, 'Unused'],
  ];
  for (const [what, changes, verdict] of cases) {
    it(`is ${verdict} if a VM of any vCenter ${what}`, () => {
      const other = vm('other', changes);
      assert.equal(verdictOf([survey([image, other])]), verdict);
      assert.equal(verdictOf([survey([image]), survey([other], { server: 'two' })]), verdict);
    });
  }

  it('is Unknown while it is being cloned, or its own disks are not known', () => {
    assert.equal(verdictOf([survey([image], { cloning: new Set([image.id]) })]), 'Unknown');
    for (const changes of [{ isWhole: false }, { disks: [] }, { disks: [{ path: base.path }] }])
      assert.equal(verdictOf([survey([{ ...image, ...changes }])]), 'Unknown');
  });

  it('names the outage that hides its own disks', () => {
    const surveys = [survey([{ ...image, isWhole: false, outage: 'its host is down' }])];
    assert.deepEqual(judge(surveys, { references: [], doubts: [] })[0]!.image.doubts, [
      'its own disks cannot be read, since its host is down',
    ]);
  });

  it('takes on the doubts of another vCenter only if that mounts its datastore', () => {
    const other = (stores: Store[]) => survey([], { server: 'two', stores, doubts: ['half hidden'] });
    assert.equal(verdictOf([survey([image]), other([gold])]), 'Unknown');
    assert.equal(verdictOf([survey([image]), other([iron])]), 'Unused');
  });

  it('is Unknown for a name that finds nothing, unless its machine has been cloned', () => {
    for (const [biosUuid, verdict] of [
      [undefined, 'Unknown'],
      ['42', 'Unused'],
    ]) {
      const reference = { by: { kind: 'VSphereVM', name: 'a' }, lookups: [{ template: 'gone' }], biosUuid };
      assert.equal(verdictOf([survey([image], { found: new Map([[reference, []]]) })], [reference]), verdict);
    }
  });

  it("is InUse if OpenShift would derive its name from the installation's", () => {
    const reference = { by: { kind: 'Infrastructure', name: 'cluster' }, lookups: [], prefix: 'ima' };
    assert.equal(verdictOf([survey([image])], [reference]), 'InUse');
  });

  it('is never Unused with a linked clone, whatever else cannot be read', () => {
    const clone = fc.record({
      isWhole: fc.boolean(),
      isSeen: fc.boolean(),
      isTemplate: fc.boolean(),
      host: fc.constantFrom('near', undefined),
    });
    fc.assert(
      fc.property(fc.array(clone, { minLength: 1, maxLength: 4 }), (clones) => {
        const vms = clones.map(({ isSeen, isWhole, ...rest }, index) =>
          vm(`clone-${index}`, { ...rest, isWhole: isWhole && isSeen, disks: isSeen ? [base] : [] }),
        );
        return verdictOf([survey([image, ...vms])]) !== 'Unused';
      }),
      { seed: 1 },
    );
  });
});

describe('the chain of a disk', () => {
  it('has every parent, by the URL of its datastore', () => {
    const parent = { fileName: '[] /vmfs/volumes/9/base/base.vmdk', backingObjectId: '' };
    const middle = { fileName: '[iron] b/b.vmdk', parent };
    const backing = {
      fileName: '[renamed] a/a.vmdk',
      datastore: { value: gold.id },
      backingObjectId: 'o',
      parent: middle,
    };
    assert.deepEqual(chainsOf([{ _type: 'VirtualDisk', backing }] as any, [gold, iron]), [
      { url: gold.url, path: 'a/a.vmdk', objectId: 'o' },
      { url: iron.url, path: 'b/b.vmdk', objectId: undefined },
      { url: undefined, path: 'base/base.vmdk', objectId: undefined },
    ]);
  });
});

describe('the VM files that nothing accounts for', () => {
  const [id, otherId] = ['1', '2'].map((digit) => `${digit.repeat(8)}-aaaa-bbbb-cccc-0123456789ab`);
  const cases: [type: string, files: string[], known: string[], left: string[]][] = [
    ['VMFS', ['a/a.vmtx', 'a_1/a.vmx', 'b/b.vmdk'], ['a/a.vmx'], ['a_1/a.vmx']],
    ['NFS', ['.snapshot/daily/a/a.vmx', 'vCLS-7/vCLS-7.vmx'], [], []],
    ['vsan', [`${id}/a.vmx`, 'a/a.vmx'], [`${id}/a.vmx`], []],
    ['vsan', ['a/a.vmx', 'a_1/a.vmx'], [`${id}/a.vmx`], ['a_1/a.vmx']],
    ['vsan', ['a/a.vmx', 'a_1/a.vmx'], ['a/a.vmx'], ['a_1/a.vmx']],
    ['vsan', [`${otherId}/a.vmx`], [`${id}/a.vmx`], [`${otherId}/a.vmx`]],
  ];
  for (const [type, files, known, left] of cases)
    it(`are [${left.join(', ')}] of ${files.join(', ')} on ${type}, given [${known.join(', ')}]`, () =>
      assert.deepEqual(unaccountedFor({ ...gold, type }, files, known), left));
});

describe('the disks that may be those of an unseen linked clone', () => {
  const cases: [what: string, files: string[], left: string[]][] = [
    ['a whole disk', ['a/a.vmx', 'a/a.vmdk', 'a/a-flat.vmdk', 'a/a-ctk.vmdk'], []],
    ['a raw device', ['a/a.vmdk', 'a/a-rdmp.vmdk'], []],
    ['a disk of a VM that was read', ['known/a.vmdk', 'known/a-sesparse.vmdk'], []],
    ["a library's package", ['contentlib-1/2/disk.vmdk'], []],
    ['a delta', ['a/a.vmdk', 'a/a-sesparse.vmdk', 'b/b.vmdk', 'b/b-delta.vmdk'], ['a/a.vmdk', 'b/b.vmdk']],
    ['a native snapshot', ['a/a-000001.vmdk', 'a/a-000001-flat.vmdk'], ['a/a-000001.vmdk']],
    ['a disk whose data is not shown, as on vSAN', ['a/a.vmdk'], ['a/a.vmdk']],
    ['a delta of a VM named a-flat', ['a/a-flat.vmdk', 'a/a-flat-delta.vmdk'], ['a/a-flat.vmdk']],
  ];
  for (const [what, files, left] of cases)
    it(`${left.length > 0 ? 'include' : 'leave out'} ${what}`, () =>
      assert.deepEqual(possibleChildren(files, ['known/a.vmdk']), left));

  it('raise a doubt together with an unseen VM on any datastore, and neither does alone', () => {
    assert.deepEqual(doubtsFrom([{ vms: 'v' }, { disks: 'd' }]), ['v', 'd']);
    assert.deepEqual(doubtsFrom([{ vms: 'v' }, { failure: 'f' }]), ['f']);
    assert.deepEqual(doubtsFrom([{ disks: 'd' }]), []);
  });
});

describe("a ClusterClass's patch", () => {
  const computes = (patch: object) =>
    computesImage({ metadata: { name: 'a' }, spec: { patches: [patch] } } as any);
  const patching = (path: string, valueFrom: object, kind = 'VSphereMachineTemplate') => ({
    definitions: [{ selector: { kind }, jsonPatches: [{ path, valueFrom }] }],
  });
  const [field, template] = ['/spec/template/spec/template', 'ubuntu-{{ .builtin.controlPlane.version }}'];

  it('may mean any image if it builds the name, or is external', () => {
    for (const patch of [
      patching(field, { template }),
      patching('/spec/template/spec', { template }),
      { external: {} },
    ])
      assert.equal(computes(patch), true);
  });

  it('means none if it takes the name from a variable, or sets something else', () => {
    const patches = [
      patching(field, { variable: 'image' }),
      patching(field, { template: '{{ get .vmTemplates $version }}' }),
      patching('/spec/template/spec/numCPUs', { template }),
      patching(field, { template }, 'KubeadmConfigTemplate'),
    ];
    assert.deepEqual(patches.filter(computes), []);
  });
});
