import { BactrianError } from "./errors.js";
import { camelCased } from "./json.js";
import type { Action, Approval, Label, Status, Usage } from "./reports.js";
import { type Schema, validate } from "./schema.js";

/** How a run ended or paused. As a string it is the answer, or else the questions or the error. */
export class Outcome<T = unknown> {
  declare readonly run: string;
  declare readonly status: Status;
  /** What the plan printed, made inert: safe on a terminal and as Markdown. */
  declare readonly answer: string;
  /** The same with nothing changed. Do not render it. */
  declare readonly exact: string;
  declare readonly result: { exact: unknown; inert: unknown; label: Label } | null;
  declare readonly error: string | null;
  /** The id for `Decision.approveAll`. */
  declare readonly pause: string | null;
  declare readonly approvals: Approval[];
  /** What was sent, skipped and left unknown. Null if everything was done. */
  declare readonly actions: Action[] | null;
  declare readonly notices: string[];
  declare readonly canResume: boolean;
  declare readonly usage: Usage;
  declare private readonly text?: string;
  #output: { value: unknown } | { error: unknown } | undefined;

  private constructor(reply: unknown) {
    Object.assign(this, camelCased(reply));
  }

  /** Reads the binary's reply. A result that the schema refuses is an error only for `output`, so the rest is not lost. */
  static async read<T>(reply: unknown, schema?: Schema<T>): Promise<Outcome<T>> {
    const outcome = new Outcome<T>(reply);
    const refuse = (problem: string) => new BactrianError(`the result does not fit: ${problem}`, "failed", outcome.run);
    if (!schema) {
      outcome.#output = { value: outcome.result ? outcome.result.exact : outcome.answer };
    } else if (outcome.result) {
      const checked = validate(schema, outcome.result.exact, refuse);
      outcome.#output = await checked.then((value) => ({ value })).catch((error: unknown) => ({ error }));
    }
    return outcome;
  }

  /**
   * The exact result, as the schema `output` reads it. If the run has no typed result, this is the answer.
   *
   * It throws unless the run is done, so that half a job cannot pass for the whole.
   */
  get output(): T {
    if (this.status !== "done") {
      throw new BactrianError(`the run has no output, since it is not done.\n${this}`, "not_done", this.run);
    }
    if (!this.#output) {
      const cure = "declare one in its plan, as in `result = Output(int)`, or give `output` when the run starts";
      throw new BactrianError(`the run has no typed result; ${cure}`, "invalid", this.run);
    }
    if ("error" in this.#output) throw this.#output.error;
    return this.#output.value as T;
  }

  /** The label of the typed result, if there is one. */
  get label(): Label | undefined {
    return this.result?.label;
  }

  toString(): string {
    return this.text ?? this.answer;
  }
}
