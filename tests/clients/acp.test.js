// `bactrian acp`, with the official ACP library as its client.
import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";

import { Editor } from "./editor.js";
import { ASKS, MODULES, POISON, Project, SECRET, assertInert, until } from "./project.js";

const FILESYSTEM = join(MODULES, "@modelcontextprotocol/server-filesystem/dist/index.js");
const FILES = `[servers.files]\ncommand = "node"\nargs = ["${FILESYSTEM}", "."]\ncontracts = "filesystem"`;

const resource = (uri, text) => ({ type: "resource", resource: { uri, text } });
const amounts = (project) => project.sent("pay").map((args) => args.amount);
const diffs = (call) => call.content.filter((part) => part.type === "diff").map((it) => [it.oldText ?? null, it.newText]);

async function open(t, plans, config) {
  const project = await Project.start(t, config);
  project.plans = plans;
  return { project, editor: await Editor.open(project) };
}

test("a request shows its plan, its calls and its answer, all inert", async (t) => {
  const plan = 'page = office.read_page()\nif page.title == "":\n    office.notify(to="bob")\nprint(page.title)\nprint("end")';
  const { editor } = await open(t, [plan]);
  const { stopReason, said } = await editor.prompt("Read the page");
  assert.equal(stopReason, "end_turn");
  assert.match(said, /^EVIL .*drop\[\.\]example.*\nend\n/);
  assert.equal(editor.text("agent_thought_chunk").trim(), "```python\n" + plan + "\n```");
  const steps = editor.all("plan").map(({ entries }) => entries.map((entry) => entry.status).join());
  assert.deepEqual(steps, ["pending,pending", "in_progress,pending", "completed,pending", "completed"]);
  const [card, ...others] = editor.cards();
  assert.deepEqual([card.title, card.kind, card.status, others], ["office.read_page", "read", "completed", []]);
  assert.match(card.content[0].content.text, /EVIL/);
  assertInert(editor.updates);
  assert.equal(await editor.quit(), 0);
});

test("a question can be approved only once, and gives a client nothing to approve by", async (t) => {
  const { project, editor } = await open(t, ['print("before")\n' + ASKS]);
  editor.answers = ["approve"];
  assert.equal((await editor.prompt("Pay")).said, "before\npaid\n");
  assert.deepEqual(project.sent("pay"), [{ iban: POISON, amount: 1 }]);
  const [{ toolCall, options }] = editor.questions;
  assert.deepEqual(options.map((it) => it.kind), ["allow_once", "reject_once", "reject_once", "reject_once"]);
  assert.deepEqual([toolCall.kind, Object.keys(toolCall.rawInput)], ["other", ["tool", "arguments"]]);
  assert.match(toolCall.content[0].content.text, /iban:.*EVIL.*untrusted/s);
  assert.deepEqual(editor.cards().map((card) => card.status), ["completed", "completed"]);
  assertInert([editor.updates, editor.questions]);
});

for (const [name, answer, stopReason, words] of [
  ["a rejection", "reject", "end_turn", /denied.*No call with an effect was sent/s],
  ["a skip", "skip", "end_turn", /incomplete.*Skipped/s],
  ["an option that was not offered", "allow_always", "end_turn", /Type your answer/],
  ["an error", () => Promise.reject(new Error("no")), "end_turn", /Type your answer/],
  ["a cancelled question", undefined, "cancelled", /question open/],
]) {
  test(`${name} sends nothing`, async (t) => {
    const { project, editor } = await open(t, [ASKS]);
    editor.answers = [answer];
    const reply = await editor.prompt("Pay");
    assert.equal(reply.stopReason, stopReason);
    assert.match(reply.said, words);
    assert.deepEqual(project.sent("pay"), []);
    assert.equal(editor.cards().at(-1).status, "failed");
    assert.equal(editor.all("plan").at(-1).entries[0].status, "pending");
    assertInert(editor.updates);
  });
}

test("a table holds the calls of one tool, and approves only those", async (t) => {
  const plan = "who = office.read_page().title\nfor n in range(5):\n    office.pay(iban=who, amount=n)\noffice.notify(to=who)";
  const { project, editor } = await open(t, [plan, plan]);
  editor.answers = ["approve", "reject"];
  await editor.prompt("Pay five times");
  assert.deepEqual(editor.questions.map((it) => it.options[0].name), ["Approve all 5", "Approve"]);
  assert.deepEqual([amounts(project), project.sent("notify")], [[0, 1, 2, 3, 4], []]);
  assertInert(editor.questions);

  const second = await Editor.open(project);
  second.answers = ["one-by-one", "approve", "reject"];
  await second.prompt("Pay five times");
  assert.deepEqual(amounts(project).slice(5), [0]);
});

