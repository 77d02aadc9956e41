/**
 * Agents that prompt injection cannot take over.
 *
 * This package is a thin client of the `bactrian` binary, which plans, labels, checks and records. Start with `Agent`.
 */

export { Agent, Chat } from "./agent.js";
export type { Contract, Effect, LabelRule, Store, When } from "./contract.js";
export { Decision } from "./decision.js";
export { BactrianError, ToolError } from "./errors.js";
export { record, replay } from "./models.js";
export type { Model, ModelFunction, ModelReply, ModelRequest, ModelSettings } from "./models.js";
export { trusted } from "./options.js";
export type { AgentOptions, Limits, ResumeOptions, RunLimits, RunOptions, SayOptions, Settings } from "./options.js";
export { Outcome } from "./outcome.js";
export { Plan } from "./plan.js";
export type { CallReport, Check, Trifecta } from "./plan.js";
export type * from "./reports.js";
export type { Schema } from "./schema.js";
export { RunStream } from "./stream.js";
export { tool } from "./tool.js";
export type { Tool, ToolContext, ToolOptions } from "./tool.js";
export { fromAiSdk, fromLangChain } from "./wrap.js";
