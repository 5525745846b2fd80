import { once } from 'node:events';
import { sumBy } from 'es-toolkit/math';
import type { Connection } from '../connection/connection.ts';
import { VSphereError } from '../errors.ts';
import { waitForClones } from '../operations/tasks.ts';
import { Fault } from '../soap/fault.ts';
import type { Ref } from '../soap/schema.ts';
import type { OvfCreateImportSpecResult, VirtualMachineConfigSpec } from '../soap/types.generated.ts';
import { contentOf, memberOf, type Ova, type Transfer } from './archive.ts';
import { useLease } from './lease.ts';
import { upload } from './upload.ts';

export type DiskType = 'thin' | 'thick' | 'eagerZeroedThick';

export interface Import {
  name: string;
  folder: Ref;
  pool: Ref;
  host: Ref;
  datastore: Ref;
  /** Every network of the OVA is mapped to this one. */
  network: Ref;
  /** Without a type, the datastore's default policy decides. */
  diskType?: DiskType;
  adjust: (config: VirtualMachineConfigSpec) => VirtualMachineConfigSpec;
}

export interface ImportOptions extends Transfer {
  onNotice?: (text: string) => void;
}

/** The lease of a run that was killed holds its VM until it times out. */
export async function awaitEarlierImport(
  connection: Connection,
  { signal, onNotice }: ImportOptions,
): Promise<void> {
  onNotice?.(
    'An earlier import was interrupted. Waiting for vCenter to give it up, which can take five minutes',
  );
  signal?.throwIfAborted();
  await Promise.race([waitForClones(connection, Infinity), ...(signal ? [once(signal, 'abort')] : [])]);
  signal?.throwIfAborted();
}

function createImportSpec(
  { session, signal }: Connection,
  { descriptor }: Ova,
  wanted: Import,
): Promise<OvfCreateImportSpecResult> {
  return session.run(({ call, service: { ovfManager } }) => {
    if (!ovfManager) throw new VSphereError('TaskFailed', 'this vCenter has no OVF manager');
    return call(
      'CreateImportSpec',
      {
        _this: ovfManager,
        ovfDescriptor: descriptor.text,
        resourcePool: wanted.pool,
        datastore: wanted.datastore,
        cisp: {
          _type: 'OvfCreateImportSpecParams',
          locale: '',
          deploymentOption: '',
          entityName: wanted.name,
          hostSystem: wanted.host,
          networkMapping: descriptor.networks.map((name) => ({ name, network: wanted.network })),
          diskProvisioning: wanted.diskType,
        },
      },
      { signal },
    );
  });
}

/** The VM is in its folder from the start. After a failure vCenter removes it: at once, or when the lease times out. */
export async function importOva(
  connection: Connection,
  ova: Ova,
  wanted: Import,
  { signal, onProgress, onNotice }: ImportOptions,
): Promise<Ref> {
  const {
    importSpec,
    fileItem = [],
    warning = [],
    error: [error] = [],
  } = await createImportSpec(connection, ova, wanted);
  if (error) throw new Fault(`Reading the descriptor of ${JSON.stringify(ova.path)}`, error);
  if (importSpec?._type !== 'VirtualMachineImportSpec')
    throw new VSphereError(
      'InvalidOVA',
      `vCenter does not read the OVA ${JSON.stringify(ova.path)} as one VM`,
    );
  for (const { localizedMessage, fault } of warning)
    onNotice?.(`vCenter warns: ${localizedMessage ?? fault._type}`);
  const files = fileItem.map((item) => ({ ...item, member: memberOf(ova.members, item.path) }));
  const total = sumBy(files, ({ member }) => member.size);
  let done = 0;
  const onSent = (bytes: number): void => {
    done += bytes;
    onProgress?.(done, total);
  };

  signal?.throwIfAborted();
  const spec = { ...importSpec, configSpec: wanted.adjust(importSpec.configSpec) };
  const lease = await connection.act('ImportVApp', {
    _this: wanted.pool,
    spec,
    folder: wanted.folder,
    host: wanted.host,
  });
  return useLease(connection, lease, {
    signal,
    percent: () => Math.floor((100 * done) / Math.max(total, 1)),
    async fill({ deviceUrl = [] }, ended) {
      for (const { deviceId, create, member } of files) {
        const device = deviceUrl.find(({ importKey }) => importKey === deviceId);
        if (!device)
          throw new VSphereError(
            'TaskFailed',
            `vCenter named no place to upload ${JSON.stringify(member.name)} to`,
          );
        await upload(connection, device, {
          content: contentOf(ova, member),
          size: member.size,
          create,
          signal: ended,
          onSent,
        });
      }
    },
  });
}
