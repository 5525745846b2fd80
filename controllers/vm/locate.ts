// Finds a VSphereVM's VM: in the cache for everyday work, and in vCenter itself before absence is believed.
import { setTimeout as sleep } from 'node:timers/promises';
import { distinct } from '../../api/distinct.ts';
import { annotations } from '../../api/names.ts';
import { wasDeployedFor } from '../../pkg/vm/ownership.ts';
import { findVms, readNotesIn, readVms } from '../../pkg/vsphere/fresh.ts';
import type { Managed } from '../../pkg/vsphere/properties.ts';
import type { Ref } from '../../pkg/vsphere/soap/schema.ts';
import { outlastClones } from '../../pkg/vsphere/tasks.ts';
import { isForUsers } from '../conditions.ts';
import { lastFoundId } from './claim.ts';
import { finderFor } from './resolve.ts';
import type { Run } from './run.ts';

/** vCenter's clock and the API server's may differ by this much. */
const clockSkewMs = 15 * 60_000;

/** Time for a deploy that vCenter has received to show as a task. */
const deployStartMs = 5000;

/** The same for a clone or deploy that waits in a proxy, or in a busy vCenter. */
const lateStartMs = 30_000;

/** Set while the VM may be one that a deploy has made, and that only its note tells. */
function deployFolderOf({ object, claim }: Run): string | undefined {
  return claim.biosUuid ? undefined : object.metadata.annotations?.[annotations.deployFolder];
}

function namesakes({ object, view }: Run): Managed<'VirtualMachine'>[] {
  return view.vmsNamed(object.metadata.name);
}

/** The VMs that the cache has under the claim's UUIDs, those that a deploy may have made, and those that a call has just named. */
export function cachedCandidates(run: Run): Ref[] {
  const { object, claim, memo, view } = run;
  try {
    finderFor(view, object.spec);
  } catch (error) {
    // A renamed datacenter must not hide a VM: a search still finds it.
    if (!isForUsers(error)) throw error;
  }
  const uuids = [claim.instanceUuid ?? claim.uid, claim.biosUuid].filter((uuid) => uuid !== undefined);
  const deployed = deployFolderOf(run) ? namesakes(run).map(({ ref }) => ref) : [];
  const refs = [...uuids.flatMap((uuid) => view.withUuid(uuid)), ...deployed, ...memo.sightings];
  return distinct(refs, (ref) => ref.value);
}

/** VMs that may be this one but show no UUID, as happens while their storage is out. */
export function obscuredCandidates(run: Run): Ref[] {
  const { object, view } = run;
  const known = lastFoundId(object);
  const suspects = known ? [view.get<'VirtualMachine'>(known)] : namesakes(run);
  return suspects.flatMap((suspect) =>
    suspect && !suspect.properties['config.instanceUuid'] ? suspect.ref : [],
  );
}

/** Finds one that has been renamed or moved since, though not both. */
async function findDeployed(run: Run, folderId: string): Promise<Ref[]> {
  const { claim, memo, connection } = run;
  const elsewhere = [...namesakes(run).map(({ ref }) => ref), ...memo.sightings];
  const vms = [...(await readNotesIn(connection, folderId)), ...(await readVms(connection, elsewhere))];
  return vms.filter((vm) => wasDeployedFor(claim, vm)).map(({ ref }) => ref);
}

async function find(run: Run): Promise<Ref[]> {
  const { claim, memo, connection } = run;
  const deployFolder = deployFolderOf(run);
  // The BIOS UUID decides only until an instance UUID is recorded.
  const biosUuid = claim.instanceUuid ? undefined : claim.biosUuid;
  const refs = await findVms(connection, { instanceUuid: claim.instanceUuid ?? claim.uid, biosUuid });
  const deployed = deployFolder && refs.length === 0 ? await findDeployed(run, deployFolder) : [];
  memo.saw([...refs, ...deployed]);
  // No UUID leads to a deployed VM, so once the sighting has faded only another search does.
  memo.mayHaveCloned = deployed.length > 0;
  return [...refs, ...deployed];
}

/** Gives a call that got no answer this long to show as a task, and waits for every task that could be its. */
async function outlastLostCalls({ object, memo, connection }: Run, startMs: number): Promise<void> {
  const dueInMs = memo.lostTrackAt + startMs - performance.now();
  if (dueInMs > 0) await sleep(dueInMs, undefined, { signal: connection.signal });
  await outlastClones(
    connection,
    new Date(Date.parse(object.metadata.creationTimestamp ?? '') - clockSkewMs),
  );
}

/** Asks vCenter, after any clone or deploy that could be this VM's has ended. */
export async function search(run: Run): Promise<Ref[]> {
  const { object, claim, memo } = run;
  if (claim.biosUuid) return find(run);
  if (memo.mayHaveCloned) await outlastLostCalls(run, deployFolderOf(run) ? deployStartMs : 0);
  const found = await find(run);
  // A VM that comes late is taken up by a VSphereVM that lives on. After a deletion nobody would.
  const isLastLook = object.metadata.deletionTimestamp !== undefined && memo.lostTrackAt > -Infinity;
  if (found.length > 0 || !isLastLook) return found;
  await outlastLostCalls(run, lateStartMs);
  return find(run);
}
