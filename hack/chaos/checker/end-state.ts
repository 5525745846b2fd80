// A run's result as sorted lines, free of what differs between two runs that both went well.
import type { AnyObject } from '../../sandbox/resources.ts';
import type { SimulatedVm } from '../../sandbox/simulator.ts';
import type { EndState } from '../types.ts';
import { aliaserOf } from './aliases.ts';
import { foreignOf, managedVms } from './claims.ts';
import { labelOf } from './objects.ts';
import type { Snapshot } from './snapshot.ts';

/** Counters of writes, and the host, which is DRS's choice. */
const passingFields = new Set([
  'resourceVersion',
  'generation',
  'managedFields',
  'host',
  'node.cluster.x-k8s.io/esxi-host',
]);

/** One line for each value. The order of a list does not count. */
function linesOf(path: string, value: unknown, generation?: number): string[] {
  if (value === undefined) return [];
  if (typeof value !== 'object' || value === null) return [`${path} = ${JSON.stringify(value)}`];
  if (Array.isArray(value))
    return value.flatMap((item) => linesOf(`${path}[${keyOf(item)}]`, item, generation));
  return Object.entries(value).flatMap(([field, inner]) => {
    if (passingFields.has(field) && !path.endsWith('controlPlaneEndpoint')) return [];
    const shown = field === 'observedGeneration' ? (inner === generation ? 'current' : 'behind') : inner;
    return linesOf(`${path}.${field}`, shown, generation);
  });
}

function keyOf(item: unknown): string {
  const { key, type, kind, name } = Object(item) as Record<string, string | number | undefined>;
  return String(key ?? type ?? kind ?? name ?? '');
}

function objectLines(object: AnyObject, place: string): string[] {
  const { data, ...rest } = object;
  const keys = data ? Object.keys(data) : undefined;
  // Cluster API's status is not the provider's work, and trails it by timers of its own.
  const status = object.apiVersion?.startsWith('cluster.x-k8s.io/') ? undefined : object['status'];
  return linesOf(`${place}${labelOf(object)} `, { ...rest, status, keys }, object.metadata.generation);
}

function vmLines({ extraConfig, ...vm }: SimulatedVm): string[] {
  const readable = Object.entries(extraConfig).map(([key, value]) => {
    if (key === 'guestinfo.metadata') return [key, Buffer.from(value, 'base64').toString()];
    // The mark keeps the UID that the Cluster had at the clone, which a move or a restore replaces.
    if (key === 'capv-ts.cluster') return [key, value.replace(/[\da-f-]{36}$/, '<uuid>')];
    const isBootstrapData = key === 'guestinfo.userdata' || key === 'guestinfo.ignition.config.data';
    return [key, isBootstrapData ? value !== '' : value];
  });
  // A guest's id counts the power-ons of all VMs.
  return linesOf(`VM ${vm.name} `, { ...vm, guest: undefined, extraConfig: Object.fromEntries(readable) });
}

/** `rename` takes out of a line what only the caller knows to be random. */
export function endStateOf(before: Snapshot, after: Snapshot, rename: (line: string) => string): string[] {
  const foreign = new Set(foreignOf(before, after).groupings.map(({ id }) => id));
  const lines = [
    ...after.objects.flatMap((objects, index) =>
      objects
        .filter(({ kind }) => kind !== 'Event')
        .flatMap((object) => objectLines(object, after.objects.length > 1 ? `cluster ${index}: ` : '')),
    ),
    ...managedVms(before, after).flatMap(vmLines),
    ...after.groupings
      .filter(({ id }) => !foreign.has(id))
      .flatMap(({ kind, name, members, settings }) => linesOf(`${kind} ${name} `, { members, ...settings })),
    ...after.files.filter((file) => !before.files.includes(file)).map((file) => `new file ${file}`),
    ...before.files.filter((file) => !after.files.includes(file)).map((file) => `deleted file ${file}`),
    ...after.history.destroyedVms
      .slice(before.history.destroyedVms.length)
      .map((name) => `destroyed VM ${name}`),
  ];
  const alias = aliaserOf(after);
  return lines.map((line) => rename(alias(line))).toSorted();
}

/** A line that comes twice counts twice. */
export function differencesOf(expected: EndState, actual: EndState): string[] {
  const extra = [...actual];
  const missing = expected.filter((line) => {
    const index = extra.indexOf(line);
    if (index >= 0) extra.splice(index, 1);
    return index < 0;
  });
  return [...missing.map((line) => `missing: ${line}`), ...extra.map((line) => `extra: ${line}`)];
}
