import { annotations } from '../../api/names.ts';
import type { NetworkSpec } from '../../api/v1beta2/network.ts';
import type { VSphereVM } from '../../api/v1beta2/vsphere-vm.ts';
import { clock } from '../../pkg/common/clock.ts';
import { type Cause, Problem } from '../../pkg/common/errors.ts';
import type { KubeClient } from '../../pkg/kube/client/client.ts';
import type { Writer } from '../../pkg/kube/runtime/writer.ts';
import type { Caches } from '../../pkg/resolve/caches.ts';
import { missingPlaces, placeFields } from '../../pkg/resolve/names/create-missing.ts';
import {
  resolveDestination,
  type ResolvedTemplate,
  resolveTemplate,
} from '../../pkg/resolve/names/destination.ts';
import { siblingKey } from '../../pkg/resolve/relations.ts';
import { deviceWithoutAddress } from '../../pkg/vm/addresses.ts';
import { buildCloneSpec, type VmIdentity } from '../../pkg/vm/clone-spec.ts';
import { NoAnswer } from '../../pkg/vsphere/errors.ts';
import { vmOf } from '../../pkg/vsphere/inventory/vm.ts';
import { createChild, type NewChild } from '../../pkg/vsphere/operations/children.ts';
import { runTask } from '../../pkg/vsphere/operations/tasks.ts';
import type { Ref } from '../../pkg/vsphere/soap/schema.ts';
import { displacementIn } from '../placement/displaced.ts';
import type { Placer } from '../placement/placer.ts';
import type { Cordons } from '../zones/cordons.ts';
import { readBootstrap } from './bootstrap-secret.ts';
import { settleMs } from './clone-tracker.ts';
import { type ClonePlan, onDatastore } from './datastore.ts';
import { deploy } from './deploying.ts';
import { holdOf } from './holds.ts';
import type { IpClaims } from './ip-claims.ts';
import { identityOf } from './record.ts';
import type { Run } from './run.ts';
import { awaiting, blocked, stages, type VmReport, waiting } from './status.ts';
import { encryptionOf } from './storage.ts';

export interface CloningDependencies {
  client: KubeClient;
  caches: Caches;
  placer: Placer;
  writer: Writer<VSphereVM>;
  ipClaims: IpClaims;
  cordons: Cordons;
}

function refuseNamesake(run: Run, folder: Ref): void {
  const {
    object: { metadata },
    view,
  } = run;
  const namesake = view
    .vmsNamed(metadata.name)
    .find(({ properties }) => properties.parent?.value === folder.value);
  if (!namesake) return;
  // A namesake that cannot be read may be this machine's own VM.
  if (!namesake.properties['config.instanceUuid']) {
    const { reason, message } = holdOf(run, { kind: 'inaccessible', vm: vmOf(namesake) });
    throw new Problem(reason, message);
  }
  throw new Problem(
    'NameInUse',
    `the folder already has a VM "${metadata.name}" (${namesake.ref.value}) that was not made for this machine, and ` +
      'it is left alone: rename or move that VM, or choose another spec.folder',
  );
}

function missingInput(network: NetworkSpec, missingSecret: string | undefined): Cause | undefined {
  if (missingSecret)
    return { reason: 'WaitingForBootstrapData', message: `Waiting for Secret ${missingSecret}` };
  const index = deviceWithoutAddress(network);
  if (index < 0) return undefined;
  const message = `spec.network.devices[${index}] has no address yet: set ipAddrs, addressesFromPools, dhcp4, dhcp6 or skipIPAllocation`;
  return { reason: 'WaitingForStaticIPAllocation', message };
}

/** The UUID is recorded before the clone is sent, so that the VM can be found whatever happens next. */
async function record(
  writer: Writer<VSphereVM>,
  { object, claim }: Run,
  identity: VmIdentity,
  folder: Ref,
): Promise<void> {
  const isNewFolder =
    object.spec.contentLibrary && object.metadata.annotations?.[annotations.deployFolder] !== folder.value;
  const added = {
    ...(!claim.instanceUuid && { [annotations.instanceUuid]: identity.instanceUuid }),
    ...(isNewFolder && { [annotations.deployFolder]: folder.value }),
  };
  if (Object.keys(added).length > 0) await writer.update(object, { metadata: { annotations: added } });
}

