/** One `bactrian stdio` process, and the messages to and from it. */

import { AsyncLocalStorage } from "node:async_hooks";
import { type ChildProcessByStdio, spawn } from "node:child_process";
import type { Socket } from "node:net";
import { fileURLToPath } from "node:url";

import { BactrianError, ToolError } from "./errors.js";
import { type JsonObject, parse } from "./json.js";

const VERSION = 1;
const MESSAGE_BYTES = 256 * 2 ** 20;
/** Longer than the binary takes to cancel its runs and close its servers. */
const PATIENCE_MS = 30_000;
const ERROR_CHARACTERS = 100_000;
const LINE_END = 10;

/** Whoever waits for a request. */
export interface Caller {
  deps?: unknown;
  abortSignal?: AbortSignal;
  onEvent?: (event: unknown) => void;
}

/** Answers one of the binary's requests. */
export type Serve = (method: string, params: JsonObject, deps: unknown, signal: AbortSignal) => Promise<unknown>;

interface OpenRequest extends Caller {
  resolve(result: unknown): void;
  reject(error: BactrianError): void;
  /** Runs a function in the caller's async context, so that a tool sees the caller's `AsyncLocalStorage`. */
  within<T>(work: () => T): T;
}

interface Message {
  id: number;
  method?: string;
  params?: JsonObject;
  result?: unknown;
  error?: { message: string; data: { kind: BactrianError["kind"] } };
}

export class Connection {
  readonly #child: ChildProcessByStdio<Socket, Socket, null>;
  readonly #serve: Serve;
  readonly #open = new Map<number, OpenRequest>();
  readonly #serving = new Map<number, AbortController>();
  readonly #gone: Promise<void>;
  #nextId = 0;
  #unfinished: Buffer[] = [];
  #isClosing = false;
  /** Why no request can succeed any more. */
  #failure: BactrianError | undefined;

