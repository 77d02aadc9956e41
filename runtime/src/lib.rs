#![doc = include_str!(concat!("../", env!("CARGO_PKG_README")))]

mod action;
mod agent;
mod approval;
mod blocking;
mod cancel;
mod claims;
mod digest;
mod error;
mod event;
mod excerpt;
mod gate;
mod halt;
mod hash;
mod home;
mod input;
pub mod journal;
mod layer_record;
mod layers;
mod limits;
mod monitor;
mod options;
mod outcome;
mod parts;
mod paths;
mod plan;
mod precheck;
mod probe;
mod report;
mod result;
mod result_schema;
mod reuse;
mod run_event;
mod schedule;
mod sqlite_upkeep;
mod status;
mod terms;
mod text_diff;
mod tool;
mod usage;
mod users;

/// The parts of a [`Report`], which [`Plan::check`] gives.
pub mod check {
    pub use bactrian_check::{CallReport, Flow, Place, Risk, Trifecta};
}

pub use async_trait::async_trait;
pub use bactrian_check::Report;
pub use bactrian_model as model;
pub use bactrian_model::{OpenAi, Queue, RemoteModel, Ticket};
pub use bactrian_planner::CompileError;
pub use bactrian_policy::{
    Catalogue, Contract, Effect, Error as PolicyError, Grant, Inert, LabelRule, Output, Packed, Parse, Patterns,
    Permit, Reason, ResolvedPath, Reveals, Scope, Site, Store, Tool as ToolInfo, ToolSpec, Trust, When, inert, visible,
};
pub use bactrian_quarantine as quarantine;
pub use bactrian_quarantine::Spotlight;

pub use self::action::{Action, ActionStatus};
pub use self::agent::{Agent, AgentBuilder, Conversation, new_name, remote};
pub use self::approval::{Approval, Batch, BatchGroup, Decision};
pub use self::cancel::Cancel;
pub use self::error::Error;
pub use self::event::Event;
pub use self::journal::Journal;
pub use self::limits::Limits;
pub use self::options::RunOptions;
pub use self::outcome::{Answer, Outcome, Paused, Stopped};
pub use self::plan::Plan;
#[doc(hidden)]
pub use self::probe::Probe;
pub use self::result::{ResultLabel, TypedResult, Withheld};
pub use self::run_event::{EventKind, RunEvent};
pub use self::status::Status;
pub use self::terms::RunLimits;
pub use self::tool::{CallContext, Handler, Tool, ToolError};
pub use self::usage::{ModelUsage, RunUsage};
