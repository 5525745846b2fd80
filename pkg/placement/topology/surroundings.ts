// Everything that runs on the hosts, whoever owns it. It all competes for the same room.
import { sumBy } from 'es-toolkit/math';
import { groupBy } from '../../common/collections.ts';
import type { Mobility } from '../../vsphere/clusters/mobility.ts';
import type { Demand, Quota, Size } from '../snapshot.ts';
import type { Ground, TopologyHost, TopologyRule } from './model.ts';

export interface RunningVm extends Size, Mobility, Pick<Demand, 'networks' | 'pool'> {
  id: string;
  name: string;
  host: string;
  /** Every datastore that it uses, those of its volumes included. */
  mounts: readonly string[];
  /** The devices that tie it to its host. They are read only for machines, and for a host that is asked about. */
  ties: readonly string[];
  /** Why it cannot be migrated in its present state, such as "is inaccessible". */
  stuck?: string;
}

interface Facts extends Pick<Ground, 'hosts' | 'datastores'> {
  vms: readonly RunningVm[];
  /** Their `machines` are the ids of VMs. */
  rules: readonly TopologyRule[];
  quotas: readonly Quota[];
}

/** Memory that no VM accounts for is moved in pieces of about this size. */
const pieceMiB = 4096;

export class Surroundings {
  readonly facts: Facts;
  readonly #hosts: Map<string, TopologyHost>;
  readonly #vms: Map<string, RunningVm>;
  readonly #vmsOn: Map<string, RunningVm[]>;
  readonly #rulesOf = new Map<string, TopologyRule[]>();

  constructor(facts: Facts) {
    this.facts = facts;
    this.#hosts = new Map(facts.hosts.map((host) => [host.id, host]));
    this.#vms = new Map(facts.vms.map((vm) => [vm.id, vm]));
    this.#vmsOn = new Map(groupBy(facts.vms, ({ host }) => host));
    for (const rule of facts.rules.filter(({ enabled, required }) => enabled && required))
      for (const id of rule.machines) this.#rulesOf.set(id, [...this.rulesOf(id), rule]);
  }

  host(id: string): TopologyHost | undefined {
    return this.#hosts.get(id);
  }

  vm(id: string | undefined): RunningVm | undefined {
    return this.#vms.get(id ?? '');
  }

  vmsOn(host: string): readonly RunningVm[] {
    return this.#vmsOn.get(host) ?? [];
  }

  /** Gives the rules that can keep the VM from a host. */
  rulesOf(vm: string): readonly TopologyRule[] {
    return this.#rulesOf.get(vm) ?? [];
  }

  /** What the host uses beyond its known VMs. That is ESXi itself, and the VMs that the account may not see. */
  unaccountedMiB(id: string): number {
    const { memoryMiB = 0, freeMemoryMiB = 0 } = this.host(id) ?? {};
    return Math.max(0, memoryMiB - freeMemoryMiB - sumBy(this.vmsOn(id), (vm) => vm.memoryMiB));
  }

  /** Gives stand-ins for that memory, which are bound by nothing else and which HA starts first. */
  unseenOn(host: string): RunningVm[] {
    const total = this.unaccountedMiB(host);
    return Array.from({ length: Math.ceil(total / pieceMiB) }, (_, index) => ({
      id: `${host}#${index}`,
      name: '',
      host,
      cpus: 0,
      reservedCpuMHz: 0,
      memoryMiB: Math.min(pieceMiB, total - index * pieceMiB),
      networks: [],
      mounts: [],
      ties: [],
      drs: 'fullyAutomated',
      restartPriority: Number.MAX_SAFE_INTEGER,
    }));
  }
}
