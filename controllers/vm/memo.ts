import type { WantedCondition } from '../../pkg/kube/conditions.ts';
import type { Logger } from '../../pkg/kube/log.ts';
import type { Ref } from '../../pkg/vsphere/soap/schema.ts';
import type { CryptoKeyId } from '../../pkg/vsphere/soap/types.generated.ts';
import type { Why } from '../conditions.ts';
import { HaRestart } from './ha-restart.ts';
import { Operations } from './operations.ts';

/** Long enough for the cache to catch up with a call's result. */
export const settleMs = 30_000;

/** What this process knows about one VSphereVM's VM beyond the caches. A restart loses it, and begins in doubt. */
export class Memo {
  readonly uid: string | undefined;
  readonly operations: Operations;
  readonly tagging: Operations;
  readonly haRestart = new HaRestart();
  /** A clone may have been asked for, by a call whose outcome is not known or not yet in the cache. */
  mayHaveCloned: boolean;
  /** When a clone or deploy may last have been sent without an answer, on the monotonic clock. */
  lostTrackAt: number;
  /** Kept so that a clone that fails again and again does not fill the key server. */
  key: CryptoKeyId | undefined;
  /** When the VM was first seen on with no address, on the monotonic clock. */
  bootingSince: number | undefined;
  /** When the guest was asked to shut down, in milliseconds since the epoch. */
  shutdownAt: number | undefined;
  /** Set if it had to be powered off after all. */
  wasForcedOff = false;
  /** Where the last removal stopped. */
  removal: 'gone' | (Why & { recheckAt: number }) | undefined;
  /** They hold for as long as the operation that began with them runs. */
  lastConditions: WantedCondition[] | undefined;
  #sightings: { refs: readonly Ref[]; until: number } | undefined;

  constructor(options: { uid: string | undefined; mayHaveCloned: boolean; wake: () => void; log: Logger }) {
    this.uid = options.uid;
    this.mayHaveCloned = options.mayHaveCloned;
    this.lostTrackAt = options.mayHaveCloned ? performance.now() : -Infinity;
    this.operations = new Operations(options.wake, options.log);
    this.tagging = new Operations(options.wake, options.log);
  }

  /** VMs that a call has just named, and that the cache may not have yet. */
  get sightings(): readonly Ref[] {
    return this.#sightings && performance.now() < this.#sightings.until ? this.#sightings.refs : [];
  }

  saw(refs: readonly Ref[]): void {
    this.#sightings = { refs, until: performance.now() + settleMs };
  }
}
