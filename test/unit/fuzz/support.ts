// CAPV_TS_FUZZ_RUNS multiplies the runs of every property here, and CAPV_TS_FUZZ_SEED changes their seed.
import assert from 'node:assert/strict';
import fc from 'fast-check';

const factor = Number(process.env['CAPV_TS_FUZZ_RUNS'] ?? 1);
const seed = Number(process.env['CAPV_TS_FUZZ_SEED'] ?? 9);

const builtIns = () =>
  [Object, Array, Function, String].map(({ prototype }) => Reflect.ownKeys(prototype).map(String));

/** A test that also fails if a prototype gains a member. */
export function fuzz<T>(title: string, runs: number, inputs: fc.Arbitrary<T>, check: (input: T) => unknown) {
  it(title, async function () {
    this.timeout(this.timeout() * factor);
    const before = builtIns();
    const property = fc.asyncProperty(inputs, async (input) => {
      await check(input);
    });
    await fc.assert(property, { seed, numRuns: runs * factor, includeErrorInReport: true });
    assert.deepEqual(builtIns(), before);
  });
}

/** What JavaScript throws at code that trusted its input. */
export function isCrash(error: unknown) {
  return [TypeError, RangeError, SyntaxError, ReferenceError].some((kind) => error instanceof kind);
}

export const awkwardWords = [
  '__proto__',
  'constructor',
  'toString',
  'length',
  '',
  '..',
  'a/b',
  '\u0000',
  '%',
];

/** As JSON text, the only way to write some of them. */
const awkwardValues = [
  ...awkwardWords.map((word) => JSON.stringify(word)),
  'null',
  'true',
  '0',
  '-1',
  '1.5',
  '1e999',
  '9007199254740993',
  '[]',
  '{}',
  '[null]',
  '[[]]',
  '[{}]',
  '"\\ud800"',
  '"{{ ((("',
  '{"__proto__":{"polluted":1}}',
  '{"constructor":{"prototype":{"polluted":1}}}',
  '{"toString":1,"valueOf":1}',
  '{"length":1e9}',
  JSON.stringify('9'.repeat(5000)),
  `${'{"a":'.repeat(30)}1${'}'.repeat(30)}`,
];

/** `place` picks a member; `other` picks a second one, or a value. */
export const jsonEdits = fc.array(
  fc.record({
    action: fc.constantFrom('replace', 'replace', 'remove', 'add', 'graft'),
    place: fc.noBias(fc.nat()),
    other: fc.noBias(fc.nat()),
  }),
  { maxLength: 3 },
);

export function pick<T>(items: readonly T[], index: number): T {
  return items[index % items.length]!;
}

function membersIn(holder: any): [any, string][] {
  if (typeof holder !== 'object' || holder === null) return [];
  return Object.keys(holder).flatMap((key) => [[holder, key], ...membersIn(holder[key])] as [any, string][]);
}

function put(holder: object, key: string, value: unknown) {
  Object.defineProperty(holder, key, { value, enumerable: true, writable: true, configurable: true });
}

export function editedJson(value: unknown, edits: { action: string; place: number; other: number }[]): any {
  const root = { value: JSON.parse(JSON.stringify(value)) };
  for (const { action, place, other } of edits) {
    const members = membersIn(root);
    if (members.length === 0) break;
    const [holder, key] = pick(members, place);
    const [donor, donorKey] = pick(members, other);
    const awkward = JSON.parse(pick(awkwardValues, other));
    if (action === 'remove') delete holder[key];
    else if (action === 'graft') put(holder, key, structuredClone(donor[donorKey]));
    else if (action === 'add' && !Array.isArray(holder)) put(holder, pick(awkwardWords, other >> 8), awkward);
    else put(holder, key, awkward);
  }
  return root.value;
}

/** Mostly whole, and now and then cut short. */
export const cuts = fc.oneof({ arbitrary: fc.constant(undefined), weight: 7 }, fc.noBias(fc.nat()));

export function cutAt(text: string, cut: number | undefined) {
  return cut === undefined ? text : text.slice(0, cut % (text.length + 1));
}
