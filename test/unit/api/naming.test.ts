import assert from 'node:assert/strict';
import fc from 'fast-check';
import { vmNameOf } from '../../../api/naming.ts';

const named = (template: string) => vmNameOf('prod-md-0-abcde', { naming: { template } });

describe('vmNameOf', () => {
  for (const [template, name] of [
    ['{{ .machine.name }}', 'prod-md-0-abcde'],
    ['vm-{{.machine.name}}-x', 'vm-prod-md-0-abcde-x'],
    ['{{ trimSuffix "-" (trunc 5 .machine.name) }}-{{ trunc -5 .machine.name }}', 'prod-abcde'],
    ['{{ .machine.name | trunc 8 | trimSuffix `-` }}', 'prod-md'],
    ['{{ trunc -99 .machine.name | trimSuffix "" }}', 'prod-md-0-abcde'],
    ['a \n{{- "b" -}} c {{- 7 }}', 'abc7'],
    ['{{ trimSuffix "}} | (" "a}} | (" }}', 'a'],
    [`${'x'.repeat(60)}{{ .machine.name }}`, `${'x'.repeat(60)}pro`],
  ]) {
    it(`renders ${JSON.stringify(template)}`, () => assert.equal(named(template), name));
  }

  for (const [template, problem] of [
    ['{{ .cluster.name }}', /\.cluster\.name is not supported/],
    ['{{ if true }}a{{ end }}', /if is not supported/],
    ['{{ .machine.name | upper }}', /upper is not supported/],
    ['{{ trunc 010 .machine.name }}', /010 is not supported/],
    ['{{ .machine.name', /not closed/],
    ['{{ "a }}', /not closed/],
    ['{{ (trunc 1 "a" }}', /not closed/],
    ['{{ "a") }}', /has no "\("/],
    ['{{ }}', /missing/],
    ['{{ trunc .machine.name 3 }}', /trunc takes/],
    ['{{ trimSuffix "a" }}', /trimSuffix takes/],
    ['{{ "a" | "b" }}', /only a function/],
    ['{{ trunc 5 .machine.name }}', /would be named "prod-"/],
    ['VM_{{ .machine.name }}', /lower-case/],
  ] as const) {
    it(`refuses ${template}`, () => assert.throws(() => named(template), problem));
  }

  it('shortens for Windows by the length of the Machine name, as Go CAPV does', () => {
    assert.equal(vmNameOf('exactly-fifteen', { os: 'Windows' }), 'exactly-fifteen');
    assert.equal(vmNameOf('production-md-0-abcde', { os: 'Windows' }), 'productio-abcde');
    assert.equal(vmNameOf('windows1-md-0-abcde', { os: 'Windows' }), 'windows1-abcde');
    assert.equal(vmNameOf('production-md-0-abcde', { os: 'Linux' }), 'production-md-0-abcde');
    const windows = (template: string) =>
      vmNameOf('production-md-0-abcde', { os: 'Windows', naming: { template } });
    assert.equal(windows('{{ trunc 10 .machine.name }}'), 'productio-ction');
    assert.equal(windows('{{ trunc -5 .machine.name }}'), 'abcde');
  });

  it('gives a valid name or an explanation for any template', () => {
    const piece = fc.constantFrom(
      '{{',
      '}}',
      '{{- ',
      ' ',
      '(',
      ')',
      '|',
      '"',
      '"a"',
      'a',
      '3',
      'trunc ',
      'trimSuffix ',
      '.machine.name',
    );
    fc.assert(
      fc.property(fc.array(piece, { minLength: 1 }), (pieces) => {
        try {
          return /^[a-z0-9.-]{1,63}$/.test(named(pieces.join('')));
        } catch (error) {
          return (error as Error).message.includes('naming template');
        }
      }),
      { seed: 1, numRuns: 1000 },
    );
  });
});