  constructor(flags: string[], setup: JsonObject, serve: Serve) {
    this.#serve = serve;
    const binary = process.env.BACTRIAN_BINARY || fileURLToPath(new URL("../bin/bactrian", import.meta.url));
    // In a session of its own it gets no Ctrl-C, so this program decides what that cancels. It ends when its input does.
    const child = spawn(binary, ["stdio", ...flags], { stdio: ["pipe", "pipe", "inherit"], detached: true });
    this.#child = child as ChildProcessByStdio<Socket, Socket, null>;
    child.on("error", (error: NodeJS.ErrnoException) => {
      const cure = "install the package for this platform, or set BACTRIAN_BINARY to a build of the command";
      this.#failure ??= new BactrianError(`cannot start ${binary}: ${error.code}; ${cure}`);
    });
    // The binary has gone, and `close` tells every caller so.
    for (const stream of [child.stdin, child.stdout]) stream.on("error", () => {});
    child.stdout.on("data", (chunk: Buffer) => this.#read(chunk));
    this.#gone = new Promise((resolve) => {
      child.on("close", (code, signal) => resolve(this.#bury(signal ?? `exit code ${code}`)));
    });
    this.request("initialize", { version: VERSION, ...setup }).then(
      (reply) => (reply as { warnings: string[] }).warnings.forEach((text) => process.emitWarning(text, "Bactrian")),
      (error: BactrianError) => {
        this.#failure ??= error;
        child.stdin.end();
      },
    );
  }

  get isUsable(): boolean {
    return !this.#failure && !this.#isClosing;
  }

  async request(method: string, params: JsonObject, caller: Caller = {}): Promise<unknown> {
    if (this.#failure) throw this.#failure;
    const id = this.#nextId++;
    const request = line({ id, method, params });
    const cancel = () => this.#child.stdin.write(line({ method: "cancel", params: { id } }));
    try {
      return await new Promise((resolve, reject) => {
        this.#open.set(id, { ...caller, resolve, reject, within: AsyncLocalStorage.snapshot() });
        this.#holdProgram();
        this.#child.stdin.write(request);
        caller.abortSignal?.addEventListener("abort", cancel);
        if (caller.abortSignal?.aborted) cancel();
      });
    } finally {
      caller.abortSignal?.removeEventListener("abort", cancel);
      this.#open.delete(id);
      this.#holdProgram();
    }
  }

  /** Has the binary cancel its runs and close its servers, and waits until it has gone. */
  async close(): Promise<void> {
    this.#isClosing = true;
    this.#holdProgram();
    this.#child.stdin.end();
    const timer = setTimeout(() => this.#child.kill("SIGKILL"), PATIENCE_MS);
    await this.#gone;
    clearTimeout(timer);
  }

  /** An idle agent does not keep the program from ending. */
  #holdProgram(): void {
    const isBusy = this.#open.size > 0 || this.#isClosing;
    for (const handle of [this.#child, this.#child.stdin, this.#child.stdout]) handle[isBusy ? "ref" : "unref"]();
  }

  #read(chunk: Buffer): void {
    let start = 0;
    for (let end = chunk.indexOf(LINE_END); end >= 0; end = chunk.indexOf(LINE_END, start)) {
      const whole = Buffer.concat([...this.#unfinished, chunk.subarray(start, end)]);
      [this.#unfinished, start] = [[], end + 1];
      try {
        this.#receive(parse(whole.toString()) as Message);
      } catch (error) {
        // The error's own text could quote private data.
        this.#failure ??= new BactrianError(
          `a message of the binary's cannot be read (${(error as Error).name})`,
          "died",
        );
        this.#child.stdin.end();
      }
    }
    if (start < chunk.length) this.#unfinished.push(chunk.subarray(start));
  }

  #receive({ id, method, params = {}, result, error }: Message): void {
    const caller = this.#open.get(method === undefined ? id : (params.request as number));
    if (method === undefined) {
      if (error) caller?.reject(new BactrianError(error.message, error.data.kind));
      else caller?.resolve(result);
    } else if (method === "event") {
      caller?.within(() => caller.onEvent?.(params.event));
    } else if (method === "cancel") {
      this.#serving.get(params.id as number)?.abort();
    } else {
      const answer = () => this.#answer(id, method, params, caller?.deps);
      void (caller ? caller.within(answer) : answer());
    }
  }

  async #answer(id: number, method: string, params: JsonObject, deps: unknown): Promise<void> {
    const controller = new AbortController();
    this.#serving.set(id, controller);
    let reply;
    try {
      reply = line({ id, result: await this.#serve(method, params, deps, controller.signal) });
    } catch (error) {
      reply = line({ id, error: { code: -32000, ...describe(error) } });
    }
    this.#serving.delete(id);
    if (this.#child.stdin.writable) this.#child.stdin.write(reply);
  }

  #bury(how: string): void {
    const { message, kind } = (this.#failure ??= new BactrianError(`the bactrian process has ended (${how})`, "died"));
    for (const controller of this.#serving.values()) controller.abort();
    for (const request of this.#open.values()) request.reject(new BactrianError(message, kind));
  }
}

function line(message: JsonObject): string {
  const text = JSON.stringify({ jsonrpc: "2.0", ...message });
  if (Buffer.byteLength(text) > MESSAGE_BYTES) {
    throw new BactrianError(`a message to the binary is over the limit of ${MESSAGE_BYTES} bytes; send less at once`);
  }
  return `${text}\n`;
}

function describe(error: unknown): JsonObject {
  const isOwn = error instanceof ToolError;
  const text = isOwn
    ? error.message
    : error instanceof Error || typeof error === "string"
      ? String(error)
      : "no message";
  const data = isOwn ? { kind: error.kind, retry_after: error.retryAfter } : {};
  // Half of a surrogate pair is not Unicode, and the binary could not read the error at all.
  return { message: Buffer.from(text.slice(0, ERROR_CHARACTERS)).toString(), data };
}
