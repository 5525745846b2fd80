// Which VMs vSphere HA starts again when hosts fail.
import type { Footprint } from '../snapshot.ts';
import { Evacuation } from './evacuation.ts';
import type { RunningVm, Surroundings } from './surroundings.ts';

export interface Restarts {
  /** The keys are the ids of VMs. */
  restarted: ReadonlyMap<string, Footprint>;
  stranded: readonly RunningVm[];
}

/** Clusters that share hosts ask about the same failures, so an answer that holds for all of them is kept. */
export class HighAvailability {
  readonly #surroundings: Surroundings;
  readonly #shared = new Map<string, Restarts & { isContested: boolean }>();

  constructor(surroundings: Surroundings) {
    this.#surroundings = surroundings;
  }

  /**
   * HA has no order among VMs of one priority. Where room is short, a cluster is promised only what is left once all
   * the others have had their turn. `own` are the ids of its VMs, the most important first.
   */
  after(hosts: readonly string[], own: readonly string[]): Restarts {
    const key = hosts.join();
    const shared = this.#shared.get(key) ?? this.#runForAll(hosts);
    this.#shared.set(key, shared);
    return shared.isContested ? this.#run(hosts, own) : shared;
  }

  #runForAll(hosts: readonly string[]): Restarts & { isContested: boolean } {
    const restarts = this.#run(hosts, []);
    const alone = new Evacuation(this.#surroundings, hosts, 'HA');
    const isContested = restarts.stranded.some((vm) => mayRestart(vm) && !('filter' in alone.find(vm)));
    return { ...restarts, isContested };
  }

  #run(hosts: readonly string[], own: readonly string[]): Restarts {
    const surroundings = this.#surroundings;
    const turns = new Map(own.map((id, index) => [id, index + 1]));
    const turnOf = ({ id }: RunningVm): number => turns.get(id) ?? 0;
    const evacuation = new Evacuation(surroundings, hosts, 'HA');
    const stranded = hosts
      .flatMap((id) => [...surroundings.vmsOn(id), ...surroundings.unseenOn(id)])
      .sort(
        (a, b) => b.restartPriority - a.restartPriority || turnOf(a) - turnOf(b) || b.memoryMiB - a.memoryMiB,
      )
      .filter((vm) => !mayRestart(vm) || evacuation.move(vm));
    return { restarted: evacuation.moves, stranded };
  }
}

/** Nothing says whether another host has a free device of the same kind, so no restart is promised for a VM with one. */
function mayRestart({ restartPriority, ties }: RunningVm): boolean {
  return restartPriority > 0 && ties.length === 0;
}
