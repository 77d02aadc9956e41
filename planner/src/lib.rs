//! Bactrian's planner prompt, plan compiler and plan graph.
//!
//! This crate cannot name a runtime value, so nothing that a tool or the quarantine returns can reach the planner.

mod alias;
mod check;
mod definitions;
mod draft;
mod drawing;
mod error;
mod frozen;
mod infer;
mod plan;
mod planning;
mod python;
mod signature;
mod sketch;
mod source;
mod types;
mod variable;

pub use bactrian_graph::{
    Author, Class, ClassField, Constraint, Exception, FieldType, Footprint, Function, Handler, Input, Literal,
    Mutation, Op, Site, Step, StepId, Var,
};
pub use check::{CallReport, Flow, Place, Report, Risk, Trifecta, check, distrust_planner};
pub use drawing::Drawing;
pub use error::CompileError;
pub use plan::{CompiledPlan, CompiledPlan as Plan};
pub use planning::{
    Attempt, Briefing, EffectLine, Exchange, PlanError, Planner, Progress, SHOWN_REQUESTS, Share, StopReason, Task,
};
pub use sketch::{Arrow, Port, Role, Shape, Sketch};
pub use source::SourceLimits;
pub use types::Type;
pub use variable::Variable;
