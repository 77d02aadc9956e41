import { randomBytes } from "node:crypto";
import { resolve } from "node:path";

import { Connection, type Serve } from "./connection.js";
import type { Decision } from "./decision.js";
import { type JsonObject, camelCased, snakeCased } from "./json.js";
import { Models } from "./models.js";
import type { AgentOptions, ResumeOptions, RunOptions, SayOptions } from "./options.js";
import { RESUME_OPTIONS, RUN_OPTIONS, SAY_OPTIONS, checkNames, forBinary } from "./options.js";
import type { Outcome } from "./outcome.js";
import { Plan } from "./plan.js";
import type { Audit, Pause, RunSummary } from "./reports.js";
import { type Work, carryOut } from "./run.js";
import type { Schema } from "./schema.js";
import { RunStream } from "./stream.js";
import type { Tool, ToolContext } from "./tool.js";

const IN_MEMORY = ":memory:";
const forgotten = new FinalizationRegistry<Connection>((connection) => void connection.close());

/**
 * Plans requests and carries them out, in a `bactrian` process that starts when it is first needed.
 *
 * Many runs can share an agent. An idle one does not keep the program from ending.
 */
export class Agent implements AsyncDisposable {
  readonly #flags: string[];
  readonly #setup: JsonObject;
  readonly #tools: Map<string, Tool>;
  readonly #serve: Serve;
  #connection: Connection | undefined;

