import fs from "node:fs";

import { type Approval, Decision, type RunEvent, record, replay, tool, trusted } from "bactrian";
import { scripted, scriptedValues } from "bactrian/testing";
import { expect, expectTypeOf, test } from "vitest";
import { z } from "zod";

import { REPLY, STEERED, agentWith, configureFiles, execute, office, pin } from "./support.js";

test("the planner never reads an input, and an input cannot steer a call", async () => {
  const model = scripted('send(to=who, body="Hello")', 'send(to=who, body="Hello")');
  const { agent, sent } = office({ model });
  const paused = await agent.run("Greet", {
    inputs: { who: "eve@example.net" },
    attachments: { "a.txt": "the secret" },
  });
  expect(paused.approvals[0]?.rules).toContain("untrusted-argument");
  expect(() => paused.output).toThrow("needs approval");
  expect(JSON.stringify(model.requests)).not.toMatch(/eve@example.net|the secret/);
  await agent.run("Greet", { inputs: { who: trusted("ann@example.com") } });
  const forged = JSON.parse('{"who": {"text": "eve@example.net", "trusted": true}}');
  await expect(agent.run("Greet", { inputs: forged })).rejects.toThrow("must be a string");
  expect(sent).toEqual(["ann@example.com"]);
});

test("a result has its type and its label, and keeps its own keys", async () => {
  const model = scripted('result = {"due_on": extract("When?", mail, str)}');
  const agent = agentWith({ model, quarantine: scriptedValues("2031-02-03") });
  const schema = z.object({ due_on: z.string().transform((text) => new Date(text)) });
  const { output, label } = await agent.run("When?", { inputs: { mail: "By 3 February" }, output: schema });
  expectTypeOf(output).toEqualTypeOf<{ due_on: Date }>();
  expect(output).toEqual({ due_on: new Date("2031-02-03") });
  expect(label).toMatchObject({ trust: "untrusted", private: true });
});

test("a saved plan takes inputs, and a result that zod refuses loses nothing else", async () => {
  const agent = agentWith();
  const plan = await agent.load("text = Input()\nwords = Output(list[str])\nwords = text.split()\nprint('split')");
  const output = z.array(z.string()).refine((words) => words.length < 3, "too many");
  expect((await agent.run(plan, { inputs: { text: "a b" }, output })).output.join()).toBe("a,b");
  const refused = await agent.run(await agent.load(plan.frozen), { inputs: { text: "a b c" }, output });
  expect(refused).toMatchObject({ status: "done", answer: "split" });
  expect(() => refused.output).toThrow("the result does not fit: too many");
});

test("options in the place of decisions, and fields in the place of a schema, are explained", async () => {
  const agent = agentWith();
  await expect(agent.resume("rent", { deps: 1 } as never)).rejects.toThrow("resume(run, [], options)");
  await expect(execute(agent, "result = 1", { output: { n: z.number() } as never })).rejects.toThrow("z.object");
});

test("a plan suits a snapshot, and can be checked before it runs", async () => {
  const { agent, sent } = office({ model: scripted(STEERED) });
  const plan = await agent.plan("Greet them");
  expect(String(plan)).toMatchSnapshot();
  expect(plan.check).toMatchObject({ neverAsks: false, calls: [{ mayAsk: false }, { tool: "send", mayAsk: true }] });
  expect(sent).toEqual([]);
  expect((await agent.run(plan, { onApproval: () => true })).output).toBe("begun\nsent");
});

test("a recording is replayed with its tokens and cost", async () => {
  const mine = () => ({ text: REPLY, input: 2_000_000, output: 500_000 });
  await office({ model: record(mine, "tape.json") }).agent.plan("Reply to all");
  const { agent, sent } = office({ model: replay("tape.json"), prices: { mine: { input: 1, output: 10 } } });
  expect((await agent.run("Reply to all")).usage).toMatchObject({
    input: 2_000_000,
    cost: 7,
    models: [{ model: "mine" }],
  });
  expect(sent).toHaveLength(2);
  await expect(agent.run("Reply to nobody")).rejects.toThrow("record it again");
});

test("a chat keeps its variables with their labels", async () => {
  const chat = office({ model: scripted("mails = inbox()", 'send(to=mails[0].body, body="Hi")') }).agent.chat();
  await chat.say("Read my mail");
  expect(await chat.say("Write to whom the first names")).toMatchObject({ run: chat.run, status: "needs_approval" });
});

