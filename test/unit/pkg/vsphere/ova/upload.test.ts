import assert from 'node:assert/strict';
import { X509Certificate } from 'node:crypto';
import { rootCertificates } from 'node:tls';
import { destinationOf } from '../../../../../pkg/vsphere/ova/upload.ts';

describe('where an upload goes', () => {
  const vcenter = {
    origin: 'https://[2001:db8::1]:8443',
    trust: { thumbprints: [], caBundle: 'CA', acceptAny: true },
  };
  const device = {
    key: '',
    importKey: '',
    url: 'https://esx.example/nfc/ticket/disk-0.vmdk',
    sslThumbprint: '',
  };

  it("trusts what the lease gives, and else what vCenter's certificate is checked with", () => {
    const sslCertificate = rootCertificates[0]!;
    assert.deepEqual(
      [{ sslThumbprint: 'AA:BB' }, { sslCertificate }, {}].map(
        (given) => destinationOf(vcenter, { ...device, ...given }).trust,
      ),
      [
        { thumbprints: ['AA:BB'] },
        { thumbprints: [new X509Certificate(sslCertificate).fingerprint256] },
        vcenter.trust,
      ],
    );
  });

  it('reads * as the server, and refuses all but HTTPS without quoting the ticket', () => {
    assert.equal(
      destinationOf(vcenter, { ...device, url: 'https://*:902/nfc/t' }).url.href,
      'https://[2001:db8::1]:902/nfc/t',
    );
    for (const url of ['http://esx.example/nfc/ticket', 'ticket'])
      assert.throws(() => destinationOf(vcenter, { ...device, url }), /^(?!.*ticket).*no HTTPS address/);
  });
});
