//! Why work on a turn stops before its plan is done.

use bactrian_engine::Fault;
use bactrian_policy::{Call, inert};

use crate::Error;
use crate::action::shorten;
use crate::journal::{Key, Question};
use crate::report::{Denial, Trail};

/// A question, and where the parts of its call came from.
pub(crate) struct Asked {
    pub question: Question,
    pub trail: Trail,
    /// The call and who would see it, to describe the question with. A text to follow has none.
    pub call: Option<Box<(Call, Vec<String>)>>,
}

/// Every text in it is inert.
pub(crate) enum Halt {
    Ask(Vec<Asked>),
    /// The policy forbids a call.
    Denied(Box<Denial>),
    /// The user has rejected a call to this tool.
    Rejected(String),
    /// The user has rejected this call, and said what to do instead. Only its own plan ends.
    Instead(Key),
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
    /// The caller has cancelled the run. Resuming goes on.
    Cancelled,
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
    pub fn rejected(tool: &str) -> Self {
        Self::Rejected(tool.into())
    }

    /// An effect's result cannot be used. That is no `ToolError`, since a plan that caught one could send the effect again.
    pub fn unusable(why: &str) -> Self {
        Self::Failed(inert(&format!("{why}; the call itself may well have happened")).into())
    }

    /// A plan that has begun no longer compiles.
    pub fn outdated(why: &impl std::fmt::Display) -> Self {
        let cure = "put the tools and limits back as they were, and resume, in the program that began the run if it \
                    has tools of its own. A new run would send again what this one has sent";
        Self::Interrupted(inert(&format!("the run's plan no longer fits its tools ({why}); {cure}")).into())
    }

    pub fn diverged() -> Self {
        Self::Interrupted(
            "the run no longer takes the course that it took before, so nothing more is sent; put the tools, contracts \
             and limits back as they were, or start a new run, which would send again what this one has sent"
                .into(),
        )
    }
}

impl Denial {
    /// The error that the run ends with.
    pub fn error(&self) -> String {
        let why: Vec<_> = self.reasons.iter().map(|reason| format!("{} [{}]", reason.why, reason.rule)).collect();
        let call = format!("{}({}), on line {}", self.tool, shorten(&self.args), self.trail.line);
        format!("the policy forbids {call}: {}", why.join("; "))
    }
}
