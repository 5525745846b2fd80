// What is watched. Other people's VMs cost five properties that hardly ever change.
import { type Path, select, through } from '../properties.ts';
import type { Ref } from '../soap/schema.ts';
import type { PropertyFilterSpec } from '../soap/types.generated.ts';
import { compareVersions } from '../soap/version.ts';
import { vmPaths } from '../vm.ts';

const placed = ['name', 'parent'] as const;

export const taskPaths: readonly Path<'Task'>[] = [
  'info.state',
  'info.descriptionId',
  'info.entity',
  'info.queueTime',
  'info.error',
  'info.result',
];

export const kindsInDatacenter = [
  'Folder',
  'VirtualMachine',
  'ComputeResource',
  'ResourcePool',
  'HostSystem',
  'Datastore',
  'Network',
  'DistributedVirtualSwitch',
];

/** Every datacenter, and the folders above it that its path needs. */
export function datacentersFilter(view: Ref): PropertyFilterSpec {
  const upward = { _type: 'SelectionSpec', name: 'folderParent' } as const;
  return {
    propSet: [
      select('Datacenter', [...placed, 'vmFolder', 'hostFolder', 'datastoreFolder', 'networkFolder']),
      select('Folder', placed),
    ],
    objectSet: [
      {
        obj: view,
        skip: true,
        selectSet: [
          {
            _type: 'TraversalSpec',
            type: view.type,
            path: 'view',
            selectSet: [{ _type: 'TraversalSpec', type: 'Datacenter', path: 'parent', selectSet: [upward] }],
          },
          { _type: 'TraversalSpec', name: upward.name, type: 'Folder', path: 'parent', selectSet: [upward] },
        ],
      },
    ],
  };
}

export function contentsFilter(view: Ref, version: string): PropertyFilterSpec {
  // A path that the version lacks would fail the whole call.
  const nsxIds =
    compareVersions(version, '7.0') >= 0 ? (['config.logicalSwitchUuid', 'config.segmentId'] as const) : [];
  return {
    propSet: [
      select('Folder', placed),
      select('VirtualMachine', [...placed, 'config.instanceUuid', 'config.uuid', 'config.template']),
      select('ComputeResource', [...placed, 'resourcePool', 'datastore', 'network']),
      select('ResourcePool', [...placed, 'owner']),
      select('HostSystem', placed),
      select('Datastore', placed),
      select('Network', placed),
      select('OpaqueNetwork', ['summary']),
      select('DistributedVirtualPortgroup', ['key', 'config.distributedVirtualSwitch', ...nsxIds]),
      select('DistributedVirtualSwitch', [...placed, 'uuid']),
    ],
    objectSet: [through(view, 'view')],
  };
}

/** Our own VMs, and the templates and snapshots that they are cloned from. */
export function detailsFilter(view: Ref): PropertyFilterSpec {
  return {
    propSet: [
      select('VirtualMachine', vmPaths),
      select('VirtualMachineSnapshot', ['config.hardware.device']),
    ],
    objectSet: [through(view, 'view')],
  };
}

/** Tasks enter this filter by themselves, so following one costs no call. */
export function tasksFilter(taskManager: Ref): PropertyFilterSpec {
  return { propSet: [select('Task', taskPaths)], objectSet: [through(taskManager, 'recentTask')] };
}
