import type { Logger } from '../../pkg/common/log.ts';
import type { WantedCondition } from '../../pkg/kube/conditions.ts';
import type { Ref } from '../../pkg/vsphere/soap/schema.ts';
import type { CryptoKeyId } from '../../pkg/vsphere/soap/types.generated.ts';
import { Operations } from '../runtime/operations.ts';
import { CloneTracker } from './clone-tracker.ts';
import { HaRestart } from './ha-restart.ts';

/** What this process knows about one VSphereVM's VM beyond the caches. A restart loses it. */
export class Memo {
  readonly uid: string | undefined;
  readonly operations: Operations;
  readonly tagging: Operations;
  readonly attributes: Operations;
  readonly clone: CloneTracker;
  readonly haRestart = new HaRestart();
  /** The key is kept, so that a clone that fails again and again does not fill the key server. */
  key: CryptoKeyId | undefined;
  /**
   * The token of a deploy that got no answer, which a retry repeats. Any other deploy needs a new token, or vCenter would
   * answer it with a VM that may be long gone.
   */
  unansweredToken: string | undefined;
  /**
   * Set while this process takes a VM from its clone to its first power-on, and no step has failed. `at` is when the last
   * step ended, on the monotonic clock, and `configured` names the cached state that it has reconfigured.
   */
  newClone: { at: number; configured?: string } | undefined;
  /** When the guest was first seen with only some of its addresses, on the monotonic clock. */
  incompleteSince: number | undefined;
  /** When the VM was first seen on with no address, on the monotonic clock. */
  bootingSince: number | undefined;
  /** Set while an operation waits for a task on the VM. `leave` ends the operation, and the task runs on. */
  awaitedTask: { vm: Ref; leave(): void } | undefined;
  /** These conditions are repeated for as long as the operation that began with them runs. */
  lastConditions: WantedCondition[] | undefined;

  constructor(options: { uid: string | undefined; mayHaveCloned: boolean; wake: () => void; log: Logger }) {
    this.uid = options.uid;
    this.clone = new CloneTracker(options.mayHaveCloned);
    this.operations = new Operations(options.wake, options.log);
    this.tagging = new Operations(options.wake, options.log);
    this.attributes = new Operations(options.wake, options.log);
  }

  /** Drops every job that is still waiting for its turn. */
  cancel(): void {
    for (const each of [this.operations, this.tagging, this.attributes]) each.cancel();
  }
}
