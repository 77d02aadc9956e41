//! Compiles a plan's Python source to a graph.
//!
//! `python` lowers the source to a `draft` of steps, `infer` types them, `alias` finds each change that a second name
//! could see, `heap` gives those their meaning, and `plan` has the result verified. No label depends on these passes being right.

mod alias;
mod definitions;
mod draft;
mod error;
mod frozen;
mod groups;
mod heap;
mod infer;
mod plan;
mod python;
mod signature;
mod source;
mod types;
mod variable;

pub use error::CompileError;
pub use plan::CompiledPlan;
pub use python::Output;
pub use source::SourceLimits;
pub use types::{Kind, ToolTypes, Type};
pub use variable::Variable;