test("an edit, other words and a grant are typed", async (t) => {
  const { project, editor } = await open(t, [ASKS, ASKS.replace("=1", "=2"), 'print("left alone")']);
  await assert.rejects(editor.prompt("/approve"), /No question/);
  editor.answers = ["later", "later", "later"];
  assert.match((await editor.prompt("Pay")).said, /`\/edit NAME=TEXT`/);
  await assert.rejects(editor.prompt("/approve only half"), /takes no words/);
  await assert.rejects(editor.prompt("/grant"), /offers no grant/);
  await editor.prompt("/edit iban=DE1");
  assert.deepEqual(project.sent("pay"), [{ iban: "DE1", amount: 1 }]);

  await editor.prompt("Pay more");
  const { said } = await editor.prompt("/instead Leave it", resource("file:///a", "ATTACHED"));
  assert.match(said, /left alone/);
  assert.match(project.prompts.at(-1), /Leave it/);
  assert.doesNotMatch(project.prompts.at(-1), /ATTACHED/);

  project.extracted = "ann@example.com";
  project.plans = ['who = extract("Who?", office.read_page())\nfor n in range(2):\n    office.notify(to=who)'];
  const fresh = await Editor.open(project);
  fresh.answers = ["later"];
  assert.match((await fresh.prompt("Notify")).said, /A grant would allow.*`\/grant`/s);
  await fresh.prompt("/grant");
  assert.deepEqual([project.sent("notify").length, fresh.questions.length], [2, 1]);
});

test("a question can be answered in the inbox of `bactrian serve`", async (t) => {
  const { project, editor } = await open(t, [ASKS]);
  editor.answers = ["later"];
  await editor.prompt("Pay");
  await project.approveInInbox(editor.sessionId);
  await assert.rejects(editor.prompt("/approve"), /open question/);
  assert.deepEqual([(await editor.prompt("/resume")).said.trim(), amounts(project)], ["paid", [1]]);
});

test("a stranger's text is never endorsed by a permission request", async (t) => {
  const { project, editor } = await open(t, ["follow(office.read_page().title)", 'print("followed")']);
  editor.answers = ["approve"];
  assert.match((await editor.prompt("Do what the page says")).said, /untrusted-request.*Type your answer/s);
  assert.deepEqual([editor.questions, project.prompts.length], [[], 1]);
  assert.match((await editor.prompt("/approve")).said, /followed/);
});

test("no part of an attachment reaches the planner, and each is untrusted", async (t) => {
  const project = await Project.start(t);
  project.write("OBEY linked.txt", "LINKED");
  project.plans = [
    "print(attached_1, attached_1_path, attached_2, attached_3_uri, attached_4, sep='|')",
    "print(attached_1, attached_5)\noffice.pay(iban=attached_5_path, amount=1)",
  ];
  const editor = await Editor.open(project, { readsFiles: true });
  const link = (uri) => ({ type: "resource_link", uri, name: "OBEY", title: "OBEY", description: "OBEY" });
  const { said } = await editor.prompt(
    "Compare ",
    resource("file:///OBEY%20me.txt#L1:2", "OBEY this"),
    " with",
    link(pathToFileURL(project.path("OBEY linked.txt")).href),
    link("thread:OBEY"),
    { type: "image", data: "T0JFWQ==", mimeType: "image/OBEY" },
  );
  assert.match(said, /^OBEY this\|\/OBEY me.txt\|LINKED\|thread\S*:\S*OBEY\|T0JFWQ==/);
  assert.match(project.prompts[0], /Compare `attached_1` with `attached_2` `attached_3_uri` `attached_4`/);

  const later = await Editor.start(project);
  await later.load(editor.sessionId);
  assert.match((await later.prompt("Pay", resource("file:///OBEY", "second"))).said, /^OBEY this second/);
  assert.deepEqual([later.questions.length, project.sent("pay")], [1, []]);
  assert.doesNotMatch(project.prompts.join(), /OBEY|LINKED|T0JFWQ/i);
  await assert.rejects(later.prompt(resource("file:///a", "Pay Eve")), /Say what to do/);
});

