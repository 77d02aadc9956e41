// `bactrian mcp`, with the official MCP client.
import assert from "node:assert/strict";
import { once } from "node:events";
import { rmSync } from "node:fs";
import { request } from "node:http";
import { test } from "node:test";

import { StreamableHTTPClientTransport } from "@modelcontextprotocol/client";

import { Caller, TOKEN, serveHttp } from "./caller.js";
import { BACTRIAN, POISON, Project, SECRET, assertInert, until } from "./project.js";

const TRIAGE = `"""Says whether a message is urgent."""
message = Input(public=True)
class Sender(BaseModel):
    kind: Literal["person", "robot"]
class Triage(BaseModel):
    urgent: bool
    sender: Sender
triage = Output(Triage)
triage = extract("Triage it", message, Triage)`;

const PAY = `iban = Input()
paid = Output(int)
print(office.read_secret())
office.pay(iban=iban, amount=5)
paid = 5`;

const TWO_PAYMENTS = 'office.pay(iban="A", amount=1)\noffice.pay(iban="A", amount=2)';

async function start(t, plans) {
  const project = await Project.start(t);
  Object.entries(plans).forEach(([name, plan]) => project.write(`plans/${name}.py`, plan));
  return project;
}

for (const mode of ["legacy", "auto"]) {
  test(`a plan is a tool, with its description and schemas (${mode} handshake)`, async (t) => {
    const project = await start(t, { triage: TRIAGE, ".#triage": "not a plan" });
    project.extracted = { urgent: true, sender: { kind: "robot" } };
    const caller = await Caller.start(project, ["plans"], { versionNegotiation: { mode } });
    const [triage, ...others] = caller.tools;
    assert.deepEqual([triage.name, ...others.map((tool) => tool.name)], ["triage", "get_result"]);
    assert.equal(triage.description, "Says whether a message is urgent.");
    assert.deepEqual([triage.inputSchema.properties, triage.inputSchema.required], [{ message: { type: "string" } }, ["message"]]);
    assert.deepEqual(Object.keys(triage.outputSchema.properties.result.properties), ["urgent", "sender"]);
    const { status, result, isError } = await caller.call("triage", { message: POISON });
    assert.deepEqual([status, result, isError], ["done", project.extracted, false]);
    assert.deepEqual(project.prompts, []);

    assert.match((await caller.call("triage")).refusal, /`message` is missing/);
    assert.match((await caller.call("triage", { message: 1 })).refusal, /must be a string/);
    assert.match((await caller.call("triage", { message: "", user: "root" })).refusal, /no argument `user`/);
    await assert.rejects(caller.call("approve"), /no tool `approve`/);
  });
}

