// A project with a home of its own, its server, and a tab in Chromium.

import assert from "node:assert/strict";
import { execFile, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { json } from "node:stream/consumers";
import { after } from "node:test";

import { chromium } from "playwright-core";

const ROOT = resolve(import.meta.dirname, "../../..");
const BACTRIAN = resolve(ROOT, process.env.BACTRIAN ?? "target/debug/bactrian");

const browser = await chromium.launch({
  executablePath: execFileSync("which", ["chromium"], { encoding: "utf8" }).trim(),
  // No name resolves, so that a page which did load something would reach nobody.
  args: ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
});
after(() => browser.close());

/** An HTTP server on loopback, until the test ends. Gives its address. */
export async function listen(t, handler, port = 0) {
  const server = createServer(handler).listen(port, "127.0.0.1");
  await once(server, "listening");
  const close = () => server.close().closeAllConnections();
  t.after(close);
  return { url: `http://127.0.0.1:${server.address().port}`, close };
}

export class Project {
  folder = mkdtempSync(join(tmpdir(), "bactrian-web-"));
  #options = { cwd: this.folder, env: { BACTRIAN_HOME: join(this.folder, "home"), HOME: join(this.folder, "user") } };
  #child;

  constructor(t, ...flags) {
    this.flags = flags;
    t.after(async () => {
      await this.stop("SIGKILL");
      rmSync(this.folder, { recursive: true });
    });
  }

  write(name, text) {
    writeFileSync(join(this.folder, name), text);
  }

  /** Runs a command to its end, and gives its JSON. */
  command(...words) {
    return new Promise((done) =>
      execFile(BACTRIAN, [...words, "--json"], this.#options, (_, out) => done(JSON.parse(out))),
    );
  }

  /** Starts the server, and gives its sign-in link. */
  async serve() {
    this.#child = spawn(BACTRIAN, ["serve", "--link", ...this.flags], this.#options);
    let log = "";
    this.#child.stderr.on("data", (text) => (log += text));
    for await (const link of createInterface(this.#child.stdout)) {
      this.url = new URL(link).origin;
      return link;
    }
    throw new Error(log);
  }

  async stop(signal) {
    if (this.#child?.kill(signal)) await once(this.#child, "exit");
    this.#child = undefined;
  }
}

/** A project whose one server is also its models. `tools` has each tool's listing, contract and `result`. */
export async function officeProject(t, tools) {
  const project = Object.assign(new Project(t), { plans: [], extracted: "", calls: [], prompts: [] });
  const complete = (body) => {
    if (!body.response_format) project.prompts.push(JSON.stringify(body));
    const content = body.response_format
      ? JSON.stringify({ value: project.extracted })
      : `\`\`\`python\n${project.plans.shift()}\n\`\`\``;
    return { choices: [{ message: { content }, finish_reason: "stop" }] };
  };
  const serve = async ({ id, method, params }) => {
    const listing = ([name, { description = "A tool.", properties = {} }]) => ({
      name,
      description,
      inputSchema: { type: "object", properties },
    });
    let result = { supportedVersions: ["2026-07-28"], capabilities: { tools: {} } };
    if (method === "tools/list") result = { tools: Object.entries(tools).map(listing) };
    if (method === "tools/call") {
      project.calls.push({ tool: params.name, args: params.arguments });
      const { result: value = () => ({}), isError = false } = tools[params.name];
      result = { content: [{ type: "text", text: JSON.stringify(await value()) }], isError };
    }
    return { jsonrpc: "2.0", id, result: { ...result, resultType: "complete", ttlMs: 0, cacheScope: "private" } };
  };
  const { url } = await listen(t, async (request, response) => {
    if (request.method !== "POST") return response.writeHead(405).end();
    const body = await json(request);
    const reply = request.url === "/mcp" ? await serve(body) : complete(body);
    response.setHeader("content-type", "application/json").end(JSON.stringify(reply));
  });
  const contracts = Object.entries(tools)
    .filter(([, tool]) => tool.contract)
    .map(([name, tool]) => `${name} = ${tool.contract}\n`);
  const config = `[planner]\nmodel = "large"\nbase_url = "${url}/v1"\n[servers.office]\nurl = "${url}/mcp"\n[servers.office.tools]\n`;
  project.write("bactrian.toml", config + contracts.join(""));
  assert.equal((await project.command("pin", "--yes")).error, null);
  return project;
}

/** A new tab at `link`. Its `faults` has each script error, dialog, breach of the policy, and request to elsewhere. */
export async function openTab(t, link, options = {}) {
  const context = await browser.newContext(options);
  t.after(() => context.close());
  context.setDefaultTimeout(60_000);
  const page = Object.assign(await context.newPage(), { faults: [] });
  const own = [new URL(link).origin, `blob:${new URL(link).origin}`];
  page.on("pageerror", (error) => page.faults.push(error.stack));
  page.on("dialog", (dialog) => page.faults.push(`a dialog: ${dialog.message()}`) && dialog.dismiss());
  page.on(
    "console",
    (message) => /Content Security Policy|Trusted/.test(message.text()) && page.faults.push(message.text()),
  );
  page.on(
    "request",
    (request) => own.some((start) => request.url().startsWith(`${start}/`)) || page.faults.push(request.url()),
  );
  await page.goto(link);
  return page;
}

export async function say(page, request) {
  await page.getByRole("button", { name: "Send", exact: true }).waitFor();
  await page.getByLabel("Request").fill(request);
  await page.keyboard.press("Enter");
}

/** Waits until the cards take answers. */
export function settled(page) {
  return page.locator(".pauses:not(.settling) .pause").first().waitFor();
}

export async function answer(page, label) {
  await settled(page);
  await page.getByRole("button", { name: label, exact: true }).first().click();
}

export function sees(page, text) {
  return page.getByText(text).filter({ visible: true }).first().waitFor();
}
