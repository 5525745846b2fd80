// Resolves the names of a spec in the watched inventory. Makes no call, and throws NotCached like the view.
import type { VSphereVMSpec } from '../../api/v1beta2/vsphere-vm.ts';
import { type CloneSource, snapshotToLink } from '../../pkg/vm/clone-spec.ts';
import { disksOf } from '../../pkg/vm/devices.ts';
import { Problem } from '../../pkg/vm/problem.ts';
import { clusterOfPool, type ComputeCluster, Finder } from '../../pkg/vsphere/inventory/finder.ts';
import { backingOf } from '../../pkg/vsphere/inventory/network-backing.ts';
import type { InventoryView } from '../../pkg/vsphere/inventory/view.ts';
import type { Ref } from '../../pkg/vsphere/soap/schema.ts';
import { datastoresOf, resolveStorage, type Storage } from './storage.ts';

/** Where a VM goes. */
export interface Destination extends Pick<CloneSource, 'folder' | 'pool' | 'networks'> {
  /** Undefined if the account sees the pool but not its cluster. */
  cluster: ComputeCluster | undefined;
  storage: Storage;
}

export type Template = Pick<CloneSource, 'template' | 'snapshot' | 'devices'>;

export function finderFor(view: InventoryView, spec: Pick<VSphereVMSpec, 'datacenter'>): Finder {
  return new Finder(view, { field: 'spec.datacenter', value: spec.datacenter });
}

export function resolveDestination(view: InventoryView, spec: VSphereVMSpec): Destination {
  const finder = finderFor(view, spec);
  const folder = finder.folder({ field: 'spec.folder', value: spec.folder });
  const pool = finder.resourcePool({ field: 'spec.resourcePool', value: spec.resourcePool });
  const storage = resolveStorage(view, spec, finder, pool);
  const networks = spec.network.devices.map(({ networkName }, index) =>
    backingOf(
      view,
      finder.network({ field: `spec.network.devices[${index}].networkName`, value: networkName }, pool),
    ),
  );
  return { folder, pool: pool.ref, cluster: clusterOfPool(view, pool), storage, networks };
}

/** For templates of one name, what makes one the nearer copy, most telling first. */
function nearness(view: InventoryView, { storage, cluster }: Destination): ((template: Ref) => boolean)[] {
  const isOn =
    (datastores: readonly Ref[]) =>
    (template: Ref): boolean => {
      const backing = disksOf(view.vm(template).devices)[0]?.backing;
      const id = backing && 'datastore' in backing ? backing.datastore?.value : undefined;
      return datastores.some(({ value }) => value === id);
    };
  const isInCluster = (template: Ref): boolean => {
    const host = view.get<'HostSystem'>(view.vm(template).host?.value ?? '');
    return cluster !== undefined && host?.properties.parent?.value === cluster.ref.value;
  };
  return [isOn(datastoresOf(storage)), isInCluster, isOn(cluster?.properties.datastore ?? [])];
}

/** For a spec without a content library. */
export function resolveTemplate(
  view: InventoryView,
  spec: VSphereVMSpec,
  destination: Destination,
): Template {
  const name = { field: 'spec.template', value: spec.template };
  const template = view.vm(finderFor(view, spec).template(name, nearness(view, destination)));
  if (!template.readable) {
    throw new Problem(
      'TemplateInaccessible',
      `vCenter cannot reach the host or the files of template ${JSON.stringify(spec.template)}: restore them, or correct spec.template`,
    );
  }
  const snapshot = snapshotToLink(spec, template)?.ref;
  return {
    template: template.ref,
    snapshot,
    devices: snapshot ? view.devicesOf(snapshot) : template.devices,
  };
}