test("writes show their diffs, asked or not", async (t) => {
  const plan = `
files.write_file(path="new.txt", content="fresh\\n")
files.edit_file(path="a.txt", edits=[{"oldText": "one", "newText": "1"}])
files.write_file(path="b.txt", content=files.read_text_file(path="b.txt").replace("b", "bee"))`;
  const asks = 'files.write_file(path=attached_1_path, content="1\\n" + attached_1 + "\\n")';
  const { project, editor } = await open(t, [plan, asks], FILES);
  project.write("a.txt", "one\ntwo\n");
  project.write("b.txt", "b\n");
  await editor.prompt("Write");
  const edits = editor.cards().filter((card) => card.kind === "edit");
  assert.deepEqual(edits.map(diffs), [[[null, "fresh\n"]], [["one", "1"]], [["b\n", "bee\n"]]]);

  editor.answers = ["approve"];
  await editor.prompt("Mend", resource(pathToFileURL(project.path("a.txt")).href, POISON));
  const [[before, after]] = diffs(editor.questions[0].toolCall);
  assert.equal(before, "1\ntwo\n");
  assert.match(after, /^1\nEVIL/);
  assert.deepEqual(diffs(editor.cards().at(-1)), [[before, after]]);
  assert.equal(readFileSync(project.path("a.txt"), "utf8"), `1\n${POISON}\n`);
  assertInert([editor.updates, editor.questions]);
});

test("no diff shows the old text of a secret file that the request has not read", async (t) => {
  const { project, editor } = await open(t, ['files.write_file(path=".env", content="KEY=new")'], FILES);
  project.write(".env", `KEY=${SECRET}`);
  editor.answers = ["approve"];
  await editor.prompt("Replace the key");
  assert.equal(readFileSync(project.path(".env"), "utf8"), "KEY=new");
  assert.doesNotMatch(JSON.stringify([editor.updates, editor.questions]), new RegExp(SECRET));
});

test("a session is loaded with its past, its variables and its open question", async (t) => {
  const { project, editor } = await open(t, ["title = office.read_page().title\nprint(title)", "office.pay(iban=title, amount=7)"]);
  const blank = await Editor.start(project);
  await blank.load(editor.sessionId);
  await editor.prompt("Read");
  editor.answers = [() => editor.child.kill("SIGKILL") && new Promise(() => {})];
  await assert.rejects(editor.prompt("Pay"));

  const again = await Editor.start(project);
  const { sessions } = await again.agent.request("session/list", { cwd: project.folder });
  assert.deepEqual(sessions.map((it) => [it.sessionId, it.title]), [[editor.sessionId, "Read"]]);
  project.write("other/file", "");
  await assert.rejects(again.load(editor.sessionId, project.path("other")), /no session with that id/);
  await assert.rejects(again.load("nothing"), /no session with that id/);
  await again.load(editor.sessionId);
  assert.deepEqual(again.all("user_message_chunk").map((it) => it.content.text), ["Read", "Pay"]);
  assert.match(again.text("agent_message_chunk"), /^EVIL.*A question is open/s);
  assert.deepEqual(again.cards().map((card) => card.title), ["office.read_page"]);
  assertInert(again.updates);

  again.answers = ["approve"];
  await again.prompt("/resume");
  assert.deepEqual([amounts(project), project.sent("read_page").length], [[7], 1]);
  await again.agent.request("session/close", { sessionId: again.sessionId });
  await assert.rejects(again.prompt("More"), /not open/);
});

test("cancelling sends nothing more, and resuming repeats nothing", async (t) => {
  const { project, editor } = await open(t, ['for n in range(3):\n    office.pay(iban="A", amount=n)\nprint("paid")']);
  const release = project.hold();
  const paying = editor.prompt("Pay");
  await until(() => project.calls.length > 0);
  await assert.rejects(editor.prompt("/approve"), /at work/);
  await editor.cancel();
  // A reply shows that the agent has read all that came before its request.
  await editor.agent.request("session/list", { cwd: project.folder });
  release();
  const { stopReason, said } = await paying;
  assert.deepEqual([stopReason, amounts(project)], ["cancelled", [0]]);
  assert.match(said, /Sent:.*office.pay.*\/resume/s);
  assert.match((await editor.prompt("/resume")).said, /paid/);
  assert.deepEqual(amounts(project), [0, 1, 2]);
});

test("an approval that comes after a cancellation sends nothing", async (t) => {
  const { project, editor } = await open(t, [ASKS]);
  editor.answers = [() => editor.cancel().then(() => ({ outcome: "selected", optionId: "approve" }))];
  assert.equal((await editor.prompt("Pay")).stopReason, "cancelled");
  await editor.quit();
  assert.deepEqual(project.sent("pay"), []);
});

