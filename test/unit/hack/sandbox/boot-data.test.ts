import assert from 'node:assert/strict';
import { stringify } from 'yaml';
import { readBootData } from '../../../../hack/sandbox/boot-data.ts';

const endpoint = '127.0.0.1:6443';
const token = 'abcdef.0123456789abcdef';
const base64 = (text: string) => Buffer.from(text).toString('base64');
const entry = (name: string, text: string) => ({
  [`guestinfo.${name}`]: base64(text),
  [`guestinfo.${name}.encoding`]: 'base64',
});

const metadata = entry('metadata', stringify({ 'instance-id': 'node-1', 'local-hostname': 'node-1' }));
const initConfig = `kind: ClusterConfiguration\ncontrolPlaneEndpoint: ${endpoint}\n---\nkind: InitConfiguration`;
const joinConfig = (extra = {}) =>
  stringify({
    kind: 'JoinConfiguration',
    discovery: { bootstrapToken: { apiServerEndpoint: endpoint, token } },
    ...extra,
  });
const cloudConfig = (verb: string, content: string) =>
  `## template: jinja\n#cloud-config\n${stringify({
    write_files: [{ path: '/run/kubeadm.yaml', content }],
    runcmd: [`kubeadm ${verb} --config /run/kubeadm.yaml`],
  })}`;
const ignition = JSON.stringify({
  ignition: { version: '2.3.0' },
  storage: {
    files: [
      ['/etc/kubeadm.sh', 'kubeadm join --config /etc/kubeadm.yml'],
      ['/etc/kubeadm.yml', joinConfig()],
    ].map(([path, text]) => ({ path, contents: { source: `data:,${encodeURIComponent(text!)}` } })),
  },
});
const worker = cloudConfig('join', joinConfig());

describe('boot data of the stand-in guest', () => {
  for (const [title, data, expected] of [
    [
      'the first control plane',
      entry('userdata', cloudConfig('init', initConfig)),
      {
        controlPlane: true,
        clusterConfiguration: { kind: 'ClusterConfiguration', controlPlaneEndpoint: endpoint },
      },
    ],
    [
      'a further control plane',
      entry('userdata', cloudConfig('join', joinConfig({ controlPlane: {} }))),
      { controlPlane: true, token },
    ],
    ['a worker', entry('userdata', worker), { controlPlane: false, token }],
    ['a worker with Ignition', entry('ignition.config.data', ignition), { controlPlane: false, token }],
  ] as const) {
    it(`boots ${title}`, () => {
      assert.deepEqual(readBootData({ ...metadata, ...data }), { hostname: 'node-1', endpoint, ...expected });
    });
  }

  for (const [title, change, message] of [
    ['no user data', { 'guestinfo.userdata': undefined }, /userdata is missing/],
    ['no metadata', { 'guestinfo.metadata': undefined }, /metadata is missing/],
    ['no encoding', { 'guestinfo.userdata.encoding': undefined }, /encoding is not base64/],
    ['user data encoded twice', entry('userdata', base64(worker)), /#cloud-config/],
    ['no host name', entry('metadata', 'instance-id: node-1'), /local-hostname/],
    ['no kubeadm command', entry('userdata', cloudConfig('reset', initConfig)), /runs neither/],
    ['the wrong configuration', entry('userdata', cloudConfig('join', initConfig)), /kubeadm.yaml is not/],
  ] as const) {
    it(`refuses ${title}`, () => {
      assert.throws(() => readBootData({ ...metadata, ...entry('userdata', worker), ...change }), message);
    });
  }
});
