/** A failure that users are shown: `reason` becomes a condition's reason, and the message holds no secret. */
export class VSphereError extends Error {
  readonly reason: string;

  constructor(reason: string, message: string, options?: ErrorOptions) {
    super(message, options);
    this.reason = reason;
  }
}

/** No answer came, so the call may or may not have taken effect. */
export class NoAnswer extends VSphereError {
  constructor(message: string, options?: ErrorOptions) {
    super('VCenterUnreachable', message, options);
  }
}

export function notLeader(action: string): VSphereError {
  return new VSphereError('NotLeader', `${action} was not sent: this process is not the leader`);
}

export function asVSphereError(error: unknown): VSphereError {
  if (error instanceof VSphereError) return error;
  const message = error instanceof Error ? error.message : String(error);
  return new VSphereError('InternalError', message, { cause: error });
}