  constructor(options: AgentOptions = {}) {
    const { model: planner, quarantine, explorer, detector, critic, ...rest } = options;
    const {
      tools = {},
      config = false,
      journal,
      policies,
      reusePlans,
      separateStores,
      sharedStores,
      limits = {},
      ...settings
    } = rest;
    const models = new Models();
    for (const [role, model] of Object.entries({ planner, quarantine, explorer, detector, critic })) {
      if (model !== undefined) models.add(role, model);
    }
    this.#tools = new Map(Object.entries(tools));
    for (const [name, tool] of this.#tools) {
      if (Array.isArray(tools) || typeof tool?.declare !== "function") {
        throw new TypeError(
          `\`tools.${name}\` is no named tool; make each with tool(), fromAiSdk() or fromLangChain()`,
        );
      }
    }
    const toolTimeout = limits.toolTimeout === undefined ? undefined : `${Math.round(limits.toolTimeout * 1000)}ms`;
    const ownLimits = options.limits && snakeCased({ ...limits, toolTimeout });
    this.#serve = server(this.#tools, models);
    this.#flags = typeof config === "string" ? ["--config", resolve(config)] : [];
    this.#setup = {
      config: config !== false,
      settings: { ...snakeCased({ ...settings, limits: ownLimits }), ...models.tables },
      models: models.declarations,
      journal: journal === undefined || journal === IN_MEMORY ? journal : resolve(journal),
      ...snakeCased({ policies, reusePlans, separateStores, sharedStores }),
    };
  }

  /**
   * Plans a request and carries it out, or carries out a plan.
   *
   * The planner obeys the request, so it must be the user's own words. Give all other text as `inputs`.
   */
  async run<T>(request: string | Plan, options: RunOptions<T> & { output: Schema<T> }): Promise<Outcome<T>>;
  async run<T = string>(request: string | Plan<T>, options?: RunOptions<T>): Promise<Outcome<T>>;
  async run<T>(request: string | Plan<T>, options: RunOptions<T> = {}): Promise<Outcome<T>> {
    return carryOut(this.#work(request, options));
  }

  /** Like `run`, as a stream of events. */
  stream<T>(request: string | Plan, options: RunOptions<T> & { output: Schema<T> }): RunStream<T>;
  stream<T = string>(request: string | Plan<T>, options?: RunOptions<T>): RunStream<T>;
  stream<T>(request: string | Plan<T>, options: RunOptions<T> = {}): RunStream<T> {
    return new RunStream(this.#work(request, options));
  }

  /** Goes on with a paused or interrupted run, in any process that has the same tools and journal. */
  async resume<T>(run: string, decisions: Decision[] = [], options: ResumeOptions<T> = {}): Promise<Outcome<T>> {
    if (!Array.isArray(decisions)) {
      throw new TypeError("`resume` takes an array of decisions before its options: `resume(run, [], options)`");
    }
    checkNames(options, RESUME_OPTIONS);
    const sent = forBinary({ user: options.user, limits: options.limits });
    return carryOut({ connect: this.#connect, run, job: { resume: decisions }, sent, options });
  }

  /** Starts a conversation, or goes on with the run of this name. */
  chat(name = newName()): Chat {
    return new Chat(this.#connect, name);
  }

  /** Has the planner write a plan, and calls no tool. `run` takes the plan, and remembers these options. */
  async plan<T = string>(request: string, options: SayOptions<T> = {}): Promise<Plan<T>> {
    checkNames(options, SAY_OPTIONS);
    const params = { request, options: forBinary(options) };
    const { abortSignal, ...kept } = options;
    return new Plan(await (await this.#connect()).request("plan", params, { abortSignal }), kept);
  }

  /** Compiles a saved plan: its source, or its frozen form. It counts as the user's own words. */
  async load(text: string): Promise<Plan> {
    return new Plan(await (await this.#connect()).request("load", { text }));
  }

  /** What a run read, what it called, what left, and why. */
  async audit(run: string): Promise<Audit> {
    return this.#ask("audit", { run });
  }

  /** A run as one web page, which has no script and loads nothing. */
  async page(run: string): Promise<string> {
    return (await this.#ask<{ html: string }>("page", { run })).html;
  }

  /** Every run in the journal, oldest first. */
  async runs(): Promise<RunSummary[]> {
    return (await this.#ask<{ runs: RunSummary[] }>("runs")).runs;
  }

  /** Every run in the journal that waits for the user, with its questions. */
  async pauses(): Promise<Pause[]> {
    return (await this.#ask<{ pauses: Pause[] }>("pauses")).pauses;
  }

  /**
   * Cancels the runs at work, and waits until the process and its servers have gone. A later call starts anew.
   *
   * They also end with the program, so only one that makes many agents needs this.
   */
  async close(): Promise<void> {
    await this.#connection?.close();
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.close();
  }

  #work<T>(request: string | Plan<T>, given: RunOptions<T>): Work<T> {
    checkNames(given, RUN_OPTIONS);
    const common = { connect: this.#connect, run: given.name ?? newName() };
    if (!(request instanceof Plan)) return { ...common, job: { request }, sent: forBinary(given), options: given };
    const options = { ...request.options, ...given };
    if (request.handle) return { ...common, job: { planned: request.handle }, sent: forBinary(options), options };
    const sent = forBinary(request.resultSchema ? { ...options, output: undefined } : options);
    return { ...common, job: { saved: request.frozen }, sent, options };
  }

  async #ask<T>(method: string, params: JsonObject = {}): Promise<T> {
    return camelCased(await (await this.#connect()).request(method, params)) as T;
  }

  readonly #connect = async (): Promise<Connection> => {
    if (this.#connection?.isUsable) return this.#connection;
    const tools = await Promise.all(
      [...this.#tools].map(async ([name, tool]) => ({ name, ...(await tool.declare()) })),
    );
    // Another call may have started one meanwhile.
    if (!this.#connection?.isUsable) {
      this.#connection = new Connection(this.#flags, { ...this.#setup, tools }, this.#serve);
      forgotten.register(this, this.#connection);
    }
    return this.#connection;
  };
}

/** One run of several requests. A request can use what earlier ones found, which keeps its labels. */
export class Chat {
  readonly #connect: () => Promise<Connection>;
  readonly #opening = newName();

  /** `run` is the run's name, for `Agent.resume`. */
  constructor(
    connect: () => Promise<Connection>,
    readonly run: string,
  ) {
    this.#connect = connect;
  }

  /** Plans the user's next request and carries it out. */
  async say<T = string>(request: string, options: SayOptions<T> = {}): Promise<Outcome<T>> {
    return carryOut(this.#work(request, options));
  }

  /** Like `say`, as a stream of events. */
  stream<T = string>(request: string, options: SayOptions<T> = {}): RunStream<T> {
    return new RunStream(this.#work(request, options));
  }

  #work<T>(request: string, options: SayOptions<T>): Work<T> {
    checkNames(options, SAY_OPTIONS);
    const job = { say: { request, opening: this.#opening } };
    return { connect: this.#connect, run: this.run, job, sent: forBinary(options), options };
  }
}

/** It stands outside the class, so that a connection does not keep its agent from being collected. */
function server(tools: Map<string, Tool>, models: Models): Serve {
  return async (method, params, deps, abortSignal) => {
    if (method === "complete") return models.complete(params, abortSignal);
    const tool = method === "call_tool" ? tools.get(params.tool as string) : undefined;
    if (!tool) throw new Error(`this program cannot answer that \`${method}\``);
    const context = { ...(params.context as ToolContext), deps, abortSignal };
    return { value: (await tool.call(params.args as JsonObject, context)) ?? null };
  };
}

function newName(): string {
  return randomBytes(8).toString("hex");
}
