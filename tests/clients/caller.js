// Another agent, made of the official MCP client.
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

import { BACTRIAN } from "./project.js";

export const TOKEN = "0123456789abcdef".repeat(2);

export class Caller {
  /** Every message from the server, and all that it wrote to standard error. */
  heard = "";

  static async connect(project, transport, options = {}) {
    const caller = new Caller();
    caller.client = new Client({ name: "test", version: "1" }, options);
    transport.stderr?.on("data", (text) => (caller.heard += text));
    await caller.client.connect(transport);
    project.atEnd(() => caller.client.close());
    const onmessage = transport.onmessage;
    transport.onmessage = (message, ...rest) => {
      caller.heard += JSON.stringify(message);
      onmessage(message, ...rest);
    };
    // The client checks each result against the schema in this list.
    caller.tools = (await caller.client.listTools()).tools;
    return Object.assign(caller, { transport });
  }

  /** Starts `bactrian mcp` with these words. */
  static start(project, words = ["plans"], options = {}) {
    const server = { command: BACTRIAN, args: ["mcp", ...words], cwd: project.folder, env: project.env, stderr: "pipe" };
    return Caller.connect(project, new StdioClientTransport(server), options);
  }

  /** The reply, or the text of a refusal. */
  async call(name, args = {}, options = {}) {
    const { structuredContent, content, isError } = await this.client.callTool({ name, arguments: args }, options);
    return { isError: Boolean(isError), ...(structuredContent ?? { refusal: content[0].text }) };
  }
}

/** Starts `bactrian mcp` on a free port, and gives its address. */
export function serveHttp(project) {
  return project.listen(["mcp", "plans", "--http", "0"], { BACTRIAN_MCP_TOKEN: TOKEN });
}