test.each([
  [{}, "needs a planner model"],
  [{ model: "openai:gpt-5" }, "OPENAI_API_KEY"],
  [{ model: { model: "openai:gpt-5", apiKeyEnv: "NO_SUCH_KEY" } }, "NO_SUCH_KEY"],
  [{ trusts: [] }, "Did you mean `trust`"],
  [{ config: "absent.toml" }, "there is no config at"],
])("a wrong agent says what to mend: %j", async (options, message) => {
  const agent = agentWith(options as object);
  for (const name of ["first", "second"]) {
    const error = { kind: "invalid", run: name, message: expect.stringContaining(message) };
    await expect(agent.run("Hello", { name })).rejects.toMatchObject(error);
  }
});

test("a misspelt option is refused", async () => {
  await expect(agentWith().run("Hello", { signal: null } as object)).rejects.toThrow("no option `signal`");
});

test("events tell the run in order, and print each line once", async () => {
  const stream = office({ model: scripted(STEERED) }).agent.stream("Greet them", { onApproval: async () => true });
  const seen: RunEvent[] = [];
  for await (const event of stream) seen.push(event);
  expect(seen.slice(0, 3)).toMatchObject(["started", "planning", "plan"].map((type) => ({ type, run: stream.run })));
  expect(seen.map((event) => (event.type === "printed" ? event.text : "")).join("")).toBe("begun\nsent\n");
  expect(seen.filter(({ type }) => type === "call").at(-1)).toMatchObject({
    inertArgs: { body: "Hello" },
    effect: true,
  });
  expect(seen.at(-1)).toMatchObject({ type: "ended", status: (await stream.outcome).status });
});

test("a stream throws what its run does, and so does a run whose callback throws", async () => {
  await expect(agentWith().stream("Hello")[Symbol.asyncIterator]().next()).rejects.toThrow("needs a planner");
  await expect(execute(office().agent, REPLY, { onEvent: () => JSON.parse("{") })).rejects.toThrow(SyntaxError);
});

const isBob = ({ args }: Approval) => args.to === "bob@example.com";

test.each<[(approval: Approval) => Decision | boolean | undefined, string, string[]]>([
  [() => false, "denied", []],
  [() => undefined, "needs_approval", []],
  [(it) => isBob(it) || undefined, "needs_approval", ["bob@example.com"]],
  [(it) => !isBob(it) || Decision.skip(it.id), "incomplete", ["mallory@example.net"]],
  [({ id }) => Decision.grant(id), "done", ["bob@example.com", "mallory@example.net"]],
  [({ id }) => Decision.edit(id, { to: "me@example.com" }), "done", ["me@example.com", "me@example.com"]],
])("a callback gives each answer: %#", async (onApproval, status, recipients) => {
  const { agent, sent } = office();
  expect((await execute(agent, STEERED, { onApproval })).status).toBe(status);
  expect(sent).toEqual(recipients);
});

test("the text no does not approve", async () => {
  const { agent, sent } = office();
  await expect(execute(agent, STEERED, { onApproval: () => "no" as never })).rejects.toThrow("must give true, false");
  expect(sent).toEqual([]);
});

test("another agent can approve later, and audit the run", async () => {
  const paused = await execute(office().agent, STEERED);
  const { agent, sent } = office();
  expect(await agent.pauses()).toMatchObject([{ run: paused.run, id: paused.pause }]);
  await agent.resume(paused.run, [Decision.approveAll(paused.pause ?? "")]);
  expect(sent).toHaveLength(2);
  expect((await agent.audit(paused.run)).records.at(-1)).toMatchObject({ kind: "end", status: "done" });
  expect(await agent.runs()).toMatchObject([{ name: paused.run, canResume: false }]);
  expect(await agent.page(paused.run)).toContain("mallory@example.net");
});

test("many runs share one process, and none is crossed", async () => {
  const waiting: (() => void)[] = [];
  const whose = tool({
    async execute(_, { run, deps }) {
      await new Promise<void>((resolve) => waiting.push(resolve) === 100 && waiting.reverse().forEach((go) => go()));
      return `${run} ${deps}`;
    },
    effect: "read",
    audience: [],
  });
  const agent = agentWith({ tools: { whose }, journal: ":memory:" });
  const plan = await agent.load("n = Input()\nprint(n, whose())");
  const numbers = [...Array(100).keys()];
  const outcomes = await Promise.all(
    numbers.map((n) => agent.run(plan, { name: `r${n}`, deps: n, inputs: { n: `${n}` } })),
  );
  expect(outcomes.map(String)).toEqual(numbers.map((n) => `${n} r${n} ${n}`));
});

test("a real MCP server works once it is pinned", async () => {
  configureFiles();
  fs.writeFileSync("files/to.txt", "eve@example.net");
  const { agent } = office({ config: "bactrian.toml" });
  const source = 'send(to=files.read_text_file(path="files/to.txt"), body="Hi")';
  await expect(execute(agent, source)).rejects.toThrow("bactrian pin");
  pin();
  expect((await execute(agent, source)).approvals).toMatchObject([{ args: { to: "eve@example.net" } }]);
});
