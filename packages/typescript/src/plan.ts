import { type JsonObject, camelCased } from "./json.js";
import type { SayOptions } from "./options.js";

export interface CallReport {
  tool: string;
  line: number;
  mayAsk: boolean;
  alwaysDenied: boolean;
  /** The rules that could ask about the call or deny it. */
  risks: { rule: string; argument: string | null; flow: JsonObject | null }[];
}

/** An attacker needs all three to steal data. */
export interface Trifecta {
  privateData: boolean;
  untrustedContent: boolean;
  wayOut: boolean;
}

/** Which calls of a plan may ask, and why. */
export interface Check {
  /** Whether every run allows every call, so that the plan can run with nobody to ask. */
  neverAsks: boolean;
  calls: CallReport[];
  trifecta: Trifecta;
  catalogueTrifecta: Trifecta;
  /** The same in plain words. */
  text: string;
}

/** A plan that is compiled and frozen. As a string it is a stable text without comments, which suits snapshots. */
export class Plan<T = unknown> {
  declare readonly source: string;
  declare readonly hash: string;
  declare readonly inputs: string[];
  declare readonly resultSchema: JsonObject | null;
  declare readonly check: Check;
  /** The plan as a versioned file, which `Agent.load` refuses once the tools have changed. */
  declare readonly frozen: string;
  declare readonly mermaid: string;
  /** How the binary knows a plan of the planner's. A saved plan has none. */
  declare readonly handle: string | null;
  declare private readonly text: string;

  /** `options` are those that the planner wrote it for, which its run must have too. */
  constructor(
    reply: unknown,
    readonly options: SayOptions<T> = {},
  ) {
    Object.assign(this, camelCased(reply));
  }

  toString(): string {
    return this.text;
  }
}
