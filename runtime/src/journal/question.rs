//! A question for the user and its answer. The same form is stored, sent to other machines and shown.

use bactrian_policy::{Grant, Reason};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value as Json};

use super::about::About;

pub(crate) const CHANGED_FILE: &str = "changed-file";
pub(crate) const UNKNOWN_OUTCOME: &str = "unknown-outcome";
pub(crate) const REPEATED_EFFECT: &str = "repeated-effect";

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Question {
    pub id: String,
    /// The key of its call.
    #[serde(default)]
    pub key: String,
    /// How often the call had been sent.
    #[serde(default)]
    pub attempts: u32,
    pub line: Option<u32>,
    pub tool: String,
    pub server: Option<String>,
    pub args: Map<String, Json>,
    #[serde(with = "stored_reasons")]
    pub reasons: Vec<Reason>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub about: Option<Box<About>>,
}

impl Question {
    /// Whether "it has happened" is an answer to it.
    pub fn may_have_happened(&self) -> bool {
        self.reasons.iter().any(|reason| [UNKNOWN_OUTCOME, REPEATED_EFFECT].contains(&reason.rule.as_str()))
    }
}

/// The names of the rules, each once.
pub(crate) fn rules(reasons: &[Reason]) -> Vec<&str> {
    let rules: indexmap::IndexSet<_> = reasons.iter().map(|reason| reason.rule.as_str()).collect();
    rules.into_iter().collect()
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Choice {
    Approve,
    Skip,
    Reject,
    Happened,
    Edit,
    /// Reject, with words for the next plan.
    Instead,
}

/// What an answer brings besides its choice.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Addition {
    Grant(Grant),
    /// Every argument of the call that the user has retyped.
    Edit(Map<String, Json>),
    Words(String),
}

impl Choice {
    pub fn name(self) -> &'static str {
        match self {
            Self::Approve => "approve",
            Self::Skip => "skip",
            Self::Reject | Self::Instead => "reject",
            Self::Edit => "edit",
            Self::Happened => "happened",
        }
    }
}

/// A reason is stored with its links whole, and made inert again when it is read.
pub(crate) mod stored_reasons {
    use bactrian_policy::{Reason, inert};
    use serde::{Deserialize, Deserializer, Serializer};

    #[derive(Deserialize)]
    struct Stored {
        rule: String,
        argument: Option<String>,
        why: String,
    }

    pub fn serialize<S: Serializer>(reasons: &[Reason], serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(reasons.iter().map(|Reason { rule, argument, why, .. }| {
            serde_json::json!({ "rule": rule, "argument": argument, "why": why.for_terminal() })
        }))
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Reason>, D::Error> {
        let reason = |Stored { rule, argument, why }| {
            let mut reason = Reason::new(rule, inert(&why));
            reason.argument = argument;
            reason
        };
        Ok(Vec::deserialize(deserializer)?.into_iter().map(reason).collect())
    }
}
