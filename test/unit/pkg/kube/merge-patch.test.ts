import assert from 'node:assert/strict';
import { isDeepStrictEqual } from 'node:util';
import fc from 'fast-check';
import { mergePatchBetween } from '../../../../pkg/kube/merge-patch.ts';
import { jsonObjects } from './support.ts';

const isObject = (value) => typeof value === 'object' && value !== null && !Array.isArray(value);

/** What a server does with a merge patch. */
function apply(target, patch) {
  if (!isObject(patch)) return patch;
  const members = new Map(isObject(target) ? Object.entries(target) : []);
  for (const [key, value] of Object.entries(patch)) {
    if (value === null) members.delete(key);
    else members.set(key, apply(members.get(key), value));
  }
  return Object.fromEntries(members);
}

describe('mergePatchBetween', () => {
  const cases: [object, object, object | undefined][] = [
    [{ a: 1, b: { c: 1, d: 2 } }, { a: 1, b: { c: 3, d: 2 } }, { b: { c: 3 } }],
    [{ a: 1, b: 2 }, { b: undefined }, { a: null, b: null }],
    [{ a: [1, 2] }, { a: [1] }, { a: [1] }],
    [{}, { a: {} }, { a: {} }],
    [{ a: [{ x: 1, y: 2 }], b: null }, { a: [{ y: 2, x: 1, z: undefined }], c: undefined }, undefined],
  ];
  for (const [before, after, patch] of cases) {
    it(`${JSON.stringify(before)} to ${JSON.stringify(after)}`, () => {
      assert.deepEqual(mergePatchBetween(before, after), patch);
    });
  }

  it('leads from any object to any other, and is undefined exactly for equal ones', () => {
    const property = fc.property(jsonObjects(), jsonObjects(), (before, after) => {
      const patch = mergePatchBetween(before, after);
      assert.equal(patch === undefined, isDeepStrictEqual(before, after));
      assert.deepEqual(apply(before, JSON.parse(JSON.stringify(patch ?? {}))), after);
      assert.equal(mergePatchBetween(before, JSON.parse(JSON.stringify(before))), undefined);
    });
    fc.assert(property, { seed: 1, numRuns: 1000 });
  });
});
