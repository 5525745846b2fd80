import { groupBy } from '../../common/collections.ts';
import { Capacity, type HostCapacity } from '../capacity.ts';
import type { Objection } from '../decision.ts';
import { fitOn } from '../fit.ts';
import { type Footprint, type HostRule, reservedForFailover } from '../snapshot.ts';
import type { TopologyHost } from './model.ts';
import type { RunningVm, Surroundings } from './surroundings.ts';

/** Moves running VMs off some hosts, one after the other, as HA or DRS would. Both stay within a compute cluster. */
export class Evacuation {
  /** The keys are the ids of the VMs that have moved. */
  readonly moves = new Map<string, Footprint>();
  readonly #surroundings: Surroundings;
  readonly #by: 'HA' | 'DRS';
  readonly #capacity: Capacity;
  /** For each compute cluster, the sets of hosts to try in turn. */
  readonly #targets: Map<string, HostCapacity[][]>;

  constructor(surroundings: Surroundings, from: readonly string[], by: 'HA' | 'DRS') {
    this.#surroundings = surroundings;
    this.#by = by;
    const { hosts, datastores } = surroundings.facts;
    const homes = new Set(from.map((id) => surroundings.host(id)?.computeCluster));
    const left = hosts.filter(({ id, computeCluster }) => homes.has(computeCluster) && !from.includes(id));
    this.#capacity = new Capacity({ hosts: left, datastores, reservations: [] });
    // Only HA uses a dedicated failover host, and it tries that first.
    const turns = by === 'HA' ? [reservedForFailover, undefined] : [undefined];
    const roomsOf = (members: TopologyHost[], state: string | undefined): HostCapacity[] =>
      this.#capacity.hostsOf({
        name: '',
        hosts: members.filter(({ unusable }) => unusable === state).map(({ id }) => id),
      });
    this.#targets = new Map(
      groupBy(left, ({ computeCluster }) => computeCluster).map(([id, members]) => [
        id,
        turns.map((state) => roomsOf(members, state)).filter((rooms) => rooms.length > 0),
      ]),
    );
  }

  /** Says where the VM would go now, and takes no room. */
  find(vm: RunningVm): Footprint | Objection {
    const { cpus, reservedCpuMHz, memoryMiB, networks, mounts } = vm;
    const demand = { cpus, reservedCpuMHz, memoryMiB, networks, mounts, rules: this.#rulesOf(vm) };
    const home = this.#surroundings.host(vm.host)?.computeCluster ?? '';
    const [first = [], second] = this.#targets.get(home) ?? [];
    const result = fitOn(first, demand, this.#capacity);
    return 'filter' in result && second ? fitOn(second, demand, this.#capacity) : result;
  }

  /** Gives the objection if the VM has to stay. */
  move(vm: RunningVm): Objection | undefined {
    const result = this.find(vm);
    if ('filter' in result) return result;
    this.#capacity.reserve(result);
    this.moves.set(vm.id, result);
    return undefined;
  }

  #rulesOf({ id }: RunningVm): HostRule[] {
    return this.#surroundings.rulesOf(id).flatMap(({ name, kind, hosts, machines }): HostRule[] => {
      if (kind === 'RunOn' || kind === 'Avoid') return [{ name, kind, hosts }];
      const peers = machines.filter((peer) => peer !== id);
      const moved = peers.flatMap((peer) => this.moves.get(peer)?.host ?? []);
      // HA does not keep VMs together. DRS does, so they follow the first one that it moves.
      if (kind === 'KeepTogether')
        return this.#by === 'DRS' && moved.length > 0 ? [{ name, kind: 'RunOn', hosts: moved }] : [];
      return [
        {
          name,
          kind,
          hosts: [...moved, ...peers.flatMap((peer) => this.#surroundings.vm(peer)?.host ?? [])],
        },
      ];
    });
  }
}
