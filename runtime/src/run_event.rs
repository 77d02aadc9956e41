//! The events of one run, in the form that every way in hands on.

use std::sync::Arc;

use bactrian_policy::{Inert, inert, visible};
use serde::Serialize;
use serde_json::{Map, Value as Json};

use crate::report::Returned;
use crate::{Approval, Event, Status};

pub(crate) type Sink = Arc<dyn Fn(RunEvent) + Send + Sync>;

/// Something that has happened in a run. See [`RunOptions::events`](crate::RunOptions::events).
///
/// It holds private data. It serialises to one flat object, with `run` and `type`.
#[derive(Clone, Serialize, derive_more::Debug)]
#[debug("RunEvent {{ run: {:?}, .. }}", self.run)]
#[non_exhaustive]
pub struct RunEvent {
    /// The run's name.
    pub run: String,
    /// What happened.
    #[serde(flatten)]
    pub kind: EventKind,
}

/// What a [`RunEvent`] says. A resumed run does not report the plans and calls that it merely replays.
#[derive(Clone, Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
#[non_exhaustive]
pub enum EventKind {
    /// Work on the run begins or goes on.
    Started,
    /// The planner is being asked.
    #[non_exhaustive]
    Planning {
        /// Whether the request has had a plan before.
        again: bool,
    },
    /// A plan is frozen, and about to run.
    #[non_exhaustive]
    Plan {
        /// The plan as it was written, with only hidden characters escaped.
        source: Inert,
        /// Whether it was kept from before.
        reused: bool,
    },
    /// A plan has failed, and the planner will be asked for the next one.
    #[non_exhaustive]
    PlanFailed {
        /// The line, the exception and its text.
        error: Inert,
    },
    /// A tool is being called. One `Result` follows.
    #[non_exhaustive]
    Call {
        /// The call's [key](crate::CallContext::key), which a retry has too.
        id: String,
        /// The tool.
        tool: String,
        /// The line of the plan.
        line: u32,
        /// Whether the call changes or sends something.
        effect: bool,
        /// Exactly what is sent. It is *not* inert, so do not render it.
        args: Map<String, Json>,
        /// The same, with links and markup broken.
        inert_args: Map<String, Json>,
    },
    /// A call has ended.
    #[non_exhaustive]
    Result {
        /// That of its `Call`.
        id: String,
        /// The tool.
        tool: String,
        /// The line of the plan.
        line: u32,
        /// What came back. In JSON it is `ok`, `error` or `unknown`.
        #[serde(serialize_with = "in_a_word")]
        status: Returned,
        /// The start of the result or the error.
        text: Inert,
    },
    /// The quarantine is being asked.
    #[non_exhaustive]
    Extracting {
        /// The line of the plan.
        line: u32,
    },
    /// The answer has grown.
    #[non_exhaustive]
    Printed {
        /// It rises within a request. A resume prints again from the start, with the same numbers.
        index: usize,
        /// Whole lines with their line ends, as inert as the answer.
        text: String,
    },
    /// The run pauses, and this is one of its open questions.
    #[non_exhaustive]
    Question {
        /// The id that the `Call` will have, if it is approved. Workers do not tell it.
        call: Option<String>,
        /// The question.
        approval: Approval,
    },
    /// Work on the run has ended or paused. No event follows.
    #[non_exhaustive]
    Ended {
        /// That of the outcome.
        status: Status,
    },
}

impl EventKind {
    /// What an observer's event says. A call is told apart from it, with its id.
    pub(crate) fn of(event: &Event<'_>) -> Option<Self> {
        Some(match *event {
            Event::Started { .. } => Self::Started,
            Event::Planning { again } => Self::Planning { again },
            Event::Failed { error } => Self::PlanFailed { error: inert(error) },
            Event::Planned(plan) => {
                Self::Plan { source: visible(&plan.source().replace("\r\n", "\n")), reused: plan.is_reused() }
            }
            Event::Extracting { line } => Self::Extracting { line },
            Event::Calling { .. } => return None,
        })
    }
}

fn in_a_word<S: serde::Serializer>(status: &Returned, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(match status {
        Returned::Result => "ok",
        Returned::Error => "error",
        Returned::Unknown => "unknown",
    })
}
