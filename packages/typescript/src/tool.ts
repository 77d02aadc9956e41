import type { Contract } from "./contract.js";
import { ToolError } from "./errors.js";
import { type JsonObject, snakeCased } from "./json.js";
import { type Schema, jsonSchemaOf, validate } from "./schema.js";

/** What a tool can know of its call. */
export interface ToolContext<Deps = unknown> {
  /** The run's name. */
  run: string;
  user: string | null;
  /** Names this call, and is the same when it is tried again. Give it to a service as an idempotency key. */
  key: string;
  /** The line of the plan. */
  line: number;
  /** What the caller gave as `deps`. */
  deps: Deps;
  /** Aborts once nobody waits for the result. */
  abortSignal: AbortSignal;
}

/** A contract, with what else can be said of a tool. With no key of a contract, every call asks the user. */
export interface ToolOptions extends Contract {
  /** What the planner is told of it. */
  description?: string;
  /** Whether every call asks the user, whatever the contract says. */
  needsApproval?: boolean;
}

/** Something that plans can call. `tool`, `fromAiSdk` and `fromLangChain` make one. */
export interface Tool {
  /** Its entry in `initialize`, less the name. */
  declare(): Promise<JsonObject>;
  call(args: JsonObject, context: ToolContext): Promise<unknown>;
}

/** A tool made of a function, with its contract beside its schemas. */
export function tool<Input = Record<string, never>, Output = unknown, Deps = unknown>(
  definition: ToolOptions & {
    inputSchema?: Schema<Input>;
    /** Tells the planner what comes back. The plan gets the result as this reads it, so without other fields. */
    outputSchema?: Schema<Output>;
    execute: (input: Input, context: ToolContext<Deps>) => NoInfer<Output> | PromiseLike<NoInfer<Output>>;
  },
): Tool {
  const { inputSchema, outputSchema, execute, ...options } = definition;
  const parameters = inputSchema && jsonSchemaOf(inputSchema, "input");
  const declared = declaration(options, parameters, outputSchema && jsonSchemaOf(outputSchema, "output"));
  return {
    declare: async () => declared,
    async call(args, context) {
      const input = inputSchema ? await validate(inputSchema, args, misfit) : (args as Input);
      const result = await execute(input, context as ToolContext<Deps>);
      return outputSchema ? validate(outputSchema, result, badResult) : result;
    },
  };
}

export function declaration(options: ToolOptions, input?: JsonObject, returns?: JsonObject): JsonObject {
  const { description = "", needsApproval = false, ...keys } = options;
  const contract = snakeCased(keys);
  return {
    description,
    requires_approval: Boolean(needsApproval),
    arguments: input ?? { type: "object", properties: {} },
    returns,
    contract: Object.keys(contract).length > 0 ? contract : undefined,
  };
}

/** The function was not called, so nothing happened. */
export function misfit(problem: string): ToolError {
  return new ToolError(`the arguments do not fit the tool: ${problem}`);
}

/** The function was called, so an effect may have happened. */
export function badResult(problem: string): Error {
  return new TypeError(`the result does not fit its schema: ${problem}`);
}
