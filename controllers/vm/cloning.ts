import { annotations } from '../../api/names.ts';
import type { NetworkSpec } from '../../api/v1beta2/network.ts';
import type { VSphereVM } from '../../api/v1beta2/vsphere-vm.ts';
import type { KubeClient } from '../../pkg/kube/client.ts';
import { secrets } from '../../pkg/kube/core.ts';
import { deviceWithoutAddress } from '../../pkg/vm/addresses.ts';
import { bootstrapSettings } from '../../pkg/vm/bootstrap-data.ts';
import { buildCloneSpec } from '../../pkg/vm/clone-spec.ts';
import { Problem } from '../../pkg/vm/problem.ts';
import { NoAnswer } from '../../pkg/vsphere/errors.ts';
import type { Ref } from '../../pkg/vsphere/soap/schema.ts';
import { runTask } from '../../pkg/vsphere/tasks.ts';
import type { Caches } from '../caches.ts';
import type { Why } from '../conditions.ts';
import { besides } from '../relations.ts';
import type { Writer } from '../writer.ts';
import type { HostChooser } from './host-chooser.ts';
import type { IpClaims } from './ip-claims.ts';
import { settleMs } from './memo.ts';
import { resolveDestination, resolveTemplate } from './resolve.ts';
import type { Run } from './run.ts';
import { awaiting, stages, type VmReport, waiting } from './status.ts';
import { encryptionOf, onDatastore } from './storage.ts';

export interface CloningDependencies {
  client: KubeClient;
  caches: Caches;
  writer: Writer<VSphereVM>;
  ipClaims: IpClaims;
  chooseHost?: HostChooser;
}

function refuseNamesake({ object: { metadata }, view }: Run, folder: Ref): void {
  const namesake = view
    .all('VirtualMachine')
    .find(({ properties }) => properties.name === metadata.name && properties.parent?.value === folder.value);
  if (!namesake) return;
  throw new Problem(
    'NameInUse',
    `the folder already has a VM "${metadata.name}" (${namesake.ref.value}) that was not made for this machine, and ` +
      'it is left alone: rename or move that VM, or choose another spec.folder',
  );
}

function missingInput(network: NetworkSpec, missingSecret: string | undefined): Why | undefined {
  if (missingSecret)
    return { reason: 'WaitingForBootstrapData', message: `Waiting for Secret ${missingSecret}` };
  const index = deviceWithoutAddress(network);
  if (index < 0) return undefined;
  const message = `spec.network.devices[${index}] has no address yet: set ipAddrs, addressesFromPools, dhcp4, dhcp6 or skipIPAllocation`;
  return { reason: 'WaitingForStaticIPAllocation', message };
}

async function readBootstrap(
  client: KubeClient,
  { object: { metadata, spec }, connection }: Run,
): Promise<Record<string, string>> {
  if (!spec.bootstrapRef) return {};
  const { name } = spec.bootstrapRef;
  const secret = await client.get(
    secrets,
    { namespace: metadata.namespace, name },
    { signal: connection.signal },
  );
  const [value, format] = ['value', 'format'].map((key) => {
    const encoded = secret?.data?.[key];
    return encoded ? Buffer.from(encoded, 'base64') : undefined;
  });
  return bootstrapSettings(name, value, format?.toString());
}

/** For a VSphereVM whose VM is known not to exist. */
export async function clone(
  { client, caches, writer, ipClaims, chooseHost }: CloningDependencies,
  run: Run,
): Promise<VmReport> {
  const { object, claim, memo, connection, view, log } = run;
  const { spec, metadata } = object;
  const destination = resolveDestination(view, spec);
  const source = { ...destination, ...resolveTemplate(view, spec, destination) };
  refuseNamesake(run, source.folder);

  const network = await ipClaims.claim(object);
  const secretKey = besides(object, spec.bootstrapRef?.name);
  const secret = caches.secrets.get(secretKey ?? '');
  const awaited = 'reason' in network ? network : missingInput(network, secret ? undefined : secretKey);
  if (awaited) {
    memo.operations.cancel();
    return waiting(awaited);
  }

  const { cluster } = destination;
  const hosts = view
    .all('HostSystem')
    .filter(({ properties }) => properties.parent?.value === cluster?.ref.value);
  const host =
    cluster &&
    chooseHost?.(
      run,
      cluster,
      hosts.map(({ ref }) => ref),
    );
  if (host && 'reason' in host) {
    memo.operations.cancel();
    return waiting(host);
  }

  const identity = { owner: claim.owner, instanceUuid: claim.instanceUuid ?? claim.uid };
  if (!claim.instanceUuid) {
    // First on record, then in vCenter: whatever happens next, the VM can be found.
    await writer.update(object, {
      metadata: { annotations: { [annotations.instanceUuid]: identity.instanceUuid } },
    });
  }
  const { template, snapshot, folder, pool, storage } = source;
  const operation = memo.operations.ensure({
    name: 'clone',
    inputs: JSON.stringify([
      metadata.generation,
      secret?.metadata.resourceVersion,
      template,
      snapshot,
      folder,
      pool,
      storage,
      host,
    ]),
    connection,
    lane: connection.lanes.clones,
    standsMs: settleMs,
    run: () =>
      onDatastore(run, source, async (datastore) => {
        const bootstrap = await readBootstrap(client, run);
        const encryption = await encryptionOf(run);
        const cloneSpec = buildCloneSpec(
          spec,
          { ...source, host, datastore, encryption },
          identity,
          bootstrap,
        );
        log.info('cloning', { template: template.value, linked: snapshot !== undefined });
        memo.mayHaveCloned = true;
        try {
          const result = await runTask(connection, 'CloneVM_Task', {
            _this: template,
            folder,
            name: metadata.name,
            spec: cloneSpec,
          });
          memo.saw(result ? [result as Ref] : []);
        } catch (error) {
          memo.mayHaveCloned = error instanceof NoAnswer;
          throw error;
        }
      }),
  });
  return awaiting(operation, stages.cloning);
}
