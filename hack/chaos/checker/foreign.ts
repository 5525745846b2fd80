// What belongs to others is as it was.
import { isDeepStrictEqual } from 'node:util';
import type { SimulatedVm } from '../../sandbox/simulator.ts';
import { foreignOf } from './claims.ts';
import type { Finding } from './finding.ts';
import type { Grouping, Snapshot } from './snapshot.ts';

function changesOf<T extends object>(label: string, then: T, now: T | undefined): string[] {
  if (!now) return [`${label} is gone`];
  const fields = Object.keys({ ...then, ...now }) as (keyof T & string)[];
  const changed = fields.filter((field) => !isDeepStrictEqual(then[field], now[field]));
  return changed.length > 0 ? [`${label} has changed in ${changed.join(', ')}`] : [];
}

/** DRS may move any VM, and its guest reports in its own time. A client's relocation shows among the calls. */
function lasting(vm: SimulatedVm, groupings: readonly Grouping[]): object {
  const { host: _host, addresses: _addresses, toolsRunning: _tools, nics, ...rest } = vm;
  const memberships = groupings.filter(({ members }) => members.includes(vm.name)).map(({ id }) => id);
  return { ...rest, nics: nics.map((nic) => ({ ...nic, addresses: [] })), memberships };
}

export function checkForeign(before: Snapshot, after: Snapshot): Finding[] {
  const { vms, groupings } = foreignOf(before, after);
  // Calls and members go by name, so they say nothing of a VM whose name one of ours has had too.
  const names = new Set(vms.map(({ name }) => name));
  for (const vm of [...before.vms, ...after.vms])
    if (!vms.some(({ moref }) => moref === vm.moref)) names.delete(vm.name);
  for (const name of after.history.destroyedVms) names.delete(name);

  const messages = [
    ...vms.flatMap((vm) => {
      const now = after.vms.find(({ moref }) => moref === vm.moref);
      const [earlier, later] = names.has(vm.name) ? [before.groupings, after.groupings] : [[], []];
      return changesOf(`VM ${vm.path}`, lasting(vm, earlier), now && lasting(now, later));
    }),
    ...vms
      .flatMap(({ disks }) => disks)
      .filter(({ file }) => before.files.includes(file) && !after.files.includes(file))
      .map(({ file }) => `the disk ${file} is gone`),
    ...groupings.flatMap((then) =>
      changesOf(
        `${then.kind} ${then.name}`,
        then,
        after.groupings.find(({ id }) => id === then.id),
      ),
    ),
    ...after.mutations
      .slice(before.mutations.length)
      .filter(({ method, target }) => method !== 'CloneVM_Task' && names.has(target))
      .map(({ method, target }) => `${method} was called on ${target}`),
  ];
  return messages.map((message) => ({ check: 'foreign', message }));
}

export function checkVolumes(before: Snapshot, after: Snapshot): Finding[] {
  const goneBefore = before.history.volumes.filter((file) => !before.files.includes(file));
  return after.history.volumes
    .filter((file) => !after.files.includes(file) && !goneBefore.includes(file))
    .map((file) => ({ check: 'volume', message: `the volume ${file} is gone` }));
}
