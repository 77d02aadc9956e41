//! All that the planner is told. No type here has a place for a result or for an error's text.

use crate::{Exception, Plan, Variable};

/// What the planner is told with every task.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Briefing {
    /// The user's own address or name.
    pub user: Option<String>,
    /// The operator's standing instructions.
    pub instructions: Option<String>,
}

/// What to plan.
#[derive(Clone, Copy, Debug)]
pub struct Task<'a> {
    /// The user's words, or words that the user endorsed.
    pub request: &'a str,
    /// The earlier turns of the conversation, oldest first.
    pub earlier: &'a [Exchange],
    /// The variables that those turns left. `last_answer` holds what the last of them printed.
    pub variables: &'a [Variable],
    /// How the last plan for this request failed.
    pub failure: Option<Failure<'a>>,
}

impl<'a> Task<'a> {
    /// A request that stands alone.
    pub fn new(request: &'a str) -> Self {
        Self { request, earlier: &[], variables: &[], failure: None }
    }
}

/// An earlier turn of a conversation.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Exchange {
    /// What the user asked.
    pub request: String,
    /// Its plan, if that was carried out.
    pub source: Option<String>,
}

/// Where a plan failed while it ran. The planner is asked for a new, whole plan.
#[derive(Clone, Copy, Debug)]
pub struct Failure<'a> {
    /// The plan that failed.
    pub plan: &'a Plan,
    /// The line of its source, from 1.
    pub line: u32,
    /// The class of the exception.
    pub kind: Exception,
}
