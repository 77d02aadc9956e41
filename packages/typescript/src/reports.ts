/** What the binary reports. All text is inert, which is safe on a terminal and as Markdown, except where it says not. */

import type { JsonObject } from "./json.js";

export type Status = "done" | "incomplete" | "needs_approval" | "denied" | "failed" | "cancelled";

/** One call that waits for the user. */
export interface Approval {
  id: string;
  tool: string;
  server: string | null;
  line: number | null;
  /** The whole question. */
  text: string;
  summary: string;
  /** Exactly what would be sent. Do not render it: show `inertArgs`. */
  args: JsonObject;
  inertArgs: JsonObject;
  rules: string[];
  reasons: { rule: string; argument?: string | null; why: string }[];
  diff: string | null;
  /** The grant that the question offers. Do not render it: show `inertGrant`. */
  grant: JsonObject | null;
  inertGrant: string | null;
  canEdit: boolean;
  mayHaveHappened: boolean;
}

/** An effect that was sent, or a call that the user skipped. */
export interface Action {
  status: "sent" | "failed" | "skipped" | "unknown";
  tool: string;
  line: number | null;
  /** Exact. Do not render it: show `text`. */
  args: JsonObject;
  text: string;
}

/** Who could have affected a result, and whether anyone may read it. */
export interface Label {
  /** `influenced`: someone untrusted could have chosen among trusted values. `untrusted`: could have written it. */
  trust: "trusted" | "influenced" | "untrusted";
  private: boolean;
  sources: string[];
}

export interface Tokens {
  input: number;
  output: number;
  /** It needs the setting `prices`. */
  cost: number | null;
}

/** The tokens of a request, over all its resumes. */
export interface Usage extends Tokens {
  models: (Tokens & { model: string })[];
}

/** What a run reports as it goes. A call's `id` is the `key` of its context, and its `args` are exact. */
export type RunEvent = { run: string } & (
  | { type: "started" }
  | { type: "planning"; again: boolean }
  | { type: "plan"; source: string; reused: boolean }
  | { type: "plan_failed"; error: string }
  | { type: "call"; id: string; tool: string; line: number; effect: boolean; args: JsonObject; inertArgs: JsonObject }
  | { type: "result"; id: string; tool: string; line: number; status: "ok" | "error" | "unknown"; text: string }
  | { type: "extracting"; line: number }
  | { type: "printed"; index: number; text: string }
  | { type: "question"; approval: Approval }
  | { type: "ended"; status: Status }
);

export interface RunSummary {
  name: string;
  status: Status | "unfinished" | "damaged";
  canResume: boolean;
  started: string;
  last: string;
  request: string | null;
  user?: string | null;
}

/** All that one run did: the records of `bactrian show --json`. */
export interface Audit {
  summary: RunSummary;
  records: ({ kind: string; at: string } & JsonObject)[];
  tokens: JsonObject[];
  layers: JsonObject[];
}

/** A run that waits for the user. */
export interface Pause {
  run: string;
  user: string | null;
  /** The id for `Decision.approveAll`. */
  id: string;
  since: string;
  approvals: Approval[];
}
