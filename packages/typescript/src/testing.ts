/** Models for tests, which need no key. See also `replay`. */

import type { ModelFunction, ModelRequest } from "./models.js";

export interface Scripted extends ModelFunction {
  /** What it has been asked so far, oldest first. */
  readonly requests: ModelRequest[];
}

/**
 * Gives these replies in order. As a planner, each is a plan.
 *
 * Extractions overlap, so where a plan has several, give the quarantine a function of the request instead.
 */
export function scripted(...replies: string[]): Scripted {
  const requests: ModelRequest[] = [];
  function scripted(request: ModelRequest): string {
    const reply = replies[requests.push(request) - 1];
    if (reply !== undefined) return reply;
    throw new RangeError(
      `the script has no reply to request ${requests.length}. A planner is asked again if its plan fails, or does not ` +
        "compile: `agent.load` says why",
    );
  }
  return Object.assign(scripted, { requests });
}

/** A quarantine that extracts these values in order. */
export function scriptedValues(...values: unknown[]): Scripted {
  return scripted(...values.map((value) => JSON.stringify({ value })));
}
