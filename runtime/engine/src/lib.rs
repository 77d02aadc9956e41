//! Labelled values, and the evaluator that runs a frozen plan over them. It is not public API: use the `bactrian` crate.

#![allow(missing_docs, reason = "the runtime still names this crate's insides")]

mod evaluator;
mod fault;
mod library;
mod value;

pub use evaluator::{
    EngineReply, EngineRequest, FollowedText, Invocation, Machine, PlanFailure, Printed, Query, Remains, Stop, Wanted,
};
pub use fault::{Bounds, Fault};
pub use value::Value;

/// What the check of a plan's literals needs. Nothing here has a label.
pub mod unlabelled {
    pub use crate::evaluator::apply_to_literals as apply;
    pub use crate::fault::Room;
    pub use crate::library::{field_pattern, probe, sample, spec_operands};
    pub use crate::value::Data;
}

/// What the runtime has yet to stop using.
pub mod old {
    pub use crate::evaluator::apply;
    pub use crate::library::Object;
    pub use crate::value::CELL;
}
