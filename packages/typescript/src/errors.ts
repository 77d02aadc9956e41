/**
 * A run could not start or go on. How a run itself ends is an `Outcome`.
 *
 * `kind` is `invalid` if the caller must mend something, `failed` if a model or the machine is at fault, `busy` if the run
 * is at work elsewhere, and `died` if the binary has ended. `run` is the name to resume, if there is one.
 */
export class BactrianError extends Error {
  override readonly name = "BactrianError";

  constructor(
    message: string,
    readonly kind: "invalid" | "failed" | "busy" | "cancelled" | "died" | "not_done" = "invalid",
    readonly run?: string,
  ) {
    super(message);
  }
}

/**
 * Throw it in a tool to say that the call did not happen. The plan can catch it.
 *
 * Any other error fails a read, and leaves an effect with an unknown outcome.
 */
export class ToolError extends Error {
  override readonly name = "ToolError";

  constructor(
    message: string,
    readonly kind: "failed" | "unavailable" | "busy" | "unknown_outcome" | "fatal" = "failed",
    readonly retryAfter?: number,
  ) {
    super(message);
  }

  /** The call did not happen, because of a fault that may pass. It is tried again. */
  static unavailable(message: string): ToolError {
    return new ToolError(message, "unavailable");
  }

  /** The call did not happen, because of a rate limit. It is tried again after so many seconds. */
  static busy(message: string, retryAfter: number): ToolError {
    return new ToolError(message, "busy", retryAfter);
  }

  /** No answer came. A read is tried again, and an effect is not sent again unless the user says so. */
  static unknownOutcome(message: string): ToolError {
    return new ToolError(message, "unknown_outcome");
  }

  /** The call did not happen, and the run must end. No plan can catch this. */
  static fatal(message: string): ToolError {
    return new ToolError(message, "fatal");
  }
}
