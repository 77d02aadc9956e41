//! Bactrian's planner prompt, plan compiler and plan graph.
//!
//! This crate cannot name a runtime value, so nothing that a tool or the quarantine returns can reach the planner.

mod alias;
mod check;
mod draft;
mod drawing;
mod error;
mod exception;
mod field_type;
mod footprint;
mod frozen;
mod function;
mod infer;
mod input;
mod op;
mod plan;
mod planning;
mod python;
mod sketch;
mod source;
mod step;
mod types;
mod uses;

pub use check::{CallReport, Flow, Place, Report, Risk, Trifecta, check, distrust_planner};
pub use drawing::Drawing;
pub use error::CompileError;
pub use exception::Exception;
pub use field_type::{Class, ClassField, Constraint, FieldType};
pub use footprint::Footprint;
pub use function::Function;
pub use input::{Author, Input};
pub use op::{Mutation, Op};
pub use plan::{Plan, Variable};
pub use planning::{
    Attempt, Briefing, EffectLine, Exchange, PlanError, Planner, Progress, SHOWN_REQUESTS, Share, StopReason, Task,
};
pub use sketch::{Arrow, Port, Role, Shape, Sketch};
pub use source::SourceLimits;
pub use step::{Handler, Literal, Site, Step, StepId, Var};
pub use types::Type;
