import assert from 'node:assert/strict';
import { clusters, machines } from '../../../api/external/cluster-api.ts';
import { ipAddressClaims, ipAddresses } from '../../../api/external/ipam.ts';
import { finalizers, labels } from '../../../api/names.ts';
import { vsphereMachines } from '../../../api/v1beta2/vsphere-machine.ts';
import { vsphereVMs } from '../../../api/v1beta2/vsphere-vm.ts';
import {
  type ClusterFixture,
  createCluster,
  createMachine,
  deleteMachine,
} from '../../../hack/sandbox/fixtures.ts';
import { answersOk } from '../../../hack/sandbox/health.ts';
import { ipamDefinitions } from '../../../hack/sandbox/openshift/release.ts';
import { crds } from '../../../hack/sandbox/resources.ts';
import { oldestApiVersion } from '../../../hack/sandbox/simulator/versions.ts';
import { definitionNameOf } from '../../../pkg/kube/client/definitions.ts';
import { conditionOf, metadataOf, useWorld } from './world.ts';

const pool = (name: string) => ({ apiGroup: 'ipam.cluster.x-k8s.io', kind: 'InClusterIPPool', name });
const networkOf = (...devices: string[][]) => ({
  devices: devices.map((pools) => ({ networkName: 'VM Network', addressesFromPools: pools.map(pool) })),
});

