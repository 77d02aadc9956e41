import { EventEmitter, on } from "node:events";

import type { Outcome } from "./outcome.js";
import type { RunEvent } from "./reports.js";
import { type Work, carryOut } from "./run.js";

/** A run that has started. Read its events with `for await`. Leaving that loop cancels it. */
export class RunStream<T = unknown> implements AsyncIterable<RunEvent> {
  /** The run's name. */
  readonly run: string;
  /** How the run ends or pauses. */
  readonly outcome: Promise<Outcome<T>>;
  readonly #controller = new AbortController();
  readonly #events: AsyncIterable<RunEvent[]>;

  constructor(work: Work<T>) {
    const emitter = new EventEmitter();
    const { abortSignal: given, onEvent: also } = work.options;
    const abortSignal = AbortSignal.any([this.#controller.signal, ...(given ? [given] : [])]);
    const onEvent = (event: RunEvent) => {
      also?.(event);
      emitter.emit("event", event);
    };
    this.run = work.run;
    this.#events = on(emitter, "event", { close: ["end"] });
    this.outcome = carryOut({ ...work, options: { ...work.options, abortSignal, onEvent } });
    const end = () => emitter.emit("end");
    this.outcome.then(end, end);
  }

  /** Has the run send nothing more. Its events go on to their end. */
  cancel(): void {
    this.#controller.abort();
  }

  async *[Symbol.asyncIterator](): AsyncGenerator<RunEvent> {
    try {
      for await (const events of this.#events) yield* events;
    } finally {
      this.cancel();
      await this.outcome;
    }
  }
}
