// An editor, made of the official ACP library.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { Readable, Writable } from "node:stream";

import { client, ndJsonStream } from "@agentclientprotocol/sdk";

import { BACTRIAN } from "./project.js";

export class Editor {
  /** Each `session/update`, and each `session/request_permission`. */
  updates = [];
  questions = [];
  /** The options to choose, in order. A function gives the whole outcome. With none left, the question is cancelled. */
  answers = [];

  /** Starts the agent outside the project, as editors may. */
  static async start(project, { readsFiles = false } = {}) {
    const editor = new Editor();
    const child = spawn(BACTRIAN, ["acp"], { cwd: "/", env: project.env, stdio: ["pipe", "pipe", "inherit"] });
    const { agent } = client({ name: "test" })
      .onNotification("session/update", ({ params }) => void editor.updates.push(params.update))
      .onRequest("session/request_permission", ({ params }) => editor.#answer(params))
      .onRequest("fs/read_text_file", ({ params }) => ({ content: readFileSync(params.path, "utf8") }))
      .connect(ndJsonStream(Writable.toWeb(child.stdin), Readable.toWeb(child.stdout)));
    Object.assign(editor, { project, child, agent, exited: once(child, "exit") });
    project.atEnd(() => editor.quit());
    const clientCapabilities = { fs: { readTextFile: readsFiles } };
    editor.info = await agent.request("initialize", { protocolVersion: 1, clientCapabilities });
    return editor;
  }

  /** An editor with a new session. */
  static async open(project, { mcpServers = [], ...options } = {}) {
    const editor = await Editor.start(project, options);
    editor.sessionId = (await editor.agent.request("session/new", { cwd: project.folder, mcpServers })).sessionId;
    return editor;
  }

  async load(sessionId, cwd = this.project.folder) {
    await this.agent.request("session/load", { sessionId, cwd, mcpServers: [] });
    this.sessionId = sessionId;
  }

  /** Sends texts and other blocks, and gives the reason for the stop with what the agent said. */
  async prompt(...blocks) {
    const prompt = blocks.map((block) => (typeof block === "string" ? { type: "text", text: block } : block));
    const from = this.updates.length;
    const { stopReason } = await this.agent.request("session/prompt", { sessionId: this.sessionId, prompt });
    return { stopReason, said: this.text("agent_message_chunk", from) };
  }

  cancel() {
    return this.agent.notify("session/cancel", { sessionId: this.sessionId });
  }

  all(kind, from = 0) {
    return this.updates.slice(from).filter((update) => update.sessionUpdate === kind);
  }

  text(kind, from = 0) {
    return this.all(kind, from).map((update) => update.content.text).join("");
  }

  /** Each call as the editor now draws it. */
  cards() {
    const cards = new Map();
    for (const update of this.updates.filter((update) => update.toolCallId)) {
      cards.set(update.toolCallId, { ...cards.get(update.toolCallId), ...update });
    }
    return [...cards.values()];
  }

  /** Closes the agent's input, and gives its exit code. */
  async quit() {
    this.child.stdin.end();
    return (await this.exited)[0];
  }

  async #answer(question) {
    this.questions.push(question);
    const answer = this.answers.shift() ?? (() => ({ outcome: "cancelled" }));
    return { outcome: typeof answer === "string" ? { outcome: "selected", optionId: answer } : await answer(question) };
  }
}
