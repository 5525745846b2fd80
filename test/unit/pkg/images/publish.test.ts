import assert from 'node:assert/strict';
import { imageNameOf } from '../../../../pkg/images/import.ts';
import { noteOf } from '../../../../pkg/images/note.ts';
import { objectionTo } from '../../../../pkg/images/publish.ts';

const [ours, other] = ['a'.repeat(64), 'b'.repeat(64)];

describe("a VM that has an image's name", () => {
  const [done, begun] = [`capv-ts.image=my%20os,${ours}`, `capv-ts.importing=my%20os,${ours}`];
  const vm = { name: 'my os', readable: true, powerState: 'poweredOff', template: false, snapshots: [] };
  const cases: [what: string, changes: object, objection?: RegExp][] = [
    ['the image', { notes: `Some text\n${done}\nBacked up`, template: true }],
    ['an unfinished import', { notes: begun }],
    ["someone else's", { notes: 'mine' }, /did not make it/],
    ['a clone of another image', { notes: done.replace('my%20os', 'base') }, /did not make it/],
    ['another file', { notes: done.replace(ours, other) }, /another file/],
    ['running', { notes: done, powerState: 'poweredOn' }, /started it/],
    ['out of reach', { notes: begun, readable: false }, /cannot reach/],
    ['unfinished, and marked as a template', { notes: begun, template: true }, /put to use/],
    ['unfinished, with a snapshot', { notes: begun, snapshots: [{}] }, /put to use/],
  ];
  for (const [what, changes, objection] of cases)
    it(`${objection ? 'stops' : 'does not stop'} the import if it is ${what}`, () =>
      assert.match(objectionTo({ ...vm, ...changes } as any, ours) ?? '', objection ?? /^$/));

  it('is judged by its last note, since an exported image brings one along', () =>
    assert.deepEqual(noteOf({ name: 'my os', notes: `${done}\n${begun}` }), {
      stage: 'importing',
      sha256: ours,
    }));
});

describe("an image's name", () => {
  it('is that of the file, unless one is given', () =>
    assert.deepEqual([imageNameOf('/a/os v1.2.OVA'), imageNameOf('a*.ova', 'b')], ['os v1.2', 'b']));

  it('is refused if a machine could not name it', () => {
    for (const name of ['', 'a/b', 'a*', 'a[1]', '50%', ' a', 'a\nb', 'a'.repeat(81)])
      assert.throws(() => imageNameOf('a.ova', name), /give --name/);
  });
});
