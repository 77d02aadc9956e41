//! The frozen plan that the engine runs, and the verifier that is the only way to make one.
//!
//! A compiler hands over an [`UnverifiedPlan`], which is plain data. [`Plan::verify`] recomputes or checks everything
//! about it that a label depends on. So a bug in the compiler can make a plan do the wrong thing, but cannot make the
//! engine mislabel what it does.
//!
//! This crate is trusted. It must never know Python's syntax, the policy, a model or a runtime value. It is not
//! public API: use the `bactrian` crate.

mod class;
mod exception;
mod field_type;
mod footprint;
mod function;
mod input;
mod literal;
pub mod module;
mod op;
mod plan;
mod step;
mod unverified;
mod verify;

pub use class::{Enumeration, Family, Traits};
pub use exception::Exception;
pub use field_type::{Class, ClassField, Constraint, FieldType};
pub use footprint::Footprint;
pub use function::Function;
pub use input::{Author, Input};
pub use literal::Literal;
pub use op::{Mutation, Op};
pub use plan::Plan;
pub use step::{Handler, Site, Step, StepId, Var};
pub use unverified::UnverifiedPlan;
pub use verify::VerifyError;
