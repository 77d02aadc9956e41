/** Models: named ones, which the binary asks, and functions, which this process does. */

import { resolve } from "node:path";

import { type JsonObject, snakeCased } from "./json.js";

/** The keys of a `[planner]` table. */
export interface ModelSettings {
  model: string;
  baseUrl?: string;
  apiKeyEnv?: string;
  timeout?: string;
  retries?: number;
  maxTokens?: number;
  headers?: Record<string, string>;
  body?: JsonObject;
}

/** What a model is asked. It has no place for tools. */
export interface ModelRequest {
  messages: { role: "system" | "user" | "assistant"; content: string }[];
  /** The JSON Schema that the reply must fit, if it must be JSON. */
  schema?: JsonObject;
  abortSignal: AbortSignal;
}

/** A model's text, with the tokens that it read and wrote. */
export interface ModelReply {
  text: string;
  input?: number;
  output?: number;
}

export type ModelFunction = (request: ModelRequest) => string | ModelReply | PromiseLike<string | ModelReply>;
type LiveModel = string | ModelSettings | ModelFunction;
export type Model = LiveModel | { replay: string } | { record: string; of: LiveModel };

/** Answers from a recording, with no key and no network. */
export function replay(path: string): Model {
  return { replay: resolve(path) };
}

/** Asks `model`, and keeps each request and reply in a file for `replay`. */
export function record(model: LiveModel, path: string): Model {
  return { record: resolve(path), of: model };
}

/** The models of an agent, sorted by who asks them. */
export class Models {
  readonly tables: JsonObject = {};
  readonly declarations: Record<string, JsonObject> = {};
  readonly #functions = new Map<string, ModelFunction>();

  add(role: string, model: Model): void {
    if (typeof model === "string") {
      this.tables[role] = { model };
    } else if (typeof model === "function") {
      this.#functions.set(role, model);
      this.declarations[role] = { client: model.name || role };
    } else if ("replay" in model) {
      this.declarations[role] = model;
    } else if ("record" in model) {
      this.add(role, model.of);
      this.declarations[role] = { ...this.declarations[role], record: model.record };
    } else if (typeof model.model === "string") {
      this.tables[role] = snakeCased(model);
    } else {
      throw new TypeError(`the ${role} must be a name such as "openai:gpt-5", an object of settings, or a function`);
    }
  }

  /** Answers the binary's `complete`. */
  async complete(params: JsonObject, abortSignal: AbortSignal): Promise<JsonObject> {
    const { role, messages, format } = params as Pick<ModelRequest, "messages"> & { role: string; format: JsonObject };
    const reply = await this.#functions.get(role)?.({ messages, schema: format.json as JsonObject, abortSignal });
    const { text, input = 0, output = 0 }: Partial<ModelReply> = typeof reply === "object" ? reply : { text: reply };
    return { text, usage: { input, output } };
  }
}
