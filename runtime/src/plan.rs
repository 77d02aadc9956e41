//! A frozen plan.

use std::fmt;

use crate::journal::Cost;

/// A plan that is compiled, checked against an agent's tools, and frozen.
///
/// It displays as a stable text that ignores spacing and comments, which suits snapshot tests.
#[derive(Clone)]
pub struct Plan {
    pub(crate) graph: bactrian_planner::Plan,
    /// `None` for a plan that no planner wrote.
    pub(crate) origin: Option<Origin>,
}

#[derive(Clone)]
pub(crate) struct Origin {
    pub request: String,
    /// Whether the planner was too small to be trusted.
    pub small: bool,
    pub cost: Cost,
}

impl Plan {
    /// The plan as it was written.
    pub fn source(&self) -> &str {
        self.graph.source()
    }

    /// A hash of the plan and of the tools that it was checked against.
    pub fn hash(&self) -> &str {
        self.graph.hash()
    }

    /// The plan as a versioned file, which [`Agent::load`](crate::Agent::load) refuses once the tools have changed.
    pub fn freeze(&self) -> String {
        self.graph.freeze()
    }
}

impl fmt::Display for Plan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.graph.fmt(f)
    }
}

impl fmt::Debug for Plan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Plan").field("hash", &self.hash()).finish_non_exhaustive()
    }
}
