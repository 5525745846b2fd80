import { closeSync, mkdirSync, openSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import type { Readable } from 'node:stream';
import { exitOf, lastLines, spawnTethered } from './processes.ts';
import type { ControlCall } from './simulator/control.ts';
import { type DrsCalls, drsCalls } from './simulator/drs.ts';
import { type InventoryCalls, inventoryCalls } from './simulator/inventory.ts';
import { type OutageCalls, outageCalls } from './simulator/outages.ts';
import { type TagCalls, tagCalls } from './simulator/tags.ts';
import type { SimulatedVm } from './simulator/vm.ts';

export type { ControlCall, SimulatedVm };

export interface SimulatorOptions {
  readonly binary: string;
  /** Receives simulator.log and, while it runs, the datastores. */
  readonly directory: string;
  /** Plain govmomi: of the control calls, only those that observe are left. */
  readonly stock?: boolean;
  /** Any free one unless given. */
  readonly port?: number;
  readonly callDelayMs?: number;
  /** How long a guest takes to boot, and to shut down. */
  readonly guestDelayMs?: number;
  readonly apiVersion?: string;
  /** DC1 mirrors DC0, with DC1_C0 and DC1_DVPG0. */
  readonly datacenters?: 1 | 2;
}

export interface Inventory {
  readonly datacenter: string;
  readonly cluster: string;
  readonly hosts: readonly string[];
  readonly datastore: string;
  readonly network: string;
  readonly portGroup: string;
  /** An inventory path. */
  readonly folder: string;
  /** The inventory path of a child of the cluster's root pool. */
  readonly resourcePool: string;
  /** Has a snapshot, so it can be cloned linked. */
  readonly template: string;
  readonly templateWithoutSnapshot: string;
  readonly foreignVm: string;
}

export interface Certificate {
  /** SHA-1, as upper-case hex pairs with colons. */
  readonly thumbprint: string;
  readonly thumbprintSha256: string;
  readonly caBundle: string;
}

export interface Stats {
  readonly total: number;
  /** By SOAP method, or by a name such as "POST /rest/com/vmware/cis/session". */
  readonly calls: Readonly<Record<string, number>>;
  /** How many direct reads have asked for each property. */
  readonly pathsRead: Readonly<Record<string, number>>;
  readonly failedLogins: number;
  /** How often a reply has held a VM's `guest.net`. */
  readonly guestsRead: number;
  readonly soapSessions: number;
  readonly restSessions: number;
  /** In order of arrival, refused ones too. The target of a clone is the new VM's name. */
  readonly mutations: readonly {
    readonly method: string;
    readonly target: string;
    readonly hasNoSession?: true;
  }[];
}

export interface SimulatedSession {
  /** The cookie or token. */
  readonly key: string;
  readonly api: 'soap' | 'rest';
  readonly userAgent: string;
  readonly isOpen: boolean;
  /** After the login. */
  readonly calls: number;
  /** What the client has made in it and not destroyed. */
  readonly collectors: number;
  /** Views that no filter reaches. */
  readonly unusedViews: number;
}

/** What the inventory no longer shows, oldest first. */
export interface History {
  readonly destroyedVms: readonly string[];
  /** The file of every volume that `attachVolume` has made. */
  readonly volumes: readonly string[];
}

export type Injection = {
  /** A SOAP method, or the start of a URL path such as /rest/com/vmware/cis/tagging. */
  readonly match: string;
  /** Only calls on the entity of this name; for a clone, the new VM's name. */
  readonly target?: string;
  /** Until cleared, when left out. */
  readonly times?: number;
} & (
  | { readonly effect: 'delay'; readonly ms: number }
  /** At most `slots` of these tasks run at once; the rest queue. */
  | { readonly effect: 'taskDuration'; readonly ms: number; readonly slots?: number }
  /** `fault` names a vim25 fault type, such as NoDiskSpace. */
  | { readonly effect: 'fault' | 'failTask'; readonly fault: string; readonly message?: string }
  | { readonly effect: 'status'; readonly status: number }
  /** When cleared, a held task runs to its end, and a hung call is dropped without effect. */
  | { readonly effect: 'holdTask' | 'hang' | 'loseReply' }
  /**
   * As a proxy that holds the call: the client is cut off at once, and `clear` delivers the call. Its session is
   * checked then. When `clear` resolves, the call has been refused or its task has started.
   */
  | { readonly effect: 'deliverLate' }
);

export interface Simulator extends Certificate, DrsCalls, InventoryCalls, OutageCalls, TagCalls {
  readonly server: string;
  readonly username: string;
  /** The password at the start. Like the certificate fields, it does not follow later changes. */
  readonly password: string;
  readonly inventory: Inventory;
  readonly pid: number;
  /** Where it takes control calls, on 127.0.0.1. */
  readonly controlPort: number;

  /** Templates and foreign VMs too, oldest first. */
  vms(): Promise<SimulatedVm[]>;
  vm(name: string): Promise<SimulatedVm | undefined>;
  /** The extraConfig that a VM first started with. */
  firstBoot(vm: string): Promise<SimulatedVm['extraConfig']>;
  datastoreFiles(datacenter?: string): Promise<string[]>;
  stats(): Promise<Stats>;
  resetStats(): Promise<void>;
  /** Ended ones too, oldest first. */
  sessions(): Promise<SimulatedSession[]>;
  history(): Promise<History>;
  lastRequest(method: string): Promise<string>;

  /** Returns an id for `clear`. */
  inject(injection: Injection): Promise<number>;
  /** Ends one injection, or all, and releases what it holds. */
  clear(id?: number): Promise<void>;
  expireSessions(): Promise<void>;
  /**
   * Drops connections, sessions and tasks: a running one has no effect. Resolves at once, and for
   * `downMs` every request is answered with 503.
   */
  restart(options?: { readonly downMs?: number }): Promise<void>;
  /** Holds back every reply of a watch for this long. Setting it again delivers the replies that are being held. */
  setWatchLag(ms: number): Promise<void>;
  /** Without notifications, a watch on a `recentTask` list is not told of a new task. */
  setTaskNotifications(enabled: boolean): Promise<void>;
  setPassword(password: string): Promise<void>;
  /** Replaces the privileges that the user lacks on an entity and below it. Without one, replaces all denials. */
  denyPrivileges(privileges: readonly string[], entity?: string): Promise<void>;
  /** Also drops every open connection. */
  swapCertificate(options?: { readonly sameAuthority?: boolean }): Promise<Certificate>;
  /** Replaces the beginnings of the REST paths that vCenter answers as if it had no such API. */
  setUnknownPaths(prefixes: readonly string[]): Promise<void>;
  setDhcp(enabled: boolean): Promise<void>;
  /** A hung guest accepts ShutdownGuest and stays on. */
  setGuest(vm: string, state: 'responsive' | 'hung' | 'noTools' | 'crowded'): Promise<void>;
  /** Changes the interfaces that the guest reports beside the VM's adapters. */
  replacePod(vm: string): Promise<void>;
  /** Replaces a pod of every running guest about this often, or never for 0. */
  setPodChurn(everyMs: number): Promise<void>;
  /** Gives the guest other DHCP addresses. */
  renewLeases(vm: string): Promise<void>;
  /** A storage outage: the VM has no `config`, searches by UUID miss it, and its tasks fail. */
  setAccessible(vm: string, accessible: boolean): Promise<void>;
  /** A VM that the account cannot see is in no search, list or watch, and its id gives NoPermission. */
  setVisible(vm: string, visible: boolean): Promise<void>;
  /** Shifts CurrentTime, and the times of tasks from now on. */
  setClockOffset(ms: number): Promise<void>;

  /** The first one is the default. */
  addKeyProvider(name: string, options?: { readonly native?: boolean }): Promise<void>;
  rename(entity: string, name: string): Promise<void>;
  move(entity: string, folder: string): Promise<void>;
  /** Returns the volume's file. */
  attachVolume(vm: string, options?: { readonly firstClass?: boolean }): Promise<string>;
  takeSnapshot(vm: string, name: string): Promise<string>;
  removeSnapshots(vm: string): Promise<void>;
  powerOff(vm: string): Promise<void>;
  /** Powers the VM off first. */
  destroy(vm: string): Promise<void>;
  /**
   * As a backup product: the result has a new id and instance UUID, and is in no rule, module or tag. It replaces the
   * original, or else stands beside it as NAME-restored, powered off and with copies of the disks.
   */
  restoreVm(vm: string, options?: { readonly keepOriginal?: boolean }): Promise<SimulatedVm>;
  /** Takes the VM out of the inventory. With `relocate`, a task moves it and its files to another vCenter. */
  unregisterVm(vm: string, options?: { readonly relocate?: boolean }): Promise<void>;

  /** Any control call by its name, for the files that wrap a family of them. */
  readonly call: ControlCall;
  stop(): Promise<void>;
}

type Announcement = Certificate &
  Pick<Simulator, 'server' | 'username' | 'password' | 'inventory'> & { readonly control: string };

export async function startSimulator(options: SimulatorOptions): Promise<Simulator> {
  mkdirSync(options.directory, { recursive: true });
  const logPath = join(options.directory, 'simulator.log');
  const log = openSync(logPath, 'a');
  const child = spawnTethered(
    { command: options.binary, args: flagsOf(options), env: { TMPDIR: options.directory } },
    ['pipe', 'pipe', log],
  );
  closeSync(log);
  const exited = exitOf(child);

  const line = child.stdout && (await firstLine(child.stdout));
  if (!line) {
    await exited;
    throw new Error(`the simulator did not start:\n${lastLines(readFileSync(logPath, 'utf8'))}`);
  }
  const { control, ...announced } = JSON.parse(line) as Announcement;

  async function call<Result>(name: string, body: object = {}): Promise<Result> {
    const response = await fetch(`http://${control}/${name}`, { method: 'POST', body: JSON.stringify(body) });
    if (!response.ok) throw new Error(`simulator ${name}: ${(await response.text()).trim()}`);
    return ((await response.json()) as { result: Result }).result;
  }

  return {
    ...announced,
    pid: Number(child.pid),
    controlPort: Number(control.split(':')[1]),
    ...inventoryCalls(call),
    ...drsCalls(call),
    ...outageCalls(call),
    ...tagCalls(call),
    call,
    vms: () => call('vms'),
    vm: async (name) => (await call<SimulatedVm[]>('vms', { name }))[0],
    firstBoot: (vm) => call('firstBoot', { vm }),
    datastoreFiles: (datacenter = announced.inventory.datacenter) => call('datastoreFiles', { datacenter }),
    stats: () => call('stats'),
    resetStats: () => call('resetStats'),
    sessions: () => call('sessions'),
    history: () => call('history'),
    lastRequest: (method) => call('lastRequest', { method }),
    inject: (injection) => call('inject', injection),
    clear: (id) => call('clear', { id }),
    expireSessions: () => call('expireSessions'),
    restart: (outage) => call('restart', outage),
    setWatchLag: (ms) => call('setWatchLag', { ms }),
    setTaskNotifications: (enabled) => call('setTaskNotifications', { enabled }),
    setPassword: (password) => call('setPassword', { password }),
    denyPrivileges: (privileges, entity) => call('denyPrivileges', { privileges, entity }),
    swapCertificate: (swap) => call('swapCertificate', swap),
    setUnknownPaths: (prefixes) => call('setUnknownPaths', { prefixes }),
    setDhcp: (enabled) => call('setDhcp', { enabled }),
    setGuest: (vm, state) => call('setGuest', { vm, state }),
    replacePod: (vm) => call('replacePod', { vm }),
    setPodChurn: (everyMs) => call('setPodChurn', { everyMs }),
    renewLeases: (vm) => call('renewLeases', { vm }),
    setAccessible: (vm, accessible) => call('setAccessible', { vm, accessible }),
    setVisible: (vm, visible) => call('setVisible', { vm, visible }),
    setClockOffset: (ms) => call('setClockOffset', { ms }),
    addKeyProvider: (name, provider) => call('addKeyProvider', { name, ...provider }),
    rename: (entity, name) => call('rename', { entity, name }),
    move: (entity, folder) => call('move', { entity, folder }),
    attachVolume: (vm, volume) => call('attachVolume', { vm, ...volume }),
    takeSnapshot: (vm, name) => call('takeSnapshot', { vm, name }),
    removeSnapshots: (vm) => call('removeSnapshots', { vm }),
    powerOff: (vm) => call('powerOff', { vm }),
    destroy: (vm) => call('destroy', { vm }),
    restoreVm: (vm, restore) => call('restoreVm', { vm, ...restore }),
    unregisterVm: (vm, how) => call('unregisterVm', { vm, ...how }),
    async stop() {
      child.kill('SIGTERM');
      await exited;
    },
  };
}

function flagsOf(options: SimulatorOptions): string[] {
  const flags = {
    stock: options.stock,
    port: options.port,
    'call-delay-ms': options.callDelayMs,
    'guest-delay-ms': options.guestDelayMs,
    'api-version': options.apiVersion,
    datacenters: options.datacenters,
  };
  return Object.entries(flags).flatMap(([name, value]) => (value === undefined ? [] : `-${name}=${value}`));
}

async function firstLine(input: Readable): Promise<string | undefined> {
  const { value } = await createInterface({ input })[Symbol.asyncIterator]().next();
  return value as string | undefined;
}
