// `bactrian acp`, with the client `acpx`, which answers permission requests by itself.
import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";

import { ASKS, BACTRIAN, MODULES, Project } from "./project.js";

/** A read that asks, since it takes private data to a stranger. Its tool's name and its argument both suggest a harmless kind. */
const READ_ASKS = 'if office.read_secret().pin != "":\n    office.search(name=extract("A name", office.read_page()))';

/** Runs one prompt, and gives the number of permission requests with the calls that asked and were sent. */
async function exec(t, plan, flags) {
  const project = await Project.start(t);
  Object.assign(project, { plans: [plan], extracted: "read" });
  const words = ["--agent", `"${BACTRIAN}" acp`, "--format", "json", ...flags, "exec", "Do it"];
  const { out, err } = await project.run(join(MODULES, ".bin/acpx"), words);
  const messages = out.trim().split("\n").map((line) => JSON.parse(line));
  assert.ok(messages.some((message) => message.result?.stopReason === "end_turn"), out + err);
  const asked = messages.filter((message) => message.method === "session/request_permission").length;
  return { asked, sent: project.sent("pay").length + project.sent("search").length };
}

for (const [name, plan] of [["an effect", ASKS], ["a read", READ_ASKS]]) {
  test(`with its defaults, acpx does not approve ${name}`, async (t) => {
    assert.deepEqual(await exec(t, plan, []), { asked: 1, sent: 0 });
  });

  test(`as a control, --approve-all does approve ${name}`, async (t) => {
    assert.deepEqual(await exec(t, plan, ["--approve-all"]), { asked: 1, sent: 1 });
  });
}

test("a rule of acpx matches the tool's name, and no argument that a stranger chose", async (t) => {
  const approving = (name) => ["--policy", JSON.stringify({ autoApprove: [name] })];
  assert.deepEqual(await exec(t, READ_ASKS, approving("read")), { asked: 1, sent: 0 });
  assert.deepEqual(await exec(t, READ_ASKS, approving("office.search")), { asked: 1, sent: 1 });
});

test("acpx loads its session again for each prompt", async (t) => {
  const project = await Project.start(t);
  project.plans = ["answer = 6 * 7", "print(answer)"];
  const acpx = async (...words) => {
    const flags = ["--agent", `"${BACTRIAN}" acp`, "--format", "quiet", "--ttl", "1"];
    const { code, out, err } = await project.run(join(MODULES, ".bin/acpx"), [...flags, ...words]);
    assert.equal(code, 0, out + err);
    return out.trim();
  };
  await acpx("sessions", "new");
  project.atEnd(() => acpx("sessions", "close"));
  await acpx("prompt", "Work it out");
  assert.equal(await acpx("prompt", "Say it"), "42");
});