function cloneTemplate(
  client: KubeClient,
  run: Run,
  source: ClonePlan & ResolvedTemplate,
  identity: VmIdentity,
): Promise<void> {
  const { object, memo, connection, log } = run;
  const { template, snapshot, folder } = source;
  return onDatastore(run, source, async (place) => {
    const bootstrap = await readBootstrap(client, run);
    const encryption = await encryptionOf(run);
    // The request is encoded at the login's version, which is known even while the watch is down.
    const apiVersion = await connection.session.run(({ version }) => Promise.resolve(version));
    const from = { ...source, ...place, encryption, apiVersion };
    const spec = buildCloneSpec(object.spec, from, identity, bootstrap);
    log.info('cloning', { template: template.value, linked: snapshot !== undefined });
    memo.clone.sent();
    try {
      const parameters = { _this: template, folder, name: object.metadata.name, spec };
      const result = await runTask(connection, 'CloneVM_Task', parameters, { isUrgent: false });
      memo.clone.made(result as Ref | undefined);
      memo.newClone = { at: clock.monotonicMs() };
    } catch (error) {
      if (error instanceof NoAnswer)
        memo.clone.lost({ revoke: connection.revoker(), signal: connection.signal });
      else memo.clone.refused();
      throw error;
    }
  });
}

/** Clones the VM of a VSphereVM that is known to have none. */
export async function clone(
  { client, caches, placer, writer, ipClaims, cordons }: CloningDependencies,
  run: Run,
): Promise<VmReport> {
  const { object, memo, connection, view } = run;
  const displaced =
    displacementIn(memo.lastConditions ?? object.status?.conditions) ?? placer.objectionTo(object);
  // A queued clone can get its turn at any await, and then the machine stays.
  if (displaced && !memo.operations.isRunning) {
    memo.operations.cancel();
    return blocked(displaced);
  }
  const { spec, metadata } = object;
  const [missing] = missingPlaces(view, spec);
  if (missing) return createPlace(run, missing);
  const destination = cordons.admit(object, view, resolveDestination(view, spec));
  const template = spec.contentLibrary ? undefined : resolveTemplate(view, spec, destination);
  const { folder, pool, cluster, hosts, needsHost, storage, disks } = destination;
  refuseNamesake(run, folder);

  const network = await ipClaims.claim(object);
  const secretKey = siblingKey(object, spec.bootstrapRef?.name);
  const secret = caches.secrets.get(secretKey ?? '');
  const awaited = 'reason' in network ? network : missingInput(network, secret ? undefined : secretKey);
  if (awaited) return waiting(awaited);
  const host =
    cluster && hosts.length > 0
      ? run.antiAffinity.chooseHost(
          object,
          view,
          hosts.map(({ ref }) => ref),
        )
      : undefined;
  if (host && 'reason' in host) return blocked(host);

  const identity = identityOf(caches, run);
  await record(writer, run, identity, folder);
  const operation = memo.operations.ensure({
    name: 'clone',
    inputs: JSON.stringify([
      metadata.generation,
      secret?.metadata.resourceVersion,
      [template?.template, template?.snapshot, template?.hardware],
      [folder, pool, storage, disks, host, hosts, needsHost],
    ]),
    connection,
    lane: connection.lanes.clones,
    standsMs: settleMs,
    run: () =>
      template
        ? cloneTemplate(client, run, { ...destination, ...template, host }, identity)
        : deploy(run, { ...destination, devices: [], host }, identity),
  });
  return awaiting(operation, stages.cloning);
}

/** Creates one level at a time. The cache shows each new level, and that brings the run for the next. */
export function createPlace({ memo, connection, view, log }: Run, child: NewChild): VmReport {
  view.followTree();
  const operation = memo.operations.ensure({
    name: 'create',
    inputs: JSON.stringify(child),
    connection,
    lane: connection.lanes.others,
    standsMs: settleMs,
    run() {
      log.info('creating', { kind: child.kind, name: child.name, parent: child.parent.value });
      return createChild(connection, child);
    },
  });
  if (operation.phase === 'succeeded' && operation.result) view.expectChange(operation.result);
  return awaiting(operation, {
    reason: `WaitingFor${child.kind}`,
    message: `Creating spec.${placeFields[child.kind]}, which the account must then be allowed to see`,
  });
}
