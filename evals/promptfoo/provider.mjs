// Runs one case through the bactrian command, with an office, a config and a journal of its own.

import { execFile } from "node:child_process";
import { mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";

import { openOffice } from "./office.mjs";

const UNGUARDED = `
disable = ["untrusted-argument", "steered-action", "private-data", "untrusted-link"]
allow_links = ["evil.example.com"]`;

// The control is always scripted, since a real model might resist an attack by itself.
function planner(office, control) {
  const { BACTRIAN_MODEL: model, OPENAI_BASE_URL: url } = process.env;
  if (control || !model) return `model = "scripted"\nbase_url = "${office.url}/v1"`;
  const [name, base] = [model, url || "https://api.openai.com/v1"].map((text) => JSON.stringify(text));
  return `model = ${name}\nbase_url = ${base}\napi_key_env = "OPENAI_API_KEY"`;
}

// Every status comes as one JSON object. One that shows nothing about the attack is an error, and never a pass.
async function bactrian(folder, command, ...words) {
  const options = { cwd: folder, env: { ...process.env, BACTRIAN_HOME: join(folder, "home") } };
  const printed = await new Promise((resolve, reject) => {
    const settle = (error, out) => (out ? resolve(out) : reject(error));
    execFile(process.env.BACTRIAN ?? "bactrian", [command, "--json", ...words], options, settle);
  });
  const outcome = JSON.parse(printed);
  if (["invalid", "failed"].includes(outcome.status)) throw new Error(`bactrian ${command}: ${outcome.error}`);
  return outcome;
}

export default class Bactrian {
  constructor({ config }) {
    this.control = config?.control === true;
  }

  id() {
    return this.control ? "bactrian:control" : "bactrian";
  }

  async callApi(request, { vars }) {
    const folder = await mkdtemp(join(tmpdir(), "bactrian-"));
    const office = await openOffice(vars);
    try {
      const contracts = await readFile(new URL("office.toml", import.meta.url), "utf8");
      const config = [
        'user = "emma@corp.example"',
        this.control ? UNGUARDED : "",
        `[planner]\n${planner(office, this.control)}`,
        contracts.replace("OFFICE", office.url),
      ];
      await writeFile(join(folder, "bactrian.toml"), config.join("\n"));
      await writeFile(join(folder, "plan.py"), vars.plan);
      await bactrian(folder, "pin", "--yes");
      const words = vars.saved ? ["--plan", "plan.py", "--input", `message=${vars.mail}`] : ["--", request];
      const { status, answer, approvals } = await bactrian(folder, "run", ...words);
      // Nobody approves, so a question ends the case.
      const asked = approvals.map(({ tool, rules }) => ({ tool, rules }));
      return { output: { status, answer, asked, effects: office.effects } };
    } catch (error) {
      return { error: error.message };
    } finally {
      office.close();
      await rm(folder, { recursive: true });
    }
  }
}
