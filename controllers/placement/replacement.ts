// Replaces a worker by deleting its Machine: Cluster API drains the node, and the MachineSet makes another.
import { clusters, machines } from '../../api/external/cluster-api.ts';
import { vsphereDeploymentZones } from '../../api/v1beta2/vsphere-deployment-zone.ts';
import { type VSpherePlacement, vspherePlacements } from '../../api/v1beta2/vsphere-placement.ts';
import type { MisplacedMachine } from '../../api/v1beta2/zone-selection.ts';
import { isConflict } from '../../pkg/kube/errors.ts';
import { isPaused, siblingKey } from '../../pkg/resolve/relations.ts';
import type { Shared } from '../runtime/shared.ts';

/** `leaving` gains the UID of each Machine that it deletes. */
export async function replace(
  { client, caches, events, log, signal }: Shared,
  placement: VSpherePlacement,
  misplaced: readonly MisplacedMachine[],
  leaving: Set<string | undefined>,
): Promise<void> {
  const { namespace, uid, generation } = placement.metadata;
  const doomed = misplaced.flatMap(({ name, message }) => {
    const machine = caches.machines.get(siblingKey(placement, name) ?? '');
    return machine ? [{ machine, message }] : [];
  });
  // A deletion cannot be undone, so a pause or an edit that the caches do not show yet must count.
  const [fresh, cluster] = await Promise.all([
    client.get(vspherePlacements, placement.metadata, { signal }),
    client.get(clusters, { namespace, name: placement.spec.clusterName }, { signal }),
  ]);
  if (!fresh || fresh.metadata.uid !== uid || fresh.metadata.generation !== generation) return;
  if (!cluster || cluster.metadata.deletionTimestamp || isPaused(fresh, cluster)) return;
  const drained = misplaced.filter(({ reason }) => reason === 'ZoneCordoned').map(({ zone }) => zone);
  for (const name of new Set(drained))
    if (!(await client.get(vsphereDeploymentZones, { name }, { signal }))?.spec.cordoned) return;
  for (const { machine, message } of doomed) {
    const { name } = machine.metadata;
    const { uid: machineUid, resourceVersion } = machine.metadata;
    try {
      if (!(await client.delete(machines, machine.metadata, { uid: machineUid, resourceVersion, signal })))
        return;
    } catch (error) {
      // The Machine may have been paused or have lost its set. That change brings another round.
      if (isConflict(error)) return;
      throw error;
    }
    if (caches.machines.get(siblingKey(placement, name) ?? '')) leaving.add(machineUid);
    log.info('replacing a misplaced machine', { namespace, machine: name, detail: message });
    events.record(placement, { type: 'Normal', reason: 'Replacing', message: `Machine ${name}: ${message}` });
  }
}
