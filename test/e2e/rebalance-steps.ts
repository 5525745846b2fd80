// Zones "cloud" and "edge" whose claims turn good and bad, under core Cluster API.
import assert from 'node:assert/strict';
import { vsphereDeploymentZones } from '../../api/v1beta2/vsphere-deployment-zone.ts';
import { vspherePlacements } from '../../api/v1beta2/vsphere-placement.ts';
import { zoneSetLabel } from '../../api/v1beta2/zone-selection.ts';
import { waitFor } from '../../hack/sandbox/processes.ts';
import { pods } from '../../hack/sandbox/resources.ts';
import type { FullSandbox } from '../../hack/sandbox/sandbox.ts';
import { isControlPlane, type ObservedMachine, settle } from '../../hack/sandbox/settle.ts';
import { createZone } from '../../hack/sandbox/zones.ts';
import { compareText } from '../../pkg/common/collections.ts';
import { scaleWorkers, skipAfterFailure } from './support.ts';

const NAME = 'claims';
const PLACEMENT = { namespace: NAME, name: 'workers' };

/** Call in a `describe` that has a full sandbox. It brings a workload cluster of its own. */
export function rebalanceSteps(get: () => FullSandbox) {
  describe('workers placed by claims and capacity', () => {
    let sandbox: FullSandbox;
    let machines: ObservedMachine[];

    const claim = (name: string, status: string) =>
      sandbox.client.patch(vsphereDeploymentZones, { name }, { spec: { claims: { 'demo.status': status } } });

    const statusIs = (chosenZones: string[], misplacedCount: number) =>
      waitFor(
        'the placement',
        async () => {
          const { status } = (await sandbox.client.get(vspherePlacements, PLACEMENT))!;
          assert.deepEqual([status?.chosenZones, status?.misplacedCount], [chosenZones, misplacedCount]);
          return true;
        },
        60_000,
        500,
      );

    /** Where the workers' VMs are, which is also what their Machines say. */
    async function zonesOfWorkers() {
      const workers = machines.filter((machine) => !isControlPlane(machine));
      const vms = await Promise.all(workers.map(({ metadata }) => sandbox.simulator.vm(metadata.name)));
      const zones = vms.map((vm) => vm?.cluster ?? 'no VM');
      assert.deepEqual(
        workers.map(({ status }: any) => status.failureDomain),
        zones,
      );
      return zones.sort();
    }

    before(async () => {
      sandbox = await get().addWorkload(NAME);
      for (const [name, status, scale] of [
        ['cloud', 'good', 1],
        ['edge', 'bad', 4],
      ] as const) {
        const capacity = { cores: 16 * scale, memoryMiB: 65_536 * scale };
        await sandbox.simulator.createCluster({ name, hosts: 1, capacity });
        const spec = { claims: { 'demo.status': status } };
        await createZone(sandbox, name, { computeCluster: name, labels: { [zoneSetLabel]: name }, spec });
      }
      await sandbox.workload.create({ controlPlanes: 1, workers: 0 });
      const usable = { key: 'demo.status', operator: 'In', values: ['good', 'average'] };
      await sandbox.client.create(vspherePlacements, {
        metadata: PLACEMENT,
        spec: {
          clusterName: NAME,
          machineSelector: { matchLabels: { 'cluster.x-k8s.io/deployment-name': `${NAME}-md-0` } },
          antiAffinity: { mode: 'Preferred', mechanism: 'Auto' },
          zoneSets: ['cloud', 'edge'],
          numberOfZones: 1,
          predicates: [{ requiredZoneSelector: { claimSelector: { matchExpressions: [usable] } } }],
          prioritizerPolicy: {
            configurations: [
              { scoreCoordinate: { builtIn: 'ResourceAllocatableCPU' }, weight: 2 },
              { scoreCoordinate: { builtIn: 'ResourceAllocatableMemory' }, weight: 2 },
            ],
          },
          spread: { maxSkew: 1 },
          rebalance: { mode: 'Report' },
        },
      });
    });
    beforeEach(skipAfterFailure);

    it('go to the one zone whose claim is good', async () => {
      await scaleWorkers(sandbox, 2);
      machines = await settle(sandbox, { controlPlanes: 1, workers: 2 });
      assert.deepEqual(await zonesOfWorkers(), ['cloud', 'cloud']);
      await statusIs(['cloud'], 0);
    });

    it('go to the zone with more free CPU and memory when both are good, and the others are only reported', async () => {
      await claim('edge', 'good');
      await statusIs(['edge'], 2);
      await scaleWorkers(sandbox, 3);
      machines = await settle(sandbox, { controlPlanes: 1, workers: 3 });
      assert.deepEqual(await zonesOfWorkers(), ['cloud', 'cloud', 'edge']);
    });

    it('are drained and replaced one at a time when their zone turns bad', async () => {
      const { client, simulator, workload } = sandbox;
      const onCloud = machines.filter(({ status }: any) => status.failureDomain === 'cloud');
      const pod = { namespace: 'default', name: 'app' };
      const containers = [{ name: 'app', image: 'app' }];
      await workload.controlPlane.client.create(pods, {
        metadata: pod,
        spec: { nodeName: onCloud[0]!.status!.nodeRef!.name, terminationGracePeriodSeconds: 0, containers },
      });
      const earlier = (await simulator.stats()).mutations.length;

      await claim('cloud', 'bad');
      await client.patch(vspherePlacements, PLACEMENT, {
        spec: { rebalance: { mode: 'Replace', delaySeconds: 0 } },
      });
      machines = await settle(sandbox, { controlPlanes: 1, workers: 3, without: onCloud });

      assert.deepEqual(await zonesOfWorkers(), ['edge', 'edge', 'edge']);
      await statusIs(['edge'], 0);
      assert.equal(await workload.controlPlane.client.get(pods, pod), undefined);
      const steps = (await simulator.stats()).mutations
        .slice(earlier)
        .filter(({ method, target }) => target.startsWith(`${NAME}-`) && /^(Destroy|PowerOn)/.test(method));
      assert.equal(steps.map(({ method }) => method[0]).join(''), 'DPDP');
    });

    it('stay when Required anti-affinity leaves their replacement no host, and come back if the edit is undone', async () => {
      const { client, simulator } = sandbox;
      for (const [name, hosts] of [
        ['wide', 3],
        ['narrow', 2],
      ] as const) {
        await simulator.createCluster({ name, hosts });
        await createZone(sandbox, name, {
          computeCluster: name,
          labels: { [zoneSetLabel]: name },
          spec: { claims: { 'demo.status': 'good' } },
        });
      }
      const moveTo = (name: string, more = {}) =>
        client.patch(vspherePlacements, PLACEMENT, { spec: { zoneSets: [name], ...more } });
      const workersIn = (zone: string) => machines.filter(({ status }: any) => status.failureDomain === zone);
      await moveTo('wide', { antiAffinity: { mode: 'Required' }, rebalance: { maxUnavailable: 3 } });
      machines = await settle(sandbox, { controlPlanes: 1, workers: 3, without: workersIn('edge') });
      const [first, second, last] = workersIn('wide').toSorted((a, b) =>
        compareText(a.metadata.name, b.metadata.name),
      );

      await moveTo('narrow');
      machines = await settle(sandbox, { controlPlanes: 1, workers: 3, without: [first!, second!] });
      await waitFor('the reason why the last worker stays', async () => {
        const [held] = (await client.get(vspherePlacements, PLACEMENT))!.status?.misplacedMachines ?? [];
        assert.equal(held?.name, last!.metadata.name);
        assert.match(
          held.message,
          /no better zone can take its replacement; narrow: anti-affinity "workers"/,
        );
        return true;
      });
      assert.deepEqual(await zonesOfWorkers(), ['narrow', 'narrow', 'wide']);

      await moveTo('wide');
      machines = await settle(sandbox, { controlPlanes: 1, workers: 3, without: workersIn('narrow') });
      assert.deepEqual(await zonesOfWorkers(), ['wide', 'wide', 'wide']);
      assert.ok(machines.some(({ metadata }) => metadata.uid === last!.metadata.uid));
    });
  });
}
