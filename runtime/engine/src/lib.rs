//! Labelled values, and the evaluator that runs a frozen plan over them. Every label rule of the plan language is here.
//!
//! - `evaluator` owns the labels. It does no I/O: a [`Machine`] stops with a request, and goes on when given the reply.
//! - `library` is Python's standard library, as far as plans have it. It works on [`Data`], and cannot see a label.
//!
//! This crate must never know Python's syntax, the policy, a model, a journal or the time. It is not public API: use
//! the `bactrian` crate.

mod cost;
mod evaluator;
mod fault;
mod keys;
mod library;
mod text;
pub mod unlabelled;

use std::sync::Arc;

use bactrian_graph::Exception;

pub use self::evaluator::{
    EngineReply, EngineRequest, Exploration, FollowedText, Invocation, Looked, Machine, Printed, Query, Remains, Stop,
    Value, Wanted,
};
use self::evaluator::{List, Table};
pub use self::fault::{Bounds, ErrorMessage, Fault, PlanFailure};
use self::library::Object;
use self::text::Text;

/// What a value is, apart from its label. The evaluator defines its containers, and the library its objects.
#[derive(Clone)]
#[expect(missing_docs, reason = "most variants are Python's classes of the same name")]
pub enum Data {
    None,
    Bool(bool),
    Int(i64),
    Float(f64),
    Str(Text),
    List(Arc<List>),
    Tuple(Arc<List>),
    Set(Arc<Table>),
    Dict(Arc<Table>),
    /// A date, a duration, a pattern or the like.
    Object(Arc<Object>),
    /// An exception, and its message.
    Error(Exception, Arc<ErrorMessage>),
    /// What the lookahead has in place of a missing result. It is never inside a container, nor an operand.
    Unknown,
}
