//! Bactrian's planner: the prompt that asks a model for a plan, and the compiler that turns its Python into a graph.
//!
//! This crate cannot name a runtime value, so nothing that a tool or the quarantine returns can reach the planner. It
//! is not public API: use the `bactrian` crate.

mod compile;
mod prompt;

pub use compile::{CompileError, CompiledPlan, Kind, Output, SourceLimits, ToolTypes, Type, Variable};
pub use prompt::{
    Attempt, Briefing, EffectLine, Exchange, PlanError, Planner, Progress, SHOWN_REQUESTS, Seen, Share, StopReason,
    Task, is_identifier,
};
