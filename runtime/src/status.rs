//! Where a run stands.

use std::fmt;

use serde::{Deserialize, Serialize};

/// Where a run stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Status {
    /// See [`Outcome::Done`](crate::Outcome::Done).
    Done,
    /// See [`Outcome::Incomplete`](crate::Outcome::Incomplete).
    Incomplete,
    /// See [`Outcome::NeedsApproval`](crate::Outcome::NeedsApproval).
    NeedsApproval,
    /// See [`Outcome::Denied`](crate::Outcome::Denied).
    Denied,
    /// See [`Outcome::Failed`](crate::Outcome::Failed).
    Failed,
    /// See [`Outcome::Cancelled`](crate::Outcome::Cancelled).
    Cancelled,
    /// It is at work now, or was cut short and can be resumed. No [`Outcome`](crate::Outcome) has this status.
    Unfinished,
    /// Its records cannot be read. No [`Outcome`](crate::Outcome) has this status.
    Damaged,
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}
