//! What a call does to the world.

use std::fmt;

use serde::{Deserialize, Serialize};

/// What a call does to the world. Each kind is stricter than the one before it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Effect {
    /// Changes nothing.
    Read,
    /// Changes or sends something.
    #[default]
    Write,
    /// Touches money, deletion, credentials or access.
    Critical,
}

impl fmt::Display for Effect {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}
