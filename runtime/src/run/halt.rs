//! Why work on a turn stops before its plan is done.

use bactrian_policy::{Reason, inert};

use super::Asked;
use crate::Error;
use crate::fault::Fault;
use crate::journal::Denial;

/// Every text in it is inert.
pub(super) enum Halt {
    Ask(Vec<Asked>),
    /// The policy forbids a call.
    Denied {
        denial: Box<Denial>,
        error: String,
        rules: Vec<String>,
    },
    /// The user has rejected a call to this tool.
    Rejected(String),
    /// The plan has called `give_up`.
    GaveUp(String),
    Failed(String),
    /// The limit of this name was reached. Resuming goes on once it is raised.
    Exhausted {
        limit: &'static str,
        error: String,
    },
    /// A failure that is not the plan's, so resuming tries again.
    Interrupted(String),
    Error(Error),
}

impl<E: Into<Error>> From<E> for Halt {
    fn from(error: E) -> Self {
        Self::Error(error.into())
    }
}

impl From<Fault> for Halt {
    fn from(fault: Fault) -> Self {
        match fault {
            Fault::Bound(limit, error) => Self::Exhausted { limit, error },
            Fault::Raise(_, message) | Fault::Fatal(message) => Self::Failed(inert(&message).into()),
        }
    }
}

impl Halt {
    /// `call` is inert.
    pub fn denied(denial: Box<Denial>, call: &str, reasons: &[Reason]) -> Self {
        let why: Vec<_> = reasons.iter().map(|reason| format!("{} [{}]", reason.why, reason.rule)).collect();
        let rules = crate::approval::rules(reasons).into_iter().map(Into::into).collect();
        Self::Denied { denial, error: format!("the policy forbids {call}: {}", why.join("; ")), rules }
    }

    pub fn rejected(tool: &str) -> Self {
        Self::Rejected(tool.into())
    }

    pub fn diverged() -> Self {
        Self::Interrupted(
            "the run no longer takes the course that it took before, so nothing more is sent; put the tools, contracts \
             and limits back as they were, or start a new run"
                .into(),
        )
    }
}
