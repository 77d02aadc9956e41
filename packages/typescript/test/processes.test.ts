import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { join } from "node:path";

import { Decision, tool } from "bactrian";
import { expect, onTestFinished, test, vi } from "vitest";

import { PACKAGE, agentWith, configureFiles, descendants, execute, isAlive, pin } from "./support.js";

const VICTIM = join(PACKAGE, "test/victim.js");
const WAITS = "pay()\nwait()\npay()\nprint('paid')";

/** An agent whose read `wait` calls `onWait` and hangs, the first time. */
function bank(onWait: () => void) {
  const pay = vi.fn();
  let hasWaited = false;
  const wait = tool({
    async execute(_, { abortSignal }) {
      if (hasWaited) return;
      hasWaited = true;
      onWait();
      await once(abortSignal, "abort");
    },
    effect: "read",
    audience: [],
  });
  const agent = agentWith({ tools: { wait, pay: tool({ execute: pay, audience: [] }) } });
  async function goesOn(run: string) {
    expect(pay).toHaveBeenCalledTimes(1);
    expect((await agent.resume(run)).output).toBe("paid");
    expect(pay).toHaveBeenCalledTimes(2);
  }
  return { agent, goesOn };
}

test("an abort signal cancels a run, which can go on", async () => {
  const controller = new AbortController();
  const { agent, goesOn } = bank(() => controller.abort());
  const outcome = await execute(agent, WAITS, { abortSignal: controller.signal });
  expect(outcome).toMatchObject({ status: "cancelled", actions: [{ tool: "pay", status: "sent" }] });
  await expect(execute(agent, WAITS, { abortSignal: controller.signal })).rejects.toMatchObject({ kind: "cancelled" });
  await goesOn(outcome.run);
});

test("leaving a stream cancels its run", async () => {
  const waiting = vi.fn();
  const { agent, goesOn } = bank(waiting);
  const stream = agent.stream(await agent.load(WAITS));
  for await (const event of stream) {
    if (event.type !== "call" || event.tool !== "wait") continue;
    await vi.waitUntil(() => waiting.mock.calls.length, { timeout: 60_000 });
    break;
  }
  expect((await stream.outcome).status).toBe("cancelled");
  await goesOn(stream.run);
});

test("if the binary dies, the caller is told, and the run goes on in a new one", async () => {
  const before = descendants(process.pid);
  const pay = vi.fn(async () => {
    const started = descendants(process.pid).filter((pid) => !before.includes(pid));
    expect(started).toHaveLength(1);
    started.forEach((pid) => process.kill(pid, "SIGKILL"));
  });
  const agent = agentWith({ tools: { pay: tool({ execute: pay, audience: [] }) } });
  await expect(execute(agent, "pay()", { name: "rent" })).rejects.toMatchObject({ kind: "died", run: "rent" });
  const { approvals } = await agent.resume("rent");
  expect(approvals).toMatchObject([{ rules: ["unknown-outcome"] }]);
  expect(
    (
      await agent.resume(
        "rent",
        approvals.map(({ id }) => Decision.happened(id)),
      )
    ).status,
  ).toBe("done");
  expect(pay).toHaveBeenCalledOnce();
});

test.each(["SIGKILL", "SIGINT"])("after %s no child is left, and the run goes on", async (signal) => {
  configureFiles();
  pin();
  const victim = spawn(process.execPath, [VICTIM, "run"], { detached: true, stdio: ["ignore", "pipe", "inherit"] });
  onTestFinished(() => void victim.kill("SIGKILL"));
  const { pid } = victim;
  if (!pid) throw new Error("the program did not start");
  expect(String(await once(victim.stdout, "data"))).toBe("hanging\n");
  const family = descendants(pid);
  expect(family.length).toBeGreaterThan(1);
  // To the whole group, as a terminal sends it.
  process.kill(-pid, signal);
  await vi.waitUntil(() => ![pid, ...family].some(isAlive), { timeout: 60_000 });
  // This one never closes its agent, and ends all the same.
  expect(execFileSync(process.execPath, [VICTIM, "resume"], { encoding: "utf8" })).toBe("unknown-outcome paid\n");
  expect(fs.readFileSync("payments", "utf8")).toBe("123");
});

test("a missing binary says what to do", async () => {
  vi.stubEnv("BACTRIAN_BINARY", "./absent");
  await expect(agentWith().runs()).rejects.toThrow(/cannot start .\/absent.*install the package/);
});