describe('addresses from IP pools', function () {
  const world = useWorld(this, { simulator: { apiVersion: oldestApiVersion } });
  let cluster: ClusterFixture;
  before(async () => {
    cluster = await createCluster(world);
  });

  const claimOf = (machine: { name: string }, suffix: string) => ({
    namespace: cluster.namespace,
    name: `${machine.name}-${suffix}`,
  });

  /** Plays the IPAM provider. */
  async function grant(claim: { namespace: string; name: string }, cidr: string, gateway?: string) {
    const { poolRef } = (await world.until(ipAddressClaims, claim, () => true)).spec;
    const [address, prefix] = cidr.split('/');
    const spec = { address, prefix: Number(prefix), gateway, poolRef, claimRef: { name: claim.name } };
    await world.client.create(ipAddresses, { metadata: claim, spec } as any);
    await world.client.patchStatus(ipAddressClaims, claim, { status: { addressRef: { name: claim.name } } });
  }

  it('gives several NICs theirs, in both families, and releases them only after the VM is gone', async () => {
    const machine = await createMachine(world, cluster, {
      spec: { network: networkOf(['v4', 'v6'], ['storage']) },
    });
    const claims = ['0-0', '0-1', '1-0'].map((suffix) => claimOf(machine, suffix));
    await grant(claims[0]!, '192.0.2.5/24', '192.0.2.1');
    await grant(claims[1]!, '2001:db8::5/64', '2001:db8::1');
    assert.match(
      await world.reports(machine, 'WaitingForIPAddress'),
      /no address from InClusterIPPool storage yet/,
    );
    assert.deepEqual(await world.mutationsOf(machine), []);
    await grant(claims[2]!, '198.51.100.5/28');
    await world.ready(machine);
    await world.reports(machine, 'Fulfilled', 'IPAddressClaimsFulfilled', vsphereVMs);
    const { id0, id1 } = metadataOf((await world.simulator.vm(machine.name))!).network.ethernets;
    assert.deepEqual(
      [id0.addresses, id0.gateway4, id0.gateway6],
      [['192.0.2.5/24', '2001:db8::5/64'], '192.0.2.1', '2001:db8::1'],
    );
    assert.deepEqual([id1.addresses, id1.gateway4], [['198.51.100.5/28'], undefined]);
    const { metadata, spec } = (await world.client.get(ipAddressClaims, claims[0]!))!;
    assert.deepEqual([spec.clusterName, metadata.labels![labels.clusterName]], [cluster.name, cluster.name]);

    const hold = await world.simulator.inject({ match: 'Destroy_Task', effect: 'holdTask' });
    await world.client.delete(ipAddressClaims, claims[0]!);
    await world.client.delete(vsphereMachines, machine);
    await world.called(machine, 'Destroy_Task');
    for (const claim of claims) {
      assert.deepEqual((await world.client.get(ipAddressClaims, claim))!.metadata.finalizers, [
        finalizers.ipClaim,
      ]);
    }
    await world.simulator.clear(hold);
    await world.gone(vsphereMachines, machine);
    for (const claim of claims) assert.equal(await world.client.get(ipAddressClaims, claim), undefined);
  });

  const addressesOf = ({ status }: any) =>
    status.addresses.map(({ type, address }: any) => `${type} ${address}`);

  it("makes Talos ready with a pool's address before Tools run, and lists it under the types that are asked for", async () => {
    const machine = await createMachine(world, cluster, {
      name: 'talos',
      spec: { guestProfile: 'Talos', network: networkOf(['nodes']) },
      bootstrap: { format: 'cloud-config', value: 'version: v1alpha1\nmachine: {}\n' },
    });
    await grant(claimOf(machine, '0-0'), '192.0.2.20/24');
    assert.deepEqual(addressesOf(await world.ready(machine)), ['ExternalIP 192.0.2.20', 'InternalDNS talos']);
    assert.match(await world.reports(machine, 'Provisioned'), /VMware Tools report no address/);

    await world.simulator.setGuest(machine.name, 'responsive');
    await world.client.patch(vsphereMachines, machine, { spec: { addressTypes: ['InternalIP'] } });
    await world.until(
      vsphereMachines,
      machine,
      (each) =>
        addressesOf(each)[0] === 'InternalIP 192.0.2.20' &&
        !conditionOf(each, 'VirtualMachineProvisioned').message.includes('Tools'),
    );
    await deleteMachine(world, machine);
  });

  it("starts a machine without bootstrap data, and lists its own address before the cluster's endpoint", async () => {
    await world.client.patch(clusters, cluster, { spec: { controlPlaneEndpoint: { host: '192.0.2.100' } } });
    const machine = await createMachine(world, cluster, {
      bootstrap: false,
      spec: { network: networkOf(['a', 'b']) },
    });
    await world.client.patch(machines, machine, { spec: { bootstrap: { dataSecretName: '' } } });
    await grant(claimOf(machine, '0-0'), '192.0.2.100/24');
    await grant(claimOf(machine, '0-1'), '192.0.2.21/24');
    assert.deepEqual(addressesOf(await world.ready(machine)).slice(0, 2), [
      'ExternalIP 192.0.2.21',
      'ExternalIP 192.0.2.100',
    ]);
    assert.equal((await world.simulator.vm(machine.name))!.extraConfig['guestinfo.userdata'], undefined);
    await deleteMachine(world, machine);
  });

  it('finds the address of a guest whose Tools list only the interfaces of its pods', async () => {
    // This guest starts without Tools, so the status has no address yet.
    const bootstrap = { format: 'cloud-config', value: 'version: v1alpha1\n' } as const;
    const machine = await createMachine(world, cluster, {
      bootstrap,
      spec: { network: networkOf(['nodes']) },
    });
    await grant(claimOf(machine, '0-0'), '192.0.2.22/24');
    await world.reports(machine, 'WaitingForIPAllocation');
    await world.simulator.setGuest(machine.name, 'crowded');
    assert.equal(addressesOf(await world.ready(machine))[0], 'ExternalIP 192.0.2.22');
    await deleteMachine(world, machine);
  });

  it('claims anew when a wrong pool is corrected', async () => {
    const machine = await createMachine(world, cluster, { spec: { network: networkOf(['typo', 'extra']) } });
    await world.reports(machine, 'WaitingForIPAddress');
    await world.client.patch(vsphereMachines, machine, { spec: { network: networkOf(['nodes']) } });
    await world.until(ipAddressClaims, claimOf(machine, '0-0'), ({ spec }) => spec.poolRef.name === 'nodes');
    await grant(claimOf(machine, '0-0'), '192.0.2.6/24');
    assert.equal((await world.ready(machine)).status!.addresses![0]!.address, '192.0.2.6');
    assert.equal(await world.client.get(ipAddressClaims, claimOf(machine, '0-1')), undefined);
    await deleteMachine(world, machine);
  });

  it('builds no VM on pools whose gateways disagree', async () => {
    const machine = await createMachine(world, cluster, { spec: { network: networkOf(['a', 'b']) } });
    await grant(claimOf(machine, '0-0'), '192.0.2.7/24', '192.0.2.1');
    await grant(claimOf(machine, '0-1'), '198.51.100.7/24', '198.51.100.1');
    assert.match(
      await world.reports(machine, 'InvalidIPAddress'),
      /198.51.100.1.*already has 192.0.2.1: correct InClusterIPPool b/,
    );
    await deleteMachine(world, machine);
    assert.deepEqual(await world.mutationsOf(machine), []);
  });

  it("neither uses nor releases someone else's claim of the same name", async () => {
    const claim = claimOf({ name: 'squatted' }, '0-0');
    await world.client.create(ipAddressClaims, { metadata: claim, spec: { poolRef: pool('nodes') } });
    await grant(claim, '192.0.2.9/24');
    const machine = await createMachine(world, cluster, {
      name: 'squatted',
      spec: { network: networkOf(['nodes']) },
    });
    assert.match(await world.reports(machine, 'WaitingForIPAddress'), /belongs to something else/);
    await deleteMachine(world, machine);
    assert.equal((await world.client.get(ipAddressClaims, claim))!.metadata.deletionTimestamp, undefined);
  });

  describe('as the CRDs change under a running manager', () => {
    const names = [ipAddressClaims, ipAddresses].map((resource) => ({ name: definitionNameOf(resource) }));
    const wanting = () => createMachine(world, cluster, { spec: { network: networkOf(['nodes']) } });
    let machine: Awaited<ReturnType<typeof wanting>>;

    async function serve(version: string) {
      for (const name of names) {
        const { spec } = (await world.client.get(crds, name))!;
        const versions = spec.versions.map((each) => ({ ...each, served: each['name'] === version }));
        await world.client.patch(crds, name, { spec: { versions } });
      }
    }

    it('says which CRD is missing, and goes on with machines that need no pool', async () => {
      for (const name of names) await world.client.delete(crds, name);
      for (const name of names) await world.gone(crds, name);
      assert.deepEqual((await world.client.list(ipAddressClaims)).items, []);

      const abandoned = await wanting();
      assert.match(
        await world.reports(abandoned, 'IPAMNotInstalled'),
        /needs the CRD ipaddress\w+.ipam.cluster.x-k8s.io/,
      );
      await deleteMachine(world, abandoned);
      await world.manager.restart();
      await world.provision(cluster);
      assert.ok(await answersOk(`${world.manager.healthUrl}/readyz/caches`));
    });

    it("uses OpenShift's, which stop at v1beta1, once they arrive", async () => {
      machine = await wanting();
      await world.reports(machine, 'IPAMNotInstalled');
      for (const crd of await ipamDefinitions()) await world.client.create(crds, crd);
      const claim = claimOf(machine, '0-0');
      const { apiVersion } = await world.until(ipAddressClaims, claim, () => true);
      assert.equal(apiVersion, 'ipam.cluster.x-k8s.io/v1beta1');

      const lastTransitionTime = new Date().toISOString();
      const full = {
        type: 'Ready',
        status: 'False',
        reason: 'Full',
        message: 'pool is full',
        lastTransitionTime,
      };
      await world.client.patchStatus(ipAddressClaims, claim, {
        status: { addressRef: {}, v1beta2: { conditions: [full] } },
      });
      await world.until(vsphereVMs, machine, (vm) => JSON.stringify(vm.status).includes('yet: pool is full'));
      await grant(claim, '192.0.2.20/24');
      assert.equal((await world.ready(machine)).status!.addresses![0]!.address, '192.0.2.20');
    });

    it('keeps a VSphereVM until its claim can be read and released', async () => {
      await serve('v1alpha1');
      assert.match(
        await world.reports(machine, 'IPAMUnavailable', 'IPAddressClaimsFulfilled', vsphereVMs),
        /is not served as v1beta2 or v1beta1/,
      );
      await assert.rejects(world.client.list(ipAddressClaims), /is not served/);
      await world.manager.restart();
      await world.client.delete(vsphereMachines, machine);
      await world.reports(machine, 'IPAMUnavailable', 'VirtualMachineProvisioned', vsphereVMs);
      await deleteMachine(world, await world.provision(cluster));

      await serve('v1beta1');
      await world.gone(vsphereMachines, machine);
      assert.deepEqual((await world.client.list(ipAddressClaims)).items, []);
    });
  });
});
