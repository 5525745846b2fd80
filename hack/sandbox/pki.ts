import { KeyObject, webcrypto } from 'node:crypto';
import { isIP } from 'node:net';
import * as x509 from '@peculiar/x509';

/** A certificate and its private key, both in PEM. */
export interface KeyPair {
  readonly cert: string;
  readonly key: string;
}

export interface Subject {
  readonly commonName: string;
  /** DNS names and IP addresses that the certificate serves. */
  readonly hosts?: readonly string[];
  /** Kubernetes reads this as the client's group. */
  readonly organization?: string;
}

export interface Authority extends KeyPair {
  /** Issues a certificate that is good for both a server and a client. */
  issue(subject: Subject): Promise<KeyPair>;
}

// RSA, because Cluster API signs kubeconfigs with a cluster's CA and expects that kind of key.
const RSA = {
  name: 'RSASSA-PKCS1-v1_5',
  hash: 'SHA-256',
  modulusLength: 2048,
  publicExponent: new Uint8Array([1, 0, 1]),
};
const LEAF_KEYS = { RSA, ECDSA: { name: 'ECDSA', namedCurve: 'P-256' } };
const DAY_MS = 24 * 60 * 60 * 1000;

x509.cryptoProvider.set(webcrypto);

/** ECDSA keys are far quicker to make. */
export async function createAuthority(
  name: string,
  leafKey: keyof typeof LEAF_KEYS = 'RSA',
): Promise<Authority> {
  const keys = await generateKeys(RSA);
  const root = await x509.X509CertificateGenerator.createSelfSigned({
    name: [{ CN: [name] }],
    keys,
    ...validity(),
    extensions: [
      new x509.BasicConstraintsExtension(true, undefined, true),
      new x509.KeyUsagesExtension(x509.KeyUsageFlags.keyCertSign | x509.KeyUsageFlags.digitalSignature, true),
      await x509.SubjectKeyIdentifierExtension.create(keys.publicKey),
    ],
  });

  async function issue({ commonName, hosts = [], organization }: Subject): Promise<KeyPair> {
    const { publicKey, privateKey } = await generateKeys(LEAF_KEYS[leafKey]);
    const names = hosts.map((value) => ({ type: isIP(value) ? x509.IP : x509.DNS, value }) as const);
    const leaf = await x509.X509CertificateGenerator.create({
      subject: [...(organization ? [{ O: [organization] }] : []), { CN: [commonName] }],
      issuer: root.subjectName,
      publicKey,
      signingKey: keys.privateKey,
      ...validity(),
      extensions: [
        new x509.KeyUsagesExtension(
          x509.KeyUsageFlags.digitalSignature | x509.KeyUsageFlags.keyEncipherment,
          true,
        ),
        new x509.ExtendedKeyUsageExtension([
          x509.ExtendedKeyUsage.serverAuth,
          x509.ExtendedKeyUsage.clientAuth,
        ]),
        await x509.AuthorityKeyIdentifierExtension.create(keys.publicKey),
        ...(names.length > 0 ? [new x509.SubjectAlternativeNameExtension(names)] : []),
      ],
    });
    return toPem(leaf, privateKey);
  }

  return { ...toPem(root, keys.privateKey), issue };
}

function generateKeys(
  algorithm: webcrypto.RsaHashedKeyGenParams | webcrypto.EcKeyGenParams,
): Promise<webcrypto.CryptoKeyPair> {
  return webcrypto.subtle.generateKey(algorithm, true, ['sign', 'verify']);
}

function validity(): { notBefore: Date; notAfter: Date } {
  return { notBefore: new Date(Date.now() - DAY_MS), notAfter: new Date(Date.now() + 365 * DAY_MS) };
}

function toPem(certificate: x509.X509Certificate, privateKey: webcrypto.CryptoKey): KeyPair {
  return {
    cert: `${certificate.toString('pem')}\n`,
    key: KeyObject.from(privateKey).export({ type: 'pkcs8', format: 'pem' }).toString(),
  };
}
