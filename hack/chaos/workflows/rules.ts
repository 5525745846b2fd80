// A placement keeps two running machines apart by one mechanism after another, and is deleted.
import type { MechanismName } from '../../../api/v1beta2/anti-affinity.ts';
import { vspherePlacements } from '../../../api/v1beta2/vsphere-placement.ts';
import { findCondition } from '../../../pkg/kube/conditions.ts';
import { waitFor } from '../../sandbox/processes.ts';
import type { Sandbox } from '../../sandbox/sandbox.ts';
import type { Workflow } from '../types.ts';
import { prepareShard, shardedStage } from './shard.ts';

function through(name: string, mechanisms: readonly MechanismName[]): Workflow<Sandbox> {
  return {
    name,
    stage: shardedStage,
    async prepare(run, sandbox) {
      const shard = await prepareShard(run, sandbox);
      const { client, cluster, simulator } = shard;
      await simulator.setVmwareCloud(mechanisms.includes('ComputePolicy'));
      await Promise.all(['left', 'right'].map((machine) => shard.addMachine({ name: machine })));
      // Else a soft mechanism could leave them on one host, and the placement would never be ready.
      await simulator.migrate('right', simulator.inventory.hosts.at(-1) ?? '');

      const inForce = async (mechanism: MechanismName): Promise<true> => {
        const { metadata, status } = (await client.get(vspherePlacements, cluster)) ?? {};
        const ready = findCondition(status?.conditions, 'Ready');
        const isReady = ready?.status === 'True' && ready.observedGeneration === metadata?.generation;
        if (isReady && status?.antiAffinity?.groups?.[0]?.mechanism === mechanism) return true;
        throw new Error(JSON.stringify(status));
      };
      return {
        ...shard,
        async play() {
          for (const [index, mechanism] of mechanisms.entries()) {
            const spec = { antiAffinity: { mechanism } };
            await (index === 0
              ? shard.addPlacement(spec)
              : client.patch(vspherePlacements, cluster, { spec }));
            await waitFor(`${mechanism} to be in force`, () => inForce(mechanism), undefined, 250);
          }
          await client.delete(vspherePlacements, cluster);
        },
        missing: async () => (await client.get(vspherePlacements, cluster)) && 'the placement is still there',
      };
    },
  };
}

export const ruleThenModule = through('rule-then-module', ['DRSRule', 'ClusterModule']);
export const computePolicy = through('compute-policy', ['ComputePolicy']);
