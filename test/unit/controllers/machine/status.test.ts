import assert from 'node:assert/strict';
import fc from 'fast-check';
import { hostLabelOf } from '../../../../controllers/machine/status.ts';

describe('hostLabelOf', () => {
  const cases = [
    ['esx-01.example.com', 'esx-01.example.com'],
    ['192.0.2.4', '192.0.2.4'],
    ['2001:db8::4%vmk0', '2001-db8--4.ipv6-literal'],
    ['::1', '0--1.ipv6-literal'],
    [`${'a'.repeat(50)}.datacenter.example.com`, `${'a'.repeat(50)}.datacenter`],
  ];
  for (const [host, label] of cases) it(`gives ${label}`, () => assert.equal(hostLabelOf(host!), label));

  it('always gives a valid label value', () => {
    const hosts = fc.oneof(fc.string({ maxLength: 200, size: 'max' }), fc.ipV6(), fc.domain());
    const property = fc.property(hosts, (host) =>
      /^(([A-Za-z0-9][\w.-]{0,61})?[A-Za-z0-9])?$/.test(hostLabelOf(host)),
    );
    fc.assert(property, { seed: 1 });
  });
});
