//! All that the planner is told. No type here has a place for an error's text, and only [`Seen`] has one for a value.

use bactrian_graph::Exception;

use crate::Variable;

/// How many earlier requests of a conversation the planner is shown.
pub const SHOWN_REQUESTS: usize = 50;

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
    /// The earlier requests of the conversation, oldest first.
    pub earlier: &'a [Exchange],
    /// The plans for this request so far. The new one goes on from where the last of them stopped.
    pub attempts: &'a [Attempt],
    /// The variables that all those plans left.
    pub variables: &'a [Variable],
}

impl<'a> Task<'a> {
    /// A request that stands alone.
    pub fn new(request: &'a str) -> Self {
        Self { request, earlier: &[], attempts: &[], variables: &[] }
    }
}

/// An earlier request of a conversation.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Exchange {
    /// What the user asked.
    pub request: String,
    /// Those of its plans that the planner may see, in order.
    pub attempts: Vec<Attempt>,
}

/// A plan that has run.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Attempt {
    /// The plan, as the planner wrote it.
    pub source: String,
    /// How far it got, if it left something undone and the planner may know.
    pub progress: Option<Progress>,
}

/// All that the planner learns of a plan that left something undone. Data can affect which of a few values each fact
/// has, so the next plan runs under the label of whatever did.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Progress {
    /// Why it stopped, and on which line, from 1. `None` if it ran to its end.
    pub stop: Option<(StopReason, u32)>,
    /// Each line that has a call with an effect, in order.
    pub effects: Vec<EffectLine>,
    /// Each value that it gave to `look`, if that is how it stopped.
    pub seen: Vec<Seen>,
    /// What the user wants done instead, if they rejected its last call with words.
    pub words: Option<String>,
}

/// What the planner is shown of one value that was given to `look`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Seen {
    /// What the plan called it.
    pub name: String,
    /// Its declared type, which no data has affected.
    pub ty: String,
    /// The value in Python's syntax, if no stranger affected it or it is one of a few that the planner could foresee.
    pub value: Option<String>,
}

/// Why a plan stopped before its end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StopReason {
    /// An exception of this class, which it did not catch.
    Raised(Exception),
    /// It came to a `look`.
    Looked,
    /// It read a variable that had no value.
    Unbound,
    /// The user skipped a call that was in no loop.
    Skipped,
    /// The user or the policy refused a call.
    Refused,
    /// Anything else, such as a crash, a limit or a question that was left open.
    Interrupted,
}

/// What became of the calls with an effect on one line.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct EffectLine {
    /// The line, from 1.
    pub line: u32,
    /// How many of the calls that were due were sent and succeeded.
    pub sent: Share,
    /// Whether the tool answered one with an error.
    pub failed: bool,
    /// Whether the user skipped one.
    pub skipped: bool,
    /// Whether one was sent, and no result came.
    pub unknown: bool,
}

/// A count with only three values, since a stranger could spell with an exact one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Share {
    /// No call.
    None,
    /// At least one call, but perhaps not every one.
    Some,
    /// Every call.
    All,
}
