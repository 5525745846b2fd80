// Finds a VSphereVM's VM: in the cache for everyday work, and in vCenter itself before absence is believed.
import { findVms } from '../../pkg/vsphere/fresh.ts';
import type { Ref } from '../../pkg/vsphere/soap/schema.ts';
import { outlastClones } from '../../pkg/vsphere/tasks.ts';
import { displayName } from '../../pkg/vsphere/vm.ts';
import { isForUsers } from '../conditions.ts';
import { finderFor } from './resolve.ts';
import type { Run } from './run.ts';

/** vCenter's clock and the API server's may differ by this much. */
const clockSkewMs = 15 * 60_000;

/** The VMs that the cache has under the claim's UUIDs, and those that a call has just named. */
export function cachedCandidates(run: Run): Ref[] {
  const { object, claim, memo, view } = run;
  try {
    finderFor(view, object.spec);
  } catch (error) {
    // A renamed datacenter must not hide a VM: a search still finds it.
    if (!isForUsers(error)) throw error;
  }
  const uuids = [claim.instanceUuid ?? claim.uid, claim.biosUuid].filter((uuid) => uuid !== undefined);
  const refs = [...uuids.flatMap((uuid) => view.withUuid(uuid)), ...memo.sightings];
  return [...new Map(refs.map((ref) => [ref.value, ref])).values()];
}

/** VMs that may be this one but show no UUID, as happens while their storage is out. */
export function obscuredCandidates({ object, view }: Run): Ref[] {
  const known = object.status?.vmRef?.replace(/^VirtualMachine:/, '');
  const suspects = known
    ? [view.get<'VirtualMachine'>(known)]
    : view
        .all('VirtualMachine')
        .filter(({ properties }) => displayName(properties.name ?? '') === object.metadata.name);
  return suspects.flatMap((suspect) =>
    suspect && !suspect.properties['config.instanceUuid'] ? suspect.ref : [],
  );
}

/** Asks vCenter, after any clone that could be this VM's has ended. */
export async function search({ object, claim, memo, connection }: Run): Promise<Ref[]> {
  if (memo.mayHaveCloned && !claim.biosUuid) {
    await outlastClones(
      connection,
      new Date(Date.parse(object.metadata.creationTimestamp ?? '') - clockSkewMs),
    );
  }
  // The BIOS UUID decides only until an instance UUID is recorded.
  const biosUuid = claim.instanceUuid ? undefined : claim.biosUuid;
  const refs = await findVms(connection, { instanceUuid: claim.instanceUuid ?? claim.uid, biosUuid });
  memo.saw(refs);
  memo.mayHaveCloned = false;
  return refs;
}
