import { AsyncLocalStorage } from "node:async_hooks";
import { once } from "node:events";

import { tool as langChainTool } from "@langchain/core/tools";
import * as ai7 from "ai";
import * as ai6 from "ai6";
import { Decision, type ToolContext, ToolError, fromAiSdk, fromLangChain, tool } from "bactrian";
import { scripted } from "bactrian/testing";
import { expect, expectTypeOf, test, vi } from "vitest";
import { z } from "zod";

import { agentWith, execute } from "./support.js";

const READ = { effect: "read", audience: [] } as const;
const WRITE = { effect: "write", audience: [] } as const;
const CAUGHT = "try:\n    call()\nexcept ToolError:\n    print('caught')";

test("zod types a tool's arguments, and describes them to the planner", async () => {
  const forecast = tool({
    description: "Tomorrow's degrees.",
    inputSchema: z.object({ city: z.string().describe("Its local name"), days: z.number().default(2) }),
    outputSchema: z.object({ degrees: z.number() }),
    execute(input) {
      expectTypeOf(input).toEqualTypeOf<{ city: string; days: number }>();
      return { degrees: input.days, unlisted: true };
    },
    ...READ,
  });
  const model = scripted("print(forecast(city='Oslo').degrees)");
  const agent = agentWith({ model, tools: { forecast } });
  expect((await agent.run("Weather?")).output).toBe("2");
  expect(model.requests[0]?.messages[0]?.content).toMatch(/(?=.*Tomorrow's degrees)(?=.*Its local name)/s);
  await expect(agent.load("print(forecast(city='Oslo').degres)")).rejects.toThrow("degres");
});

test("a tool with no contract asks, and so does one that needs approval", async () => {
  const ring = (options: object) => agentWith({ tools: { ring: tool({ execute: () => {}, ...options }) } });
  expect((await execute(ring({}), "ring()")).status).toBe("needs_approval");
  expect((await execute(ring({ ...WRITE, runsCode: false }), "ring()")).status).toBe("done");
  expect((await execute(ring({ ...WRITE, needsApproval: true }), "ring()")).status).toBe("needs_approval");
  await expect(execute(ring({ audiance: [] }), "ring()")).rejects.toThrow(/`ring`.*`audiance`/);
});

test("text crosses exactly, and no number is rounded", async () => {
  const echo = tool({ inputSchema: z.object({ value: z.unknown() }), execute: ({ value }) => value, ...READ });
  const pay = vi.fn();
  const agent = agentWith({
    tools: { echo, pay: tool({ inputSchema: z.object({ n: z.number() }), execute: pay, ...WRITE }) },
  });
  const text = 'a\n\u2028\0\u{1f42b}":12345678901234567890,\\'.repeat(20_000);
  const source =
    "text = Input()\nprint(echo(value=text) == text, repr(echo(value=[9007199254740993, 9007199254740991])))";
  expect((await execute(agent, source, { inputs: { text } })).exact).toBe(
    "True ['9007199254740993', 9007199254740991]",
  );
  expect((await execute(agent, "pay(n=9007199254740993)")).error).toContain("do not fit");
  expect(pay).not.toHaveBeenCalled();
});

test.each([1n, "\ud800", JSON.parse(`${"[".repeat(150)}${"]".repeat(150)}`)].map((value) => ({ value })))(
  "a result that cannot cross fails only its call: %#",
  async ({ value }) => {
    const agent = agentWith({ tools: { call: tool({ execute: () => value, ...READ }) } });
    expect((await execute(agent, CAUGHT)).output).toBe("caught");
  },
);

test.each([new Error("lost"), "lost", ToolError.unknownOutcome("lost")])(
  "what an effect throws is an unknown outcome: %#",
  async (error) => {
    const pay = vi.fn(() => Promise.reject(error));
    const agent = agentWith({ tools: { call: tool({ execute: pay, ...WRITE }) } });
    const { run, approvals } = await execute(agent, CAUGHT);
    expect(approvals).toMatchObject([{ rules: ["unknown-outcome"], mayHaveHappened: true }]);
    expect(
      (
        await agent.resume(
          run,
          approvals.map(({ id }) => Decision.happened(id)),
        )
      ).status,
    ).toBe("done");
    expect(pay).toHaveBeenCalledOnce();
  },
);

test("a tool error can be caught, and a fatal one cannot", async () => {
  const throwing = (error: Error) =>
    agentWith({ tools: { call: tool({ execute: () => Promise.reject(error), ...WRITE }) } });
  expect((await execute(throwing(new ToolError("no \ud800")), CAUGHT)).output).toBe("caught");
  expect(await execute(throwing(ToolError.fatal("no")), CAUGHT)).toMatchObject({ status: "failed", answer: "" });
});

test("a call that is tried again keeps its key, and sees its caller's state", async () => {
  const errors = [ToolError.unavailable("down"), ToolError.busy("slow down", 0.01)];
  const storage = new AsyncLocalStorage<string>();
  const seen: (ToolContext & { tenant?: string })[] = [];
  const pay = tool({
    execute(_, context) {
      seen.push({ ...context, tenant: storage.getStore() });
      if (errors.length > 0) throw errors.pop();
    },
    ...WRITE,
  });
  const agent = agentWith({ tools: { pay } });
  await agent.runs();
  await storage.run("acme", () =>
    execute(agent, "pay()\npay()", { name: "rent", user: "ann@example.com", deps: "db" }),
  );
  expect(seen[0]).toMatchObject({ run: "rent", user: "ann@example.com", deps: "db", line: 1, tenant: "acme" });
  expect(seen.map(({ key }) => key === seen[0]?.key)).toEqual([true, true, true, false]);
});

test("a call that times out is aborted", async () => {
  const aborted = vi.fn();
  const hang = tool({ execute: (_, { abortSignal }) => once(abortSignal, "abort").then(aborted), ...WRITE });
  const { approvals } = await execute(agentWith({ tools: { hang }, limits: { toolTimeout: 0.5 } }), "hang()");
  expect(approvals[0]?.rules).toEqual(["unknown-outcome"]);
  expect(aborted).toHaveBeenCalledOnce();
});

test("a schema that is not of JSON is refused with a cure", () => {
  expect(() => tool({ outputSchema: z.void(), execute: () => {} })).toThrow(/Void.*leave out `outputSchema`/);
  expect(() => tool({ inputSchema: z.object({ on: z.date() }), execute: () => 1 })).toThrow(/Date.*z\.iso\.date/);
});

test("tools of the AI SDK 7 and 6 are wrapped in a line", async () => {
  const inputSchema = z.object({ n: z.number() });
  const plain = ai7.jsonSchema<{ n: number }>({ type: "object", properties: { n: { type: "number" } } });
  const wrapped = {
    zod: ai7.tool({ inputSchema, outputSchema: inputSchema, execute: async ({ n }) => ({ n: n + 1, unlisted: true }) }),
    json: ai7.tool({ inputSchema: plain, execute: ({ n }, { context }) => n + Number(context) }),
    lazy: ai7.tool({
      inputSchema: () => ai7.zodSchema(inputSchema),
      async *execute({ n }) {
        yield* [0, n];
      },
    }),
    old: ai6.tool({ inputSchema, execute: ({ n }, { experimental_context }) => n * Number(experimental_context) }),
  };
  const tools = Object.fromEntries(Object.entries(wrapped).map(([name, it]) => [`by_${name}`, fromAiSdk(it, READ)]));
  const source = "print(by_zod(n=1).n, by_json(n=1), by_lazy(n=3), by_old(n=4))";
  expect((await execute(agentWith({ tools }), source, { deps: 10 })).output).toBe("2 11 3 40");
});

test("a tool of the AI SDK that needs approval still does", async () => {
  const pay = ai6.tool({ inputSchema: z.object({}), needsApproval: () => true, execute: () => 1 });
  const { approvals } = await execute(agentWith({ tools: { pay: fromAiSdk(pay, WRITE) } }), "pay()");
  expect(approvals[0]?.rules).toEqual(["pay-requires-approval"]);
  expect(() => fromAiSdk(ai7.tool({ inputSchema: z.object({}) }))).toThrow("no `execute`");
});

test("a LangChain tool is wrapped in a line", async () => {
  const schema = z.object({ text: z.string(), type: z.string().optional() });
  const shout = langChainTool(({ text }) => text.toUpperCase(), { name: "shout", description: "In capitals.", schema });
  const agent = agentWith({ tools: { shout: fromLangChain(shout, READ) } });
  expect((await execute(agent, "print(shout(text='a'))")).output).toBe("A");
  expect((await execute(agent, "shout(text='a', type='tool_call')")).error).toContain("do not fit");
});
