/** Something that the user has to put right. `reason` becomes a condition's reason; the message says the fix. */
export class Problem extends Error {
  readonly reason: string;

  constructor(reason: string, message: string) {
    super(message);
    this.reason = reason;
  }
}
