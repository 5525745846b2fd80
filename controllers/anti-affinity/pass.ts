// What one run over a cluster has found so far.
import type { VSphereVM } from '../../api/v1beta2/vsphere-vm.ts';
import type { Why } from '../conditions.ts';
import type { Findings } from './findings.ts';
import type { Owner } from './owners.ts';
import type { Doubt } from './survey.ts';

export interface Tally {
  findings: Findings[];
  doubts: Doubt[];
}

export class Pass {
  readonly verdicts = new Map<VSphereVM, Why | 'admitted'>();
  readonly running = new Set<VSphereVM>();
  /** For each VM that was judged, the module that holds it. */
  readonly modules = new Map<VSphereVM, string | undefined>();
  readonly #tallies = new Map<Owner, Tally>();
  #retryInMs: number | undefined;

  get retryInMs(): number | undefined {
    return this.#retryInMs;
  }

  of(owner: Owner): Tally {
    const tally = this.#tallies.get(owner) ?? { findings: [], doubts: [] };
    this.#tallies.set(owner, tally);
    return tally;
  }

  fault(owner: Owner, why: Why | undefined): void {
    if (why)
      this.of(owner).findings.push({
        faults: [{ reason: why.reason, message: why.message }],
        shortfalls: [],
      });
  }

  retryIn(ms: number | undefined): void {
    if (ms !== undefined) this.#retryInMs = Math.min(ms, this.#retryInMs ?? Infinity);
  }
}
