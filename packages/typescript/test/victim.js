// A program that hangs in its second payment, for tests that end it: `node victim.js run|resume`.

import { appendFileSync } from "node:fs";
import { setTimeout } from "node:timers/promises";

import { Agent, Decision, tool } from "bactrian";
import { z } from "zod";

const pay = tool({
  inputSchema: z.object({ amount: z.number() }),
  async execute({ amount }) {
    appendFileSync("payments", `${amount}`);
    if (amount !== 2) return;
    console.log("hanging");
    await setTimeout(600_000);
  },
  audience: [],
});
const agent = new Agent({ config: true, tools: { pay } });

if (process.argv[2] === "resume") {
  const [question] = (await agent.resume("rent")).approvals;
  console.log(`${question.rules} ${await agent.resume("rent", [Decision.happened(question.id)])}`);
} else {
  const plan = "files.list_allowed_directories()\nfor amount in [1, 2, 3]:\n    pay(amount=amount)\nprint('paid')";
  await agent.run(await agent.load(plan), { name: "rent" });
}
