// The VMs that run on the hosts of compute clusters, whoever owns them. Other people's VMs are not watched.
import {
  type Managed,
  propertiesOf,
  retrieveExisting,
  retrievePermitted,
  select,
  through,
} from '../inventory/properties.ts';
import type { Ref } from '../soap/schema.ts';
import type { AnyVirtualDevice } from '../soap/types.generated.ts';
import type { Login } from '../transport/session.ts';

export type Resident = Managed<'VirtualMachine'>;

/**
 * vCenter itself stops or moves its agents when their host enters maintenance. The ESX Agent Manager runs them, except
 * for the embedded vCLS VMs of 8.0 U3 and later. Broadcom's article 370219 gives both marks, and warns against names.
 */
function isAgent({ properties }: Resident): boolean {
  const { extensionKey, type } = properties['config.managedBy'] ?? {};
  return (
    extensionKey === 'com.vmware.vim.eam' || (extensionKey === 'VirtualCenter' && type === 'vcls-entity')
  );
}

/** Says, as the predicate of "it", why vMotion cannot start. */
export function whyStuck({ properties }: Pick<Resident, 'properties'>): string | undefined {
  const state = properties['runtime.connectionState'];
  if (state === 'inaccessible' || state === 'invalid') return `is ${state}`;
  return properties['runtime.question'] ? 'waits for the answer to a question' : undefined;
}

/** This is one call, with a further one for each page. It leaves out what the account may not see. */
export async function readResidents(login: Login, computeClusters: readonly Ref[]): Promise<Resident[]> {
  const found = await retrieveExisting(login, {
    propSet: [
      select('VirtualMachine', [
        'name',
        'datastore',
        'network',
        'resourcePool',
        'runtime.host',
        'runtime.powerState',
        'runtime.connectionState',
        'runtime.question',
        'config.managedBy',
        'config.hardware.numCPU',
        'config.hardware.memoryMB',
        'config.cpuAllocation.reservation',
        'config.memoryAllocation.reservation',
      ]),
    ],
    objectSet: computeClusters.map((ref) =>
      through(ref, 'host', [{ _type: 'TraversalSpec', type: 'HostSystem', path: 'vm' }]),
    ),
  });
  // A property of somebody's broken VM may be unreadable, which must not hide all the others.
  return found
    .map((each): Resident => ({ ref: each.obj, properties: propertiesOf(each) }))
    .filter((vm) => vm.properties['runtime.powerState'] === 'poweredOn' && !isAgent(vm));
}

/** Devices are large, so they are read only for the VMs that need it. The keys are the VMs' ids. */
export async function readDevices(
  login: Login,
  vms: readonly Ref[],
): Promise<Map<string, AnyVirtualDevice[]>> {
  const found = await retrievePermitted<'VirtualMachine'>(login, {
    propSet: [select('VirtualMachine', ['config.hardware.device'])],
    objectSet: vms.map((obj) => ({ obj })),
  });
  return new Map(found.map(({ ref, properties }) => [ref.value, properties['config.hardware.device'] ?? []]));
}
