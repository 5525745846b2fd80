import assert from 'node:assert/strict';
import { webcrypto } from 'node:crypto';
import * as x509 from '@peculiar/x509';
import { nodeNameOf, objectionTo, signers } from '../../../../controllers/nodes/certificate-check.ts';
import { subjectOf } from '../../../../controllers/nodes/certificate-request.ts';
import { encodedRequest } from '../../../../hack/sandbox/openshift/certificates.ts';

const dns = (value: string) => ({ type: 'dns', value });
const ip = (value: string) => ({ type: 'ip', value });
const subject = { commonNames: ['system:node:w1'], organizations: ['system:nodes'], alternativeNames: [] };
const machine = {
  name: 'w1',
  createdAt: '2026-01-01T10:00:00Z',
  addresses: [
    { type: 'InternalIP', address: '192.0.2.5' },
    { type: 'InternalIP', address: '2001:db8:0:0::5' },
    { type: 'InternalDNS', address: 'w1' },
  ],
};
const client = {
  spec: {
    signerName: signers.client,
    username: 'system:serviceaccount:openshift-machine-config-operator:node-bootstrapper',
    usages: ['digital signature', 'client auth'],
  },
  subject,
  machine,
};
const serving = {
  spec: {
    signerName: signers.serving,
    username: 'system:node:w1',
    groups: ['system:nodes', 'system:authenticated'],
    usages: ['digital signature', 'server auth'],
  },
  subject: { ...subject, alternativeNames: [dns('w1'), ip('192.0.2.5')] },
  machine: { ...machine, nodeName: 'w1' },
};

function judge(base: any, { spec, subject, machine, at = '10:05:00', hasNode = false }: any) {
  const request = {
    metadata: { name: 'csr', creationTimestamp: `2026-01-01T${at}Z` },
    spec: { ...base.spec, ...spec },
  };
  return objectionTo(request, { ...base.subject, ...subject }, { ...base.machine, ...machine }, hasNode);
}

const asking = (...alternativeNames: object[]) => ({ subject: { alternativeNames } });
const malformed = (use: string): Record<string, [object, RegExp]> => ({
  'another organization': [{ subject: { organizations: ['system:masters'] } }, /subject/],
  'a second organization': [{ subject: { organizations: ['system:nodes', 'system:masters'] } }, /subject/],
  'a second common name': [{ subject: { commonNames: ['system:node:w1', 'admin'] } }, /subject/],
  "another node's name": [{ subject: { commonNames: ['system:node:w2'] } }, /subject/],
  'both uses': [{ spec: { usages: ['digital signature', 'client auth', 'server auth'] } }, /usages/],
  'too few usages': [{ spec: { usages: [use] } }, /usages/],
});

function table(base: object, cases: Record<string, [change: object, objection?: RegExp]>) {
  for (const [name, [change, objection]] of Object.entries(cases)) {
    it(`${objection ? 'objects to' : 'passes'} ${name}`, () =>
      assert.match(judge(base, change) ?? 'none', objection ?? /^none$/));
  }
}

describe("a kubelet's request for a client certificate", () => {
  table(client, {
    "a new machine's": [{}],
    'an RSA key': [{ spec: { usages: ['key encipherment', 'digital signature', 'client auth'] } }],
    'a clock ten seconds behind': [{ at: '09:59:50' }],
    'one made two hours after the Machine': [{ at: '12:00:00' }],
    'one made before the Machine': [{ at: '09:59:49' }, /two hours/],
    'one made later': [{ at: '12:00:01' }, /two hours/],
    'one without a time': [{ at: '' }, /two hours/],
    'another requester': [
      { spec: { username: 'system:serviceaccount:default:node-bootstrapper' } },
      /come from/,
    ],
    'another node as requester': [{ spec: { username: 'system:node:w2' } }, /come from/],
    'a Node that exists': [{ hasNode: true }, /joined already/],
    'a Machine that has had a Node': [{ machine: { nodeName: 'w1' } }, /joined already/],
    'an alternative name': [asking(dns('w1')), /alternative/],
    ...malformed('client auth'),
  });
});

describe("a kubelet's request for a serving certificate", () => {
  table(serving, {
    "the machine's name and address": [{ hasNode: true }],
    'a renewal long after': [{ at: '23:00:00' }],
    'other spellings of them': [asking(dns('W1'), ip('2001:db8::5'))],
    'another node as requester': [{ spec: { username: 'system:node:w2' } }, /come from/],
    'a requester that is no node': [{ spec: { groups: ['system:authenticated'] } }, /come from/],
    'a Machine without a Node': [{ machine: { nodeName: undefined } }, /not linked/],
    "a Machine with another's Node": [{ machine: { nodeName: 'w2' } }, /not linked/],
    "another's address": [asking(dns('w1'), ip('192.0.2.6')), /"192.0.2.6" is not among/],
    "another's name": [asking(dns('api.example.com')), /not among/],
    'a wildcard': [asking(dns('*')), /not among/],
    'the address as a name': [asking(dns('192.0.2.5')), /not among/],
    'the name as a URI': [asking({ type: 'url', value: 'w1' }), /not among/],
    'no name at all': [asking(), /no name/],
    ...malformed('server auth'),
  });
});

describe('which requests the approver looks at', () => {
  const cases: [string, object, object, string | undefined][] = [
    ['a client request', { spec: client.spec }, {}, 'w1'],
    ['a serving request', { spec: serving.spec }, {}, 'w1'],
    ['no denied one', { spec: serving.spec, status: { conditions: [{ type: 'Denied' }] } }, {}, undefined],
    [
      'no renewal of a client certificate',
      { spec: { ...client.spec, username: 'system:node:w1' } },
      {},
      undefined,
    ],
    [
      'no other signer',
      { spec: { ...client.spec, signerName: 'kubernetes.io/kube-apiserver-client' } },
      {},
      undefined,
    ],
    ["no person's", { spec: client.spec }, { commonNames: ['w1'] }, undefined],
  ];
  for (const [name, request, change, node] of cases)
    it(name, () => assert.equal(nodeNameOf(request as any, { ...subject, ...change }), node));
});

describe('reading a certificate request', () => {
  const read = (request: string) => subjectOf({ spec: { request } } as any);

  it('gives its subject and alternative names', async () => {
    const hosts = ['w1', '192.0.2.5', '2001:db8::5'];
    assert.deepEqual(await read(await encodedRequest('w1', hosts)), {
      ...subject,
      alternativeNames: [dns('w1'), ip('192.0.2.5'), ip('2001:db8::5')],
    });
  });

  it('sees names in a second attribute', async () => {
    const algorithm = { name: 'ECDSA', namedCurve: 'P-256', hash: 'SHA-256' };
    const attributes = ['w1', 'other'].map(
      (value) =>
        new x509.ExtensionsAttribute([new x509.SubjectAlternativeNameExtension([{ type: 'dns', value }])]),
    );
    const keys = await webcrypto.subtle.generateKey(algorithm, false, ['sign', 'verify']);
    const request = await x509.Pkcs10CertificateRequestGenerator.create(
      { name: 'CN=w1', keys, signingAlgorithm: algorithm, attributes },
      webcrypto,
    );
    assert.deepEqual((await read(btoa(request.toString('pem'))))?.alternativeNames, [
      dns('w1'),
      dns('other'),
    ]);
  });

  it('gives nothing for two requests in one, or for a damaged one', async () => {
    const pem = atob(await encodedRequest('w1'));
    for (const text of [`${pem}\n${pem}`, pem.replace(/\n.{8}/, '\n'), 'text'])
      assert.equal(await read(btoa(text)), undefined);
  });
});
