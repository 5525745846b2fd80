import assert from 'node:assert/strict';
import { createPrivateKey, X509Certificate } from 'node:crypto';
import { createAuthority } from '../../../../hack/sandbox/pki.ts';

describe('sandbox certificate authority', () => {
  it('issues a certificate for the given subject and hosts only', async () => {
    const authority = await createAuthority('root');
    const pair = await authority.issue({
      commonName: 'admin',
      organization: 'system:masters',
      hosts: ['localhost', '127.0.0.1'],
    });
    const root = new X509Certificate(authority.cert);
    const leaf = new X509Certificate(pair.cert);

    assert.deepEqual([root.ca, leaf.ca], [true, false]);
    assert.ok(leaf.checkIssued(root) && leaf.verify(root.publicKey));
    assert.ok(leaf.checkPrivateKey(createPrivateKey(pair.key)));
    assert.equal(leaf.subject, 'O=system:masters\nCN=admin');
    assert.equal(leaf.subjectAltName, 'DNS:localhost, IP Address:127.0.0.1');
  });
});
