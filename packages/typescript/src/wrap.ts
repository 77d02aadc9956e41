/** Other libraries' tools. Their shapes are written out here, so that this package depends on none of them. */

import type { JsonObject } from "./json.js";
import { type Schema, jsonSchemaOf, validate } from "./schema.js";
import { type Tool, type ToolOptions, badResult, declaration, misfit } from "./tool.js";

interface AiSdkTool {
  description?: unknown;
  inputSchema: unknown;
  outputSchema?: unknown;
  needsApproval?: unknown;
  execute?: (input: never, options: never) => unknown;
}

/** What the AI SDK's `jsonSchema()` and `zodSchema()` give. */
interface AiSdkSchema {
  jsonSchema: JsonObject | PromiseLike<JsonObject>;
  validate?: (value: unknown) => Promise<{ success: true; value: unknown } | { success: false; error: Error }>;
}

interface LangChainTool {
  description: string;
  schema: object;
  invoke(input: never, config?: never): Promise<unknown>;
}

/**
 * A tool of the Vercel AI SDK, under this contract. Its `execute` gets the run's `deps` as its context, and no messages.
 *
 * If it has `needsApproval`, every call asks.
 */
export function fromAiSdk(wrapped: AiSdkTool, options: ToolOptions = {}): Tool {
  if (!wrapped.execute) throw new TypeError("this tool has no `execute`, so only its provider can run it");
  const description = typeof wrapped.description === "string" ? wrapped.description : undefined;
  const [input, output] = [wrapped.inputSchema, wrapped.outputSchema].map(
    (schema) =>
      (typeof schema === "function" && !isStandard(schema) ? schema() : schema) as Schema | AiSdkSchema | undefined,
  );
  const describe = async (schema: typeof input, side: "input" | "output") =>
    isStandard(schema) ? jsonSchemaOf(schema, side) : schema?.jsonSchema;
  const check = async (args: JsonObject) => {
    if (isStandard(input)) return validate(input, args, misfit);
    const checked = (await input?.validate?.(args)) ?? { success: true, value: args };
    if (!checked.success) throw misfit(checked.error.message);
    return checked.value;
  };
  return {
    declare: async () =>
      declaration(
        { description, needsApproval: Boolean(wrapped.needsApproval), ...options },
        await describe(input, "input"),
        await describe(output, "output"),
      ),
    async call(args, { key, abortSignal, deps }) {
      const given = { toolCallId: key, messages: [], abortSignal, context: deps, experimental_context: deps };
      const result = await lastOf(await wrapped.execute?.((await check(args)) as never, given as never));
      return isStandard(output) ? validate(output, result, badResult) : result;
    },
  };
}

/** A LangChain tool, under this contract. */
export function fromLangChain(wrapped: LangChainTool, options: ToolOptions = {}): Tool {
  const { schema, description } = wrapped;
  const declared = declaration(
    { description, ...options },
    isStandard(schema) ? jsonSchemaOf(schema, "input") : (schema as JsonObject),
  );
  return {
    declare: async () => declared,
    async call(args, { abortSignal }) {
      // LangChain would take such arguments for a whole call, and run the tool with others than were checked.
      if (args.type === "tool_call") throw misfit('LangChain takes no argument `type` of "tool_call"');
      if (isStandard(schema)) await validate(schema, args, misfit);
      return wrapped.invoke(args as never, { signal: abortSignal } as never);
    },
  };
}

function isStandard(schema: unknown): schema is Schema {
  return Object(schema) === schema && "~standard" in (schema as object);
}

/** A tool of the AI SDK can give a row of results, of which the last counts. */
async function lastOf(result: unknown): Promise<unknown> {
  if (Object(result) !== result || !(Symbol.asyncIterator in (result as object))) return result;
  let last: unknown;
  for await (last of result as AsyncIterable<unknown>);
  return last;
}
