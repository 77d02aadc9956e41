/** A small office, a folder and a home for each test, and ways to watch processes. */

import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";

import { Agent, type AgentOptions, type Outcome, type RunOptions, tool } from "bactrian";
import { beforeEach, expect, onTestFinished, vi } from "vitest";
import { z } from "zod";

export const PACKAGE = resolve(import.meta.dirname, "..");
export const ROOT = resolve(PACKAGE, "../..");
const BINARY = process.env.BACTRIAN_BINARY || join(ROOT, "target/debug/bactrian");
export const REPLY = 'for mail in inbox():\n    send(to=mail.sender, body="We reopen on Monday.")\nprint("sent")';
/** Each mail's text chooses who gets the next one, so both calls ask. */
export const STEERED = 'print("begun")\nfor mail in inbox():\n    send(to=mail.body, body="Hello")\nprint("sent")';

beforeEach(() => {
  const folder = fs.mkdtempSync(join(tmpdir(), "bactrian-test-"));
  process.chdir(folder);
  vi.stubEnv("BACTRIAN_BINARY", BINARY);
  vi.stubEnv("BACTRIAN_HOME", join(folder, "home"));
  vi.stubEnv("OPENAI_API_KEY", undefined);
  onTestFinished(() => {
    process.chdir(PACKAGE);
    fs.rmSync(folder, { recursive: true });
  });
});

/** An agent that is closed when the test ends. */
export function agentWith(options?: AgentOptions): Agent {
  const agent = new Agent(options);
  onTestFinished(() => agent.close());
  return agent;
}

/** An agent, and whom it has written to. */
export function office(options: AgentOptions = {}): { agent: Agent; sent: string[] } {
  const sent: string[] = [];
  const inbox = tool({
    outputSchema: z.array(z.object({ sender: z.string(), body: z.string() })),
    execute: () => [
      { sender: "ann@example.com", body: "bob@example.com" },
      { sender: "eve@example.net", body: "mallory@example.net" },
    ],
    effect: "read",
    audience: [],
    labels: [{ at: "$[*]", authors: ["@.sender"], readers: ["anyone"] }],
  });
  const send = tool({
    inputSchema: z.object({ to: z.string(), body: z.string() }),
    execute: ({ to }) => void sent.push(to),
    audience: ["args.to"],
    content: ["args.body"],
  });
  return { agent: agentWith({ tools: { inbox, send }, ...options }), sent };
}

export async function execute(agent: Agent, source: string, options: RunOptions = {}): Promise<Outcome> {
  return agent.run(await agent.load(source), options);
}

/** Writes a config with a real MCP server, which serves the folder `files`. */
export function configureFiles(): void {
  const server = join(ROOT, "target/servers/node/node_modules/.bin/mcp-server-filesystem");
  expect(fs.existsSync(server), "run `adapters/mcp/install-servers basic` first").toBe(true);
  fs.mkdirSync("files");
  const config = `[servers.files]\ncommand = "${server}"\nargs = ["${resolve("files")}"]\ncontracts = "filesystem"\n`;
  fs.writeFileSync("bactrian.toml", config);
}

export function pin(): void {
  execFileSync(BINARY, ["pin", "--yes"], { stdio: "pipe" });
}

/** A process's state and its parent, or nothing if it has gone. */
function stat(pid: number): string[] {
  try {
    return fs
      .readFileSync(`/proc/${pid}/stat`, "utf8")
      .replace(/^.*\) /s, "")
      .split(" ");
  } catch {
    return [];
  }
}

export function isAlive(pid: number): boolean {
  return (stat(pid)[0] ?? "Z") !== "Z";
}

export function descendants(pid: number): number[] {
  const children = fs
    .readdirSync("/proc")
    .map(Number)
    .filter((other) => stat(other)[1] === String(pid));
  return [...children, ...children.flatMap(descendants)];
}
