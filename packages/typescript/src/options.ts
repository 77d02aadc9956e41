/** The settings of an agent, and the options of one run. */

import type { Decision } from "./decision.js";
import { type JsonObject, snakeCased } from "./json.js";
import type { Model } from "./models.js";
import type { Approval, RunEvent } from "./reports.js";
import { type Schema, jsonSchemaOf } from "./schema.js";
import type { Tool } from "./tool.js";

/** The keys of `[limits]` that one run can have for itself. */
export interface RunLimits {
  calls?: number;
  steps?: number;
  tokens?: number;
  resultTokens?: number;
  concurrency?: number;
  valueBytes?: number;
  memoryBytes?: number;
  newPlans?: number;
  looks?: number;
  /** In seconds. */
  toolTimeout?: number;
}

/** The keys of `[limits]`. */
export interface Limits extends RunLimits {
  sourceBytes?: number;
  sourceDepth?: number;
  valueDepth?: number;
  planAttempts?: number;
}

/** The top-level keys of `bactrian.toml`. They take the place of the config's. */
export interface Settings {
  user?: string;
  trust?: readonly string[];
  groups?: Record<string, readonly string[]>;
  disable?: readonly string[];
  allowLinks?: readonly string[];
  confirmAll?: boolean;
  grants?: readonly JsonObject[];
  instructions?: string;
  origins?: readonly string[];
  spotlight?: "delimiter" | "base64";
  prices?: Record<string, { input: number; output: number }>;
  limits?: Limits;
}

export interface AgentOptions extends Settings {
  /** The planner, such as `"openai:gpt-5"`. It reads the request and never any data. */
  model?: Model;
  /** The model that reads data, with no tools. The default is `model`. */
  quarantine?: Model;
  explorer?: Model;
  detector?: Model;
  critic?: Model;
  /** The tools, by the names that plans call them. */
  tools?: Record<string, Tool>;
  /** A `bactrian.toml`, or `true` for the one that the command would use. It needs `bactrian pin`. */
  config?: string | boolean;
  /** The file that keeps runs, or `":memory:"`. The default is the command's. */
  journal?: string;
  /** Cedar rules, by a name for their errors. */
  policies?: Record<string, string>;
  reusePlans?: boolean;
  separateStores?: readonly string[];
  sharedStores?: readonly string[];
}

type Answer = Decision | boolean | undefined;

export interface ResumeOptions<T = unknown> {
  /** The schema of the result. */
  output?: Schema<T>;
  /** Who the user is, in place of the agent's. */
  user?: string;
  limits?: RunLimits;
  /** What tools get as `deps`. It stays in this process. */
  deps?: unknown;
  /** Cancels the run, whose outcome then says what was sent. */
  abortSignal?: AbortSignal;
  /** Asks the user. `true` approves, `false` rejects, and `undefined` leaves the question open. */
  onApproval?: (approval: Approval) => Answer | PromiseLike<Answer>;
  onEvent?: (event: RunEvent) => void;
}

export interface SayOptions<T = unknown> extends ResumeOptions<T> {
  /** Data, by the name of its variable. It is untrusted and private, and the planner learns only the names. */
  inputs?: Record<string, string | Trusted>;
  /** The texts of files, by the files' names. They are inputs too. */
  attachments?: Record<string, string>;
}

export interface RunOptions<T = unknown> extends SayOptions<T> {
  /** The run's name. If a run has it already, that one goes on, and repeats nothing. */
  name?: string;
}

/** A class, so that no parsed JSON can pass for one. */
class Trusted {
  readonly #text: string;

  constructor(text: string) {
    this.#text = text;
  }

  get text(): string {
    return this.#text;
  }
}

/** An input that counts as the user's own words. Use it only for what your program has established itself. */
export function trusted(text: string): Trusted {
  return new Trusted(text);
}

export const RESUME_OPTIONS = ["output", "user", "limits", "deps", "abortSignal", "onApproval", "onEvent"];
export const SAY_OPTIONS = [...RESUME_OPTIONS, "inputs", "attachments"];
export const RUN_OPTIONS = [...SAY_OPTIONS, "name"];

/** A misspelt `user` or `abortSignal` must not pass in silence. */
export function checkNames(options: object, known: string[]): void {
  const unknown = Object.keys(options).find((key) => !known.includes(key));
  if (unknown) throw new TypeError(`there is no option \`${unknown}\`; there are ${known.join(", ")}`);
}

/** The options that are not this process's own business. */
export function forBinary({ user, limits, inputs = {}, attachments = {}, output }: SayOptions): JsonObject {
  const input = (name: string, value: unknown) =>
    value instanceof Trusted ? { text: text(name, value.text), trusted: true } : text(name, value);
  return {
    user,
    limits: limits && snakeCased(limits),
    inputs: Object.fromEntries(Object.entries(inputs).map(([name, value]) => [name, input(name, value)])),
    attachments: Object.entries(attachments).map(([name, value]) => ({ name, text: text(name, value) })),
    result_schema: output && jsonSchemaOf(output, "input"),
  };
}

function text(name: string, value: unknown): string {
  if (typeof value === "string") return value;
  throw new TypeError(`the input \`${name}\` must be a string; give other data as JSON, or through a tool`);
}
