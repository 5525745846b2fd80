import type { Ref } from '../soap/schema.ts';
import { type Hardware, hardwareOf } from './hardware.ts';
import { hostTasksTopic } from './host-tasks.ts';
import type { Kind, Managed } from './properties.ts';
import { ruleNameTopic, rulesOfVmTopic } from './rule-changes.ts';
import { treeTopic } from './store.ts';
import type { Stream } from './stream.ts';
import { type Vm, vmOf } from './vm.ts';

/** Thrown by a read of something that has been asked for and has not arrived. The reader is woken when it does. */
export class NotCached extends Error {}

/** A reader is woken when a topic that it follows changes. */
export interface Reader {
  follow(topic: string): void;
}

/** The part of the inventory that names are resolved in. */
export interface Tree {
  get<K extends Kind>(id: string): Managed<K> | undefined;
  all<K extends Kind>(kind: K): Managed<K>[];
  vmsNamed(name: string): Managed<'VirtualMachine'>[];
  /** Finds VMs by instance or BIOS UUID. */
  withUuid(uuid: string): Ref[];
  /** Throws NotCached until the datacenter's contents are here. */
  require(datacenter: Ref): void;
  /** These two start a watch, so they are only for a path that leads through a host. */
  computeResource(ref: Ref): Managed<'ComputeResource'>;
  vm(ref: Ref): Vm;
}

/** Reads the cache, and notes what was read, so that a change to just that wakes the reader. */
export class InventoryView implements Tree, Reader {
  readonly #stream: Stream;
  readonly #reader: Reader;

  constructor(stream: Stream, reader: Reader) {
    this.#stream = stream;
    this.#reader = reader;
  }

  follow(topic: string): void {
    this.#reader.follow(topic);
  }

  get<K extends Kind>(id: string): Managed<K> | undefined {
    this.follow(id);
    return this.#stream.store.get(id);
  }

  /** The tree as far as it is cached. Reading it starts no watch, and no change of it wakes the reader. */
  get asCached(): Tree {
    const { store } = this.#stream;
    return {
      get: (id) => store.get(id),
      all: (kind) => store.all(kind),
      vmsNamed: (name) => store.vmsNamed(name),
      withUuid: (uuid) => store.withUuid(uuid),
      require(): void {},
      computeResource: (ref) => store.get(ref.value) ?? { ref, properties: {} },
      vm: (ref) => vmOf(store.get(ref.value) ?? { ref, properties: {} }),
    };
  }

  /** The reader is not woken by a new object unless it also calls `followTree`. */
  all<K extends Kind>(kind: K): Managed<K>[] {
    return this.#stream.store.all(kind);
  }

  /** Takes the name as it is displayed. Like `all`, it does not follow the tree. */
  vmsNamed(name: string): Managed<'VirtualMachine'>[] {
    return this.#stream.store.vmsNamed(name);
  }

  /** Wakes the reader at any new name or parent, which may be what it did not find. */
  followTree(): void {
    this.follow(treeTopic);
  }

  require(datacenter: Ref): void {
    if (this.#stream.watchDatacenter(datacenter)) return;
    this.followTree();
    throw new NotCached();
  }

  withUuid(uuid: string): Ref[] {
    this.follow(uuid.toLowerCase());
    return this.#stream.store.withUuid(uuid);
  }

  vm(ref: Ref): Vm {
    return vmOf(this.#details<'VirtualMachine'>(ref));
  }

  hardwareOf(snapshot: Ref): Hardware {
    return hardwareOf(this.#details<'VirtualMachineSnapshot'>(snapshot).properties);
  }

  /** Has a VM that a call has just named read at once, so that `vm` need not wait for the watch. */
  readNewVm(ref: Ref): void {
    this.#stream.readNewVm(ref);
  }

  /** Says that the cache does not show a change yet. If the reader still says so shortly after, the object is read. */
  expectChange(ref: Ref): void {
    const topic = `behind:${ref.value}`;
    this.follow(topic);
    this.follow(ref.value);
    this.#stream.expectChange(ref, topic);
  }

  /** Gives the ids of the hosts on which a task of this kind is running. */
  subjectsOfRunning(descriptionId: string, subjects: readonly Ref[]): Set<string> {
    this.follow(hostTasksTopic);
    for (const { value } of subjects) this.follow(`tasks:${value}`);
    const running = this.all('Task').filter(
      ({ properties }) => properties['info.descriptionId'] === descriptionId && isTaskRunning(properties),
    );
    return new Set(running.flatMap(({ properties }) => properties['info.entity']?.value ?? []));
  }

  /** Brings what `subjectsOfRunning` gives up to date. This calls vCenter, so it is for use inside an operation. */
  readHostTasks(): Promise<void> {
    return this.#stream.hostTasks.read();
  }

  /** Wakes the reader when a VM-VM rule changes that holds one of these VMs or has one of these names. */
  followRules(vmIds: readonly string[], names: readonly string[]): void {
    for (const topic of [...vmIds.map(rulesOfVmTopic), ...names.map(ruleNameTopic)]) this.follow(topic);
  }

  /** Also brings the cluster's settings and hosts into the cache. VM-VM rules wake a reader only by `followRules`. */
  computeResource(ref: Ref): Managed<'ComputeResource'> {
    return this.#arrived(ref, this.#stream.watchCluster(ref));
  }

  #details<K extends Kind>(ref: Ref): Managed<K> {
    return this.#arrived(ref, this.#stream.watchDetails(ref));
  }

  #arrived<K extends Kind>(ref: Ref, hasArrived: boolean): Managed<K> {
    const object = this.get<K>(ref.value);
    if (!hasArrived || !object) throw new NotCached();
    const fault = this.#stream.store.faultOf(ref.value);
    if (fault) throw fault;
    return object;
  }
}

export function isTaskRunning(task: Managed<'Task'>['properties']): boolean {
  return task['info.state'] === 'queued' || task['info.state'] === 'running';
}
