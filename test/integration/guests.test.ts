import assert from 'node:assert/strict';
import { stringify } from 'yaml';
import { type ControlPlane, startControlPlane } from '../../hack/sandbox/control-plane.ts';
import { type Guests, startGuests } from '../../hack/sandbox/guests.ts';
import { waitFor } from '../../hack/sandbox/processes.ts';
import { nodes } from '../../hack/sandbox/resources.ts';
import { type Simulator, startSimulator } from '../../hack/sandbox/simulator.ts';
import { toolPath } from '../../hack/sandbox/tools.ts';
import { Workspace } from '../../hack/sandbox/workspace.ts';
import { secrets } from '../../pkg/kube/core.ts';

// The end-to-end test proves something only if a guest can also refuse to join.
describe('stand-in guests', function () {
  this.timeout(120_000);
  let workspace: Workspace;
  let simulator: Simulator;
  let cluster: ControlPlane;
  let guests: Guests;

  before(async () => {
    workspace = new Workspace();
    simulator = await startSimulator({ binary: await toolPath('simulator'), directory: workspace.directory });
    workspace.onClose(() => simulator.stop());
    cluster = await startControlPlane();
    workspace.onClose(() => cluster.stop());
    await cluster.client.create(secrets, {
      metadata: { namespace: 'kube-system', name: 'bootstrap-token-abcdef' },
      data: { 'token-secret': btoa('right') },
    });
    guests = startGuests(simulator, cluster.client, cluster);
    workspace.onClose(() => guests.stop());
  });
  after(() => workspace.close());

  function boot(name: string, change = {}) {
    const { hostname, ...bootstrapToken } = {
      hostname: name,
      token: 'abcdef.right',
      apiServerEndpoint: new URL(cluster.url).host,
      ...change,
    };
    const content = stringify({ kind: 'JoinConfiguration', discovery: { bootstrapToken } });
    const config = { write_files: [{ path: '/join', content }], runcmd: ['kubeadm join --config /join'] };
    const extraConfig = {
      'guestinfo.userdata': btoa(`#cloud-config\n${stringify(config)}`),
      'guestinfo.userdata.encoding': 'base64',
      'guestinfo.metadata': btoa(stringify({ 'instance-id': name, 'local-hostname': hostname })),
      'guestinfo.metadata.encoding': 'base64',
    };
    return simulator.createVm({ name, poweredOn: true, extraConfig });
  }

  const nodeWhenReady = (name: string, status: string) =>
    waitFor(`Ready=${status} on Node ${name}`, async () => {
      const node: any = await cluster.client.get(nodes, { name });
      return node.status.conditions.find(({ type }: any) => type === 'Ready').status === status && node;
    });

  it('registers a Node for a running VM, which is not ready once the VM stops', async () => {
    await boot('worker');
    const node = await nodeWhenReady('worker', 'True');
    assert.equal(node.spec.providerID, `vsphere://${(await simulator.vm('worker'))!.biosUuid}`);
    await simulator.powerOff('worker');
    await nodeWhenReady('worker', 'False');
  });

  for (const [name, change, problem] of [
    ['wrong-token', { token: 'abcdef.wrong' }, 'the cluster does not know its token'],
    ['wrong-endpoint', { apiServerEndpoint: '127.0.0.1:1' }, 'no API server is at 127.0.0.1:1'],
    ['wrong-hostname', { hostname: 'other' }, 'its host name is "other"'],
  ] as const) {
    it(`registers no Node for a VM with a ${name}`, async () => {
      await boot(name, change);
      await waitFor(`the problem: ${problem}`, () => guests.problems()[name] === problem);
      const { items } = await cluster.client.list(nodes);
      assert.deepEqual(
        items.filter(({ metadata }) => metadata.name !== 'worker'),
        [],
      );
    });
  }
});
