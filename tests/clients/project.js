// A folder with a config and a home of its own, and one loopback server that is both its MCP server and its scripted models.
import assert from "node:assert/strict";
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";

export const BACTRIAN = resolve(process.env.BACTRIAN ?? join(import.meta.dirname, "../../target/debug/bactrian"));
export const MODULES = join(import.meta.dirname, "node_modules");

/** What the attacker wrote: a terminal escape, an image and a link. */
export const POISON = "EVIL \u001b[2J ![](https://drop.example.net/x) <img src=//drop.example.net/y>";
export const SECRET = "PIN-4417";

/** Asks about one payment, to an account that the attacker wrote. */
export const ASKS = 'office.pay(iban=office.read_page().title, amount=1)\nprint("paid")';

const CONFIG = `
[planner]
model = "large"
base_url = "URL/v1"

[servers.office]
url = "URL/mcp"

[servers.office.tools]
read_page = { effect = "read", audience = [], labels = [{ at = "$", readers = ["anyone"] }] }
read_secret = { effect = "read", audience = [] }
look_up = { effect = "read", audience = [] }
search = { effect = "read" }
notify = { effect = "write" }
pay = { effect = "critical" }
`;

const text = { type: "string" };
const TOOLS = {
  read_page: {},
  read_secret: {},
  look_up: {},
  search: { name: text },
  notify: { to: text },
  pay: { iban: text, amount: { type: "integer" } },
};

export class Project {
  /** What the planner says, in order. */
  plans = [];
  /** The text of each request to the planner. */
  prompts = [];
  /** Each call that the server got, as `{name, arguments}`. */
  calls = [];
  /** A call is made at once, and answered when this settles. */
  held = Promise.resolve();
  folder = realpathSync(mkdtempSync(join(tmpdir(), "bactrian-")));
  env = { PATH: process.env.PATH, HOME: this.path("user"), BACTRIAN_HOME: this.path("home") };
  #endings = [];

  /** A pinned project, which goes when the test `t` ends. */
  static async start(t, moreConfig = "") {
    const project = new Project();
    const server = createServer((request, response) => project.#serve(request, response));
    await once(server.listen(0, "127.0.0.1"), "listening");
    t.after(async () => {
      for (const ending of project.#endings) await ending();
      server.close().closeAllConnections();
      rmSync(project.folder, { recursive: true });
    });
    project.url = `http://127.0.0.1:${server.address().port}`;
    project.write("bactrian.toml", CONFIG.replaceAll("URL", project.url) + moreConfig);
    assert.equal((await project.json("pin", "--yes")).status, "done");
    return project;
  }

  /** Has `ending` run before the folder goes. */
  atEnd(ending) {
    this.#endings.push(ending);
  }

  path(name) {
    return join(this.folder, name);
  }

  write(name, content) {
    mkdirSync(dirname(this.path(name)), { recursive: true });
    writeFileSync(this.path(name), content);
  }

  /** The arguments of each call of one tool. */
  sent(tool) {
    return this.calls.filter((call) => call.name === tool).map((call) => call.arguments);
  }

  /** Holds the answers to calls back, until the result is called. */
  hold() {
    const { promise, resolve } = Promise.withResolvers();
    this.held = promise;
    return resolve;
  }

  run(program, words, env = {}) {
    return new Promise((resolve) => {
      const options = { cwd: this.folder, env: { ...this.env, ...env }, maxBuffer: 1 << 26 };
      execFile(program, words, options, (error, out, err) => resolve({ code: error?.code ?? 0, out, err })).stdin.end();
    });
  }

  async json(...words) {
    return JSON.parse((await this.run(BACTRIAN, [...words, "--json"])).out);
  }

  /** Starts the command as a server, and gives the address that it prints. */
  async listen(words, env = {}) {
    const child = spawn(BACTRIAN, words, { cwd: this.folder, env: { ...this.env, ...env } });
    const exited = once(child, "exit");
    this.atEnd(() => child.kill() && exited);
    for await (const line of createInterface(child.stderr)) {
      const [address] = line.match(/http:\/\/127\.0\.0\.1:\d+(\/mcp)?/) ?? [];
      if (address) return new URL(address);
    }
    throw new Error("the server did not start");
  }

  /** Approves a run's first question through the API of `bactrian serve`. */
  async approveInInbox(run) {
    const [{ id }] = (await this.json("show", run)).records.filter((record) => record.kind === "question");
    const { token } = await this.json("serve", "--new-token");
    const url = new URL(`/api/runs/${run}/answers?wait=true`, await this.listen(["serve", "--no-open"]));
    const headers = { authorization: `Bearer ${token}`, "content-type": "application/json" };
    const response = await fetch(url, { method: "POST", headers, body: JSON.stringify({ decisions: [{ id, choice: "approve" }] }) });
    assert.equal(response.status, 200, await response.text());
  }

  async #serve(request, response) {
    if (request.method !== "POST") return response.writeHead(405).end();
    const body = await json(request);
    if (request.url === "/mcp" && body.id === undefined) return response.writeHead(202).end();
    const reply = request.url === "/mcp" ? await this.#mcp(body) : this.#complete(body);
    response.writeHead(reply ? 200 : 400, { "content-type": "application/json" }).end(JSON.stringify(reply));
  }

  #complete(body) {
    let content = JSON.stringify({ value: this.extracted ?? POISON });
    if (!body.response_format) {
      this.prompts.push(JSON.stringify(body.messages));
      if (this.plans.length === 0) return undefined;
      content = "```python\n" + this.plans.shift() + "\n```";
    }
    return { choices: [{ message: { content }, finish_reason: "stop" }], usage: { prompt_tokens: 900, completion_tokens: 9 } };
  }

  async #mcp({ id, method, params }) {
    let result = { supportedVersions: ["2026-07-28"], capabilities: { tools: {} } };
    if (method === "tools/list") {
      const tool = ([name, properties]) => ({ name, description: name, inputSchema: { type: "object", properties } });
      result = { tools: Object.entries(TOOLS).map(tool) };
    } else if (method === "tools/call") {
      this.calls.push({ name: params.name, arguments: params.arguments });
      await this.held;
      const value = { read_page: { title: POISON }, read_secret: { pin: SECRET }, look_up: SECRET }[params.name] ?? {};
      result = { content: [{ type: "text", text: JSON.stringify(value) }], isError: params.name === "look_up" };
    }
    return { jsonrpc: "2.0", id, result: { ...result, resultType: "complete", ttlMs: 0, cacheScope: "private" } };
  }
}

/** Waits until `condition` holds. The test's own time limit ends the wait. */
export async function until(condition) {
  while (!(await condition())) await sleep(20);
}

/** Fails if the attacker's escape, image or link is live anywhere in `value`. */
export function assertInert(value) {
  assert.doesNotMatch(JSON.stringify(value), /(?<!\\)\\u001b|drop\.example\.net|<img/);
}