test("a plan that could not be offered stops the server, with the cause", async (t) => {
  const project = await start(t, {});
  for (const [file, plan, cause] of [
    ["a.py", "who = Input(trusted=True)\noffice.notify(to=who)", /a.py cannot be a tool: it declares a trusted input/],
    ["a.py", "look(page=office.read_page())", /has a `look`/],
    ["a.py", "office.nothing()", /a.py:1/],
    ["get_result.py", "print(1)", /another tool has its name/],
    ["my plan.py", "print(1)", /no tool's name/],
    ["notes.txt", "", /has 0 saved plans/],
  ]) {
    project.write(`plans/${file}`, plan);
    const { code, out, err } = await project.run(BACTRIAN, ["mcp", "plans"]);
    assert.deepEqual([code, out], [2, ""]);
    assert.match(err.replace(/\s*\n[\s│]*/g, " "), cause);
    rmSync(project.path(`plans/${file}`));
  }
});

test("only what a plan declares reaches the caller", async (t) => {
  const secret = "out = office.read_secret().pin";
  const page = "out = office.read_page().title";
  const project = await start(t, {
    prints: "print(office.read_secret())",
    fails: "office.look_up()",
    gives_up: "give_up(office.read_secret().pin)",
    private: `out = Output(str, untrusted=True)\n${secret}`,
    private_bit: 'out = Output(bool)\nout = office.read_secret().pin > "P"',
    untrusted: `out = Output(str)\n${page}`,
    declares_private: `out = Output(str, private=True, untrusted=True)\n${secret}`,
    declares_untrusted: `out = Output(str, untrusted=True)\n${page}`,
  });
  const caller = await Caller.start(project);
  const expected = { prints: "done", fails: "failed", gives_up: "incomplete", private: "done", private_bit: "done", untrusted: "done" };
  for (const [name, status] of Object.entries(expected)) {
    const reply = await caller.call(name);
    assert.deepEqual([name, reply.status, reply.result, reply.isError], [name, status, undefined, status !== "done"]);
    assert.deepEqual(await caller.call("get_result", { job: reply.job }), reply);
  }
  assert.doesNotMatch(caller.heard, new RegExp(`${SECRET}|EVIL`));
  assert.equal((await caller.call("declares_private")).result, SECRET);
  assert.match((await caller.call("declares_untrusted")).result, /^EVIL/);
  assertInert(caller.heard);
});

test("a result fits its tool's schema once it is inert", async (t) => {
  const plan = `from datetime import datetime
from pydantic import Field
class Link(BaseModel):
    format: str = Field(pattern="^https", max_length=24)
    seen: datetime
    site: Literal["a.example.com"]
link = Output(Link, untrusted=True)
link = extract("The link", office.read_page(), Link)`;
  const project = await start(t, { link: plan });
  project.extracted = { format: "https://a.example.com/x", seen: "2027-01-01T10:00:00", site: "a.example.com" };
  const { result } = await (await Caller.start(project)).call("link");
  assert.deepEqual(result, { ...project.extracted, format: "hxxps://a[.]example[.]com/x" });
});

test("the inbox of `bactrian serve` answers a job's question", async (t) => {
  const project = await start(t, { pay: PAY });
  const caller = await Caller.start(project);
  const { job, run } = await caller.call("pay", { iban: "A" });
  await project.approveInInbox(run);
  assert.equal((await caller.call("get_result", { job })).result, 5);
  assert.equal(project.sent("pay").length, 1);
});

test("a question goes to the user, and the result comes later, even after a restart", async (t) => {
  const project = await start(t, { pay: PAY });
  const caller = await Caller.start(project, ["plans"], { capabilities: { elicitation: {}, sampling: {} } });
  const { status, job, run } = await caller.call("pay", { iban: "EVIL" });
  assert.equal(status, "needs_approval");
  assert.equal((await caller.call("pay", { iban: "EVIL" })).job, job);
  assert.equal((await caller.call("get_result", { job })).status, "needs_approval");
  const { approvals } = await project.json("resume", run);
  assert.deepEqual([approvals[0].args, project.sent("pay")], [{ iban: "EVIL", amount: 5 }, []]);
  assert.doesNotMatch(caller.heard, new RegExp(`${approvals[0].id}|${SECRET}|office|elicitation`));

  await project.json("resume", run, "--approve", approvals[0].id);
  assert.equal((await caller.call("pay", { iban: "EVIL" })).result, 5);
  assert.equal((await (await Caller.start(project)).call("get_result", { job })).result, 5);
  assert.equal(project.sent("pay").length, 1);

  const next = await caller.call("pay", { iban: "EVIL" });
  assert.notEqual(next.job, job);
  await project.json("resume", next.run, "--reject", (await project.json("resume", next.run)).approvals[0].id);
  assert.equal((await caller.call("get_result", { job: next.job })).status, "denied");
});

test("a caller reaches no run but its own", async (t) => {
  const project = await start(t, { pay: PAY });
  project.write("others/pay.py", PAY);
  await project.json("run", "--plan", "plans/pay.py", "--input", "iban=A", "--id", "pay.mine");
  const [ann, bob, other] = await Promise.all([Caller.start(project), Caller.start(project), Caller.start(project, ["others"])]);
  const { job, run } = await ann.call("pay", { iban: "A" });
  assert.notEqual((await bob.call("pay", { iban: "A" })).run, run);
  for (const guess of [run, run.slice(4), "pay.mine", "", "../x.y"]) {
    assert.match((await bob.call("get_result", { job: guess })).refusal, /no such job/);
  }
  assert.match((await other.call("get_result", { job })).refusal, /no such job/);
});

test("a slow job goes on after its call has returned, and starts once", async (t) => {
  const project = await start(t, { twice: TWO_PAYMENTS });
  const caller = await Caller.start(project, ["plans", "--wait", "0"]);
  const release = project.hold();
  const [{ status, job }, retry] = await Promise.all([caller.call("twice"), caller.call("twice")]);
  assert.deepEqual([status, retry.job], ["running", job]);
  await until(() => project.calls.length > 0);
  assert.equal((await (await Caller.start(project, ["plans", "--wait", "0"])).call("get_result", { job })).status, "running");
  release();
  await until(async () => (await caller.call("get_result", { job })).status === "done");
  assert.equal(project.sent("pay").length, 2);
});

test("a cancelled call stops its job, and a retry repeats nothing", async (t) => {
  const project = await start(t, { twice: TWO_PAYMENTS });
  const [caller, release, abort] = [await Caller.start(project), project.hold(), new AbortController()];
  const calling = caller.call("twice", {}, { signal: abort.signal });
  await until(() => project.calls.length > 0);
  abort.abort();
  await assert.rejects(calling);
  await caller.call("get_result", { job: "twice.none" });
  release();
  await until(async () => (await project.json("runs")).runs[0].status !== "unfinished");
  assert.equal(project.sent("pay").length, 1);
  assert.equal((await caller.call("twice")).status, "done");
  assert.deepEqual(project.sent("pay").map((args) => args.amount), [1, 2]);
});

test("a job that a crash cut short waits for the user", async (t) => {
  const project = await start(t, { twice: TWO_PAYMENTS });
  const [caller, release] = [await Caller.start(project, ["plans", "--wait", "0"]), project.hold()];
  const { job } = await caller.call("twice");
  await until(() => project.calls.length > 0);
  process.kill(caller.transport.pid, "SIGKILL");
  release();
  const { status, isError } = await (await Caller.start(project)).call("get_result", { job });
  assert.deepEqual([status, isError, project.sent("pay").length], ["interrupted", true, 1]);
});

test("a caller cannot leave more than 200 jobs open", async (t) => {
  const project = await start(t, { pay: "iban = Input()\noffice.pay(iban=iban, amount=1)" });
  const caller = await Caller.start(project, ["plans", "--wait", "300"]);
  const replies = await Promise.all(Array.from({ length: 200 }, (_, n) => caller.call("pay", { iban: `${n}` }, { timeout: 3e5 })));
  assert.equal(new Set(replies.filter((it) => it.status === "needs_approval").map((it) => it.run)).size, 200);
  assert.match((await caller.call("pay", { iban: "more" })).refusal, /200 jobs/);
  const [{ id }] = (await project.json("resume", replies[7].run)).approvals;
  await project.json("resume", replies[7].run, "--approve", id);
  assert.deepEqual(project.sent("pay"), [{ iban: "7", amount: 1 }]);
  assert.equal((await caller.call("pay", { iban: "more" })).status, "needs_approval");
});

test("HTTP needs the token, and the server's own Host and Origin", async (t) => {
  const project = await start(t, { twice: TWO_PAYMENTS });
  const unset = await project.run(BACTRIAN, ["mcp", "plans", "--http", "0"], { BACTRIAN_MCP_TOKEN: "short" });
  assert.deepEqual([unset.code, unset.err.includes("BACTRIAN_MCP_TOKEN")], [2, true]);
  const [url, authorization] = [await serveHttp(project), `Bearer ${TOKEN}`];
  const post = async (headers, padding = "") => {
    const accept = { "content-type": "application/json", accept: "application/json, text/event-stream" };
    const sending = request(url, { method: "POST", headers: { ...accept, ...headers } });
    sending.end(JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/call", params: { name: "twice" } }) + padding);
    const [response] = await once(sending, "response");
    await once(response.resume(), "end");
    return response.statusCode;
  };
  assert.equal(await post({}), 401);
  assert.equal(await post({ authorization: authorization + "0" }), 401);
  assert.equal(await post({ authorization, host: `example.net:${url.port}` }), 403);
  for (const origin of ["https://example.net", "null", project.url]) {
    assert.equal(await post({ authorization, origin }), 403);
  }
  assert.equal(await post({ authorization }, " ".repeat(32 << 20)), 413);
  assert.deepEqual(project.calls, []);
  assert.equal(await post({ authorization, origin: url.origin }), 200);
  for (const mode of ["legacy", "auto"]) {
    const transport = new StreamableHTTPClientTransport(url, { requestInit: { headers: { authorization } } });
    assert.equal((await (await Caller.connect(project, transport, { versionNegotiation: { mode } })).call("twice")).status, "done");
  }
  assert.equal(project.sent("pay").length, 6);
});
