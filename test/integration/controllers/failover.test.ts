// Two real manager processes. Each step builds on the one before, and leaves the former standby leading.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { connect, createServer, type Socket } from 'node:net';
import { join } from 'node:path';
import { pipeline } from 'node:stream';
import { vsphereMachines } from '../../../api/v1beta2/vsphere-machine.ts';
import { isWrite } from '../../../hack/sandbox/audit.ts';
import { type ClusterFixture, createCluster, createMachine } from '../../../hack/sandbox/fixtures.ts';
import { answersOk } from '../../../hack/sandbox/health.ts';
import { freePort, type RunningProcess, startProcess } from '../../../hack/sandbox/processes.ts';
import { leases } from '../../../pkg/kube/runtime/lease.ts';
import { useWorld } from './world.ts';

const leaseSeconds = 6;

type Replica = RunningProcess & { metricsUrl: string };

describe('two replicas', function () {
  const world = useWorld(this);
  const lease = { namespace: 'capv-system', name: 'capv-controller-manager-runtime' };
  const steps = ['CloneVM_Task', 'ReconfigVM_Task', 'PowerOnVM_Task'];
  const replicas: RunningProcess[] = [];
  let leader: Replica;
  let standby: Replica;
  let cluster: ClusterFixture;

  // In the Service's place. It sends every webhook call to the replica that was started last.
  let backend: number;
  const sockets = new Set<Socket>();
  const service = createServer((socket) => {
    sockets.add(socket);
    pipeline(socket, connect(backend, '127.0.0.1'), socket, () => sockets.delete(socket));
  }).unref();

  async function startReplica(seconds = leaseSeconds): Promise<Replica> {
    const [webhooks, health, metrics] = [await freePort(), await freePort(), await freePort()];
    const flags = [
      `--webhook-port=${webhooks}`,
      `--health-addr=127.0.0.1:${health}`,
      `--diagnostics-address=127.0.0.1:${metrics}`,
      `--leader-elect-lease-duration=${seconds}s`,
      `--leader-elect-renew-deadline=${seconds - 1}s`,
      '--leader-elect-retry-period=200ms',
    ];
    const replica = await startProcess({
      ...world.manager.commandWith({ flags }),
      name: 'a replica',
      logPath: join(world.directory, `replica-${health}.log`),
      ready: () => answersOk(`http://127.0.0.1:${health}/readyz/caches`),
    });
    replicas.push(replica);
    backend = webhooks;
    for (const socket of sockets) socket.destroy();
    return { ...replica, metricsUrl: `http://127.0.0.1:${metrics}/metrics` };
  }

  /** Strikes the leader in the middle of a clone, and expects the standby to finish the machine. */
  async function failOver(name: string, strike: () => unknown) {
    const hold = await world.simulator.inject({ match: 'CloneVM_Task', target: name, effect: 'holdTask' });
    const machine = await createMachine(world, cluster, { name });
    await world.called(machine, 'CloneVM_Task');
    const { holderIdentity } = (await world.client.get(leases, lease))!.spec!;
    await strike();
    const left = (await world.client.get(leases, lease))!.spec!;
    const taken = await world.until(
      leases,
      lease,
      ({ spec }) => spec!.holderIdentity && spec!.holderIdentity !== holderIdentity,
    );
    leader = standby;
    // The new leader meets the clone still running.
    await world.turnsPass(cluster);
    await world.simulator.clear(hold);
    await world.ready(machine);
    assert.deepEqual(await world.mutationsOf(machine), steps);
    assert.equal((await world.simulator.vms()).filter((vm) => vm.name === name).length, 1);
    return { machine, waitedMs: Date.parse(taken.spec!.acquireTime!) - Date.parse(left.renewTime!) };
  }

  before(async () => {
    await world.manager.stop();
    const port = world.manager.commandWith({}).args!.findLast((arg) => arg.startsWith('--webhook-port='))!;
    await once(service.listen(Number(port.split('=')[1]), '127.0.0.1'), 'listening');
    // Only a release lets another have this Lease within the test.
    leader = await startReplica(3600);
    await world.until(leases, lease, ({ spec }) => spec!.holderIdentity);
    standby = await startReplica();
    cluster = await createCluster(world);
  });
  after(async () => {
    service.close();
    await Promise.all(replicas.map((replica) => replica.kill()));
  });

  it('has the standby serve webhooks, and leave vCenter alone', async () => {
    const { vsphereMachine } = await world.provision(cluster, { spec: { datacenter: undefined } });
    assert.equal(vsphereMachine.spec.datacenter, '*');
    assert.equal((await world.simulator.stats()).calls['Login'], 1);
    const metrics = await (await fetch(standby.metricsUrl)).text();
    assert.match(metrics, /^leader_election_master_status\{.*\} 0$/m);
    assert.match(metrics, /^controller_runtime_webhook_requests_total\{.*\} [1-9]/m);
    assert.doesNotMatch(metrics, /^capv_(vcenter_requests_total|machine|zone)/m);
  });

  it('hands over without a wait after SIGTERM, in the middle of a clone', async () => {
    await failOver('stopped', async () => assert.equal((await leader.stop()).code, 0));
    assert.equal((await world.simulator.stats()).soapSessions, 1);
  });

  it('takes over once the Lease has run out after SIGKILL, in the middle of a clone', async () => {
    standby = await startReplica();
    const { waitedMs } = await failOver('killed', () => leader.kill());
    assert.ok(waitedMs >= leaseSeconds * 1000, `it waited only ${waitedMs} ms`);
  });

  it('has a leader that was paused change nothing when it wakes, and exit', async () => {
    standby = await startReplica();
    const paused = leader;
    const { machine } = await failOver('paused', () => process.kill(paused.pid, 'SIGSTOP'));
    // It wakes to a finished clone, a machine to delete and a free Lease, with nobody else to do the work.
    await leader.stop();
    await world.client.delete(vsphereMachines, machine);
    const changes = async () => [
      (await world.simulator.stats()).mutations,
      world.managerRequests().filter(isWrite),
    ];
    const before = await changes();
    process.kill(paused.pid, 'SIGCONT');
    assert.equal((await paused.exited).code, 1);
    assert.match(paused.log(), /lost Lease/);
    assert.deepEqual(await changes(), before);
  });
});
