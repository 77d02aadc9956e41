/** A run from its request to its outcome, through the questions that a callback answers. */

import type { Connection } from "./connection.js";
import { Decision } from "./decision.js";
import { BactrianError } from "./errors.js";
import { type JsonObject, camelCased } from "./json.js";
import type { ResumeOptions } from "./options.js";
import { Outcome } from "./outcome.js";
import type { Approval, RunEvent } from "./reports.js";

/** Any other answer may settle later questions too. */
const FOR_ONE_CALL = ["approve", "skip", "edit", "happened"];

export interface Work<T> {
  connect(): Promise<Connection>;
  run: string;
  job: JsonObject;
  /** The options that go to the binary. */
  sent: JsonObject;
  options: ResumeOptions<T>;
}

export async function carryOut<T>({ connect, run, job, sent, options }: Work<T>): Promise<Outcome<T>> {
  const listener = new Listener(options.onEvent);
  const abortSignal = AbortSignal.any([listener.failed, ...(options.abortSignal ? [options.abortSignal] : [])]);
  const send = async (job: JsonObject, sent: JsonObject) => {
    const params = { run, job, options: sent, events: Boolean(options.onEvent) };
    const caller = { deps: options.deps, abortSignal, onEvent: (event: unknown) => listener.tell(event) };
    try {
      const connection = await connect();
      if (abortSignal.aborted) throw new BactrianError("the run was cancelled before it began", "cancelled");
      return await Outcome.read(await connection.request("run", params, caller), options.output);
    } catch (error) {
      throw error instanceof BactrianError ? new BactrianError(error.message, error.kind, run) : error;
    }
  };

  let outcome = await send(job, sent);
  let ask = options.onApproval;
  while (ask && outcome.approvals.length > 0) {
    const { decisions, isAnyOpen } = await decide(outcome.approvals, ask, abortSignal);
    if (decisions.length === 0 || abortSignal.aborted) break;
    if (isAnyOpen) ask = undefined;
    outcome = await send({ resume: decisions }, {});
  }
  listener.failed.throwIfAborted();
  return outcome;
}

async function decide(approvals: Approval[], ask: NonNullable<ResumeOptions["onApproval"]>, signal: AbortSignal) {
  const decisions: Decision[] = [];
  let isAnyOpen = false;
  for (const approval of approvals) {
    if (signal.aborted) break;
    const answer = await ask(approval);
    if (answer === undefined) {
      isAnyOpen = true;
      continue;
    }
    const decision = typeof answer === "boolean" ? Decision[answer ? "approve" : "reject"](approval.id) : answer;
    // The text "no" is true to JavaScript.
    if (!decision?.choice) throw new TypeError("`onApproval` must give true, false, undefined or a Decision");
    decisions.push(decision);
    if (!FOR_ONE_CALL.includes(decision.choice)) break;
  }
  return { decisions, isAnyOpen };
}

/** Hands events to a callback. If that throws, the run is cancelled, and the caller gets the error. */
class Listener {
  readonly #controller = new AbortController();
  readonly failed = this.#controller.signal;
  #printed = -1;

  constructor(private readonly onEvent: ResumeOptions["onEvent"]) {}

  tell(message: unknown): void {
    const event = camelCased(message) as RunEvent;
    if (event.type === "printed") {
      // A resume prints again from the start.
      if (event.index <= this.#printed) return;
      this.#printed = event.index;
    }
    try {
      if (!this.failed.aborted) this.onEvent?.(event);
    } catch (error) {
      this.#controller.abort(error);
    }
  }
}
