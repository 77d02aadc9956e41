//! Why a run could not start or go on.

use bactrian_planner::{CompileError, PlanError};
use bactrian_policy::inert;

/// Why a run could not start or go on. How a run itself ends is an [`Outcome`](crate::Outcome).
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The operator must mend a tool, a contract or a policy.
    #[error(transparent)]
    Policy(#[from] bactrian_policy::Error),
    /// The operator must mend how the agent is built.
    #[error("{0}")]
    Setup(String),
    /// A plan does not compile.
    #[error("{error}")]
    #[non_exhaustive]
    Plan {
        /// What is wrong, and where.
        error: Box<CompileError>,
        /// The plan, or the planner's last draft.
        text: String,
    },
    /// The inputs or options do not fit the plan, the request or the run. Nothing has run.
    #[error("{0}")]
    Input(String),
    /// The planner gave no reply.
    #[error("the planner failed: {0}")]
    Planner(bactrian_model::Error),
    /// The caller named a run or an approval that does not exist. Nothing has changed.
    #[error("{0}")]
    Unknown(String),
    /// Another process or task is working on the run.
    #[error("the run `{0}` is being worked on elsewhere; try again when that has stopped")]
    Busy(String),
    /// The journal cannot be read or written. No effect is sent until it can.
    #[error("the journal failed: {0}")]
    Journal(#[from] std::io::Error),
    /// The processes that carry out the agent's runs cannot be reached, or gave no outcome.
    #[error("{0}")]
    Remote(String),
}

impl Error {
    /// Whether the input was at fault, rather than a model or the machine.
    pub fn is_invalid(&self) -> bool {
        match self {
            Self::Policy(_) | Self::Setup(_) | Self::Plan { .. } | Self::Input(_) | Self::Unknown(_) => true,
            Self::Planner(error) => matches!(error, bactrian_model::Error::Setup(_)),
            Self::Busy(_) | Self::Journal(_) | Self::Remote(_) => false,
        }
    }

    /// The variant's name in lower case, such as `input`, for a program in another language.
    pub fn kind(&self) -> &'static str {
        match self {
            Self::Policy(_) => "policy",
            Self::Setup(_) => "setup",
            Self::Plan { .. } => "plan",
            Self::Input(_) => "input",
            Self::Planner(_) => "planner",
            Self::Unknown(_) => "unknown",
            Self::Busy(_) => "busy",
            Self::Journal(_) => "journal",
            Self::Remote(_) => "remote",
        }
    }

    pub(crate) fn plan(error: CompileError, text: impl Into<String>) -> Self {
        Self::Plan { error: Box::new(error), text: text.into() }
    }

    pub(crate) fn unknown_run(run: &str) -> Self {
        Self::Unknown(format!("the journal has no run named `{}`; `bactrian runs` lists them", inert(run)))
    }
}

impl From<PlanError> for Error {
    fn from(error: PlanError) -> Self {
        match error {
            PlanError::Model(error) => Self::Planner(error),
            PlanError::Invalid { error, draft } => Self::plan(error, draft),
        }
    }
}
