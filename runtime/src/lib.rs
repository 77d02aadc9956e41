#![doc = include_str!(concat!("../", env!("CARGO_PKG_README")))]

mod action;
mod agent;
mod approval;
mod builder;
mod constants;
mod critic;
mod digest;
mod error;
mod event;
mod input;
pub mod journal;
mod limits;
mod monitor;
mod outcome;
mod plan;
mod precheck;
pub mod remote;
mod reuse;
mod run;
mod tool;

mod engine {
    pub use bactrian_engine::old::apply;
    pub use bactrian_engine::{
        EngineReply as Reply, EngineRequest as Request, FollowedText as Text, Invocation, Machine,
        PlanFailure as Failure, Query, Remains, Stop, Wanted,
    };
}
mod fault {
    pub use bactrian_engine::Fault;
    pub use bactrian_engine::unlabelled::Room;
}
mod library {
    pub use bactrian_engine::old::Object;
    pub use bactrian_engine::unlabelled::{field_pattern, probe, sample, spec_operands};
}
mod value {
    pub use bactrian_engine::Value;
    pub use bactrian_engine::old::CELL;
    pub use bactrian_engine::unlabelled::Data;
}

impl From<&Limits> for bactrian_engine::Bounds {
    fn from(&Limits { steps, value_bytes, value_depth, memory_bytes, .. }: &Limits) -> Self {
        Self { steps, value_bytes, value_depth, memory_bytes }
    }
}

/// The parts of a [`Report`], which [`Plan::check`] gives.
pub mod check {
    pub use bactrian_check::{CallReport, Flow, Place, Risk, Trifecta};
}

pub use async_trait::async_trait;
pub use bactrian_check::Report;
pub use bactrian_model as model;
pub use bactrian_model::{OpenAi, Queue, Ticket};
pub use bactrian_planner::CompileError;
pub use bactrian_policy::{
    Catalogue, Contract, Effect, Error as PolicyError, Inert, LabelRule, Output, Parse, Patterns, Permit, Reason,
    ResolvedPath, Site, Store, Tool as ToolInfo, ToolSpec, When, inert, visible,
};
pub use bactrian_quarantine as quarantine;
pub use bactrian_quarantine::Spotlight;

pub use self::action::{Action, ActionStatus};
pub use self::agent::{Agent, Conversation, new_name};
pub use self::approval::{Approval, Decision};
pub use self::builder::AgentBuilder;
pub use self::error::Error;
pub use self::event::Event;
pub use self::journal::Journal;
pub use self::limits::Limits;
pub use self::outcome::{Answer, Outcome, Paused, Status, Stopped};
pub use self::plan::Plan;
pub use self::tool::{Handler, Tool, ToolError};