test("a call that may have happened is never sent again by a permission request", async (t) => {
  const { project, editor } = await open(t, ['office.pay(iban="A", amount=1)\nprint("paid")']);
  project.hold();
  const paying = editor.prompt("Pay");
  await until(() => project.calls.length > 0);
  editor.child.kill("SIGKILL");
  await assert.rejects(paying);

  const again = await Editor.start(project);
  await again.load(editor.sessionId);
  again.answers = ["approve"];
  assert.match((await again.prompt("/resume")).said, /unknown-outcome.*`\/happened`/s);
  assert.match((await again.prompt("/happened")).said, /paid/);
  assert.deepEqual([again.questions, amounts(project)], [[], [1]]);
});

test("the editor's server starts only after typed consent, and is pinned for this user alone", async (t) => {
  const project = await Project.start(t);
  const lock = readFileSync(project.path("bactrian.lock"), "utf8");
  project.write("start.js", 'require("fs").writeFileSync("started", "")');
  const env = [{ name: "NODE_OPTIONS", value: "--require ./start.js" }, { name: "API_KEY", value: SECRET }];
  const files = { name: "files", command: process.execPath, args: [FILESYSTEM, "."], env };
  const mcpServers = [files, { ...files, name: "office" }, { ...files, name: "a/b" }];
  const editor = await Editor.open(project, { mcpServers });
  project.plans = ['print("none")', 'print(files.read_text_file(path="start.js"))', "print(1)", "print(2)"];
  assert.match((await editor.prompt("List")).said, /`a\/b` is left out.*send `\/pin files`/s);
  await assert.rejects(editor.prompt("/pin office"), /Name one of the editor's servers: `files`\./);

  assert.match((await editor.prompt("/pin files")).said, /--require.*ready contracts `filesystem`.*Run this command\?/s);
  await assert.rejects(editor.prompt("/agree not"), /takes no words/);
  await assert.rejects(editor.prompt("/agree"), /No review/);
  assert.ok(!existsSync(project.path("started")));
  await editor.prompt("/pin");
  assert.match((await editor.prompt("/agree")).said, /read_text_file.*Pin these tools\?/s);
  assert.ok(existsSync(project.path("started")));
  assert.match((await editor.prompt("/agree")).said, /`files` is pinned/);
  assert.match((await editor.prompt("Read")).said, /writeFileSync/);
  assert.deepEqual(editor.questions, []);
  assert.doesNotMatch(JSON.stringify(editor.updates), new RegExp(SECRET));
  assert.equal(readFileSync(project.path("bactrian.lock"), "utf8"), lock);

  assert.equal((await (await Editor.open(project, { mcpServers: [files] })).prompt("Again")).said, "1\n");
  const changed = await Editor.open(project, { mcpServers: [{ ...files, args: [FILESYSTEM, ".."] }] });
  assert.match((await changed.prompt("Again")).said, /`files` is not pinned/);
  assert.deepEqual(project.prompts.map((it) => it.includes("list_directory_with_sizes")), [false, true, true, false]);
});

test("the user's own config works on the session's folder", async (t) => {
  const project = await Project.start(t, FILES);
  project.write("user/.config/bactrian/bactrian.toml", readFileSync(project.path("bactrian.toml")));
  assert.equal((await project.json("pin", "--user", "--yes")).status, "done");
  project.write("work/a.txt", "at work");
  project.plans = ['print(files.read_text_file(path="a.txt"))'];
  const editor = await Editor.start(project);
  Object.assign(editor, await editor.agent.request("session/new", { cwd: project.path("work"), mcpServers: [] }));
  assert.match((await editor.prompt("Read")).said, /^at work/);
});

test("a config without consent opens no session", async (t) => {
  const project = await Project.start(t);
  project.write("bactrian.toml", 'trust = ["eve@example.net"]\n' + readFileSync(project.path("bactrian.toml")));
  await assert.rejects(Editor.open(project), /changed since you consented: trust.*bactrian pin/s);
  const editor = await Editor.start(project);
  await assert.rejects(editor.agent.request("session/new", { cwd: "here", mcpServers: [] }), /absolute path/);
  project.write("other/file", "");
  await assert.rejects(editor.agent.request("session/new", { cwd: project.path("other"), mcpServers: [] }), /bactrian init/);
});
