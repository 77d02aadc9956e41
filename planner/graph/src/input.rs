//! A text that whoever runs a saved plan gives it.

use serde::{Deserialize, Serialize};

use crate::{StepId, Var};

/// What `name = Input(…)` declares. The declaration alone decides the label, so a value cannot vouch for itself.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Input {
    /// What the plan and the caller call it.
    pub name: String,
    /// Who wrote it.
    pub author: Author,
    /// Whether anyone may read it.
    pub public: bool,
    /// A variable of the compiler's own, to be bound before the plan runs. The plan cannot assign it.
    pub var: Var,
    /// The step that loads `var`.
    pub step: StepId,
}

/// Who wrote an [`Input`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Author {
    /// Anyone could have.
    Unknown,
    /// The operator's own system.
    Trusted,
    /// Whoever this trusted input names. They may read it too.
    NamedBy(String),
}
