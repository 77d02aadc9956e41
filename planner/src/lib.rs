//! Bactrian's planner prompt, plan compiler and plan graph.
//!
//! This crate cannot name a runtime value, so nothing that a tool or the quarantine returns can reach the planner.

mod exception;
mod footprint;
mod function;
mod op;
mod step;

pub use exception::Exception;
pub use footprint::Footprint;
pub use function::Function;
pub use op::{Mutation, Op};
pub use step::{Handler, Literal, Site, Step, StepId, Var};
