import assert from 'node:assert/strict';
import { holderOf, valuesOf } from '../../../../pkg/doctor/examination/add-on-copies.ts';
import { CopyJudge } from '../../../../pkg/doctor/examination/copy-judge.ts';

function copiesIn(kind: string, key: string, stringData: object) {
  const [namespace, name] = key.split('/');
  const object: any = { kind, metadata: { namespace, name }, stringData };
  return JSON.parse(JSON.stringify(holderOf(object)!.read(valuesOf(object))));
}
const inCsi = (text: string) =>
  copiesIn('Secret', 'vmware-system-csi/vsphere-config-secret', { 'csi-vsphere.conf': text });

describe("the add-ons' copies", () => {
  for (const [written, password] of [
    ['plain ; a comment', 'plain'],
    ['" a;#b " # a comment', ' a;#b '],
    [String.raw`"a\\b\"c"`, String.raw`a\b"c`],
    ['a=b\r', 'a=b'],
  ]) {
    it(`reads the CSI driver's password ${JSON.stringify(written)}`, () => {
      assert.deepEqual(inCsi(`[VirtualCenter "vc"]\n Password = ${written}\n`), [{ server: 'vc', password }]);
    });
  }

  it("fills a vCenter's section from the global one, and leaves out a thumbprint that is not used", () => {
    const text =
      '[Global]\nuser = u\nthumbprint = AA\n[VirtualCenter "a"]\n[VirtualCenter "b"]\ninsecure-flag = true\n[Labels]\nuser = x';
    assert.deepEqual(inCsi(text), [
      { server: 'a', username: 'u', thumbprint: 'AA' },
      { server: 'b', username: 'u' },
    ]);
    const config =
      'global: {thumbprint: AA}\nvcenter: {a: {server: vc}, b: {thumbprint: BB}, c: {insecureFlag: true}}';
    assert.deepEqual(copiesIn('ConfigMap', 'kube-system/cloud-config', { 'vsphere.conf': config }), [
      { server: 'vc', thumbprint: 'AA' },
      { server: 'b', thumbprint: 'BB' },
      { server: 'c' },
    ]);
  });

  it("reads the cloud provider's settings under the name that Go CAPV 1.9 gave them", () => {
    const data = { 'vsphere.conf': 'vcenter: {vc: {thumbprint: AA}}' };
    assert.deepEqual(copiesIn('ConfigMap', 'kube-system/vsphere-cloud-config', data), [
      { server: 'vc', thumbprint: 'AA' },
    ]);
  });

  it('calls a password stale only if another one works for that user on that vCenter', () => {
    const own = 'https://a.example.com:8443';
    const judge = new CopyJudge([
      { origin: own, credentials: { username: 'capv@lab', password: 'new' } },
      { origin: 'https://b.example.com', credentials: { username: 'capv@lab', password: 'other' } },
    ] as any);
    for (const [server, username, password, verdict] of [
      [undefined, 'capv@lab', 'new', 'current'],
      ['A.example.com', 'CAPV@lab', 'other', 'stale'],
      ['b.example.com', 'capv@lab', 'other', 'current'],
      ['a.example.com', 'csi@lab', 'old', 'unknown'],
      ['c.example.com', 'capv@lab', 'old', 'unknown'],
    ])
      assert.equal(judge.password({ server, username, password }, own), verdict, `${server} ${username}`);
  });
});
