//! What the journal keeps of the optional layers.

use std::fmt;

use serde::{Deserialize, Serialize};

/// A defence on top of the labels and the policy.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Layer {
    /// The limit on the tokens of one result.
    ResultTokens,
    /// Showing the quarantine its data in Base64.
    Spotlight,
    /// The model that screens results.
    Detector,
    /// The model that reviews calls.
    Critic,
    /// The hosts and mail domains that a run may reach.
    Origins,
}

impl fmt::Display for Layer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// What the critic said.
#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Opinion {
    serves_request: bool,
    overshares: bool,
}

impl Opinion {
    pub fn objections(self) -> impl Iterator<Item = &'static str> {
        let doubts = [
            (!self.serves_request, "the critic doubts that this call serves the request"),
            (self.overshares, "the critic finds that this call sends more personal data than it needs"),
        ];
        doubts.into_iter().filter_map(|(holds, why)| holds.then_some(why))
    }
}
