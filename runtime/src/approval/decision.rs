//! The user's answers.

use bactrian_policy::Grant;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value as Json};

use crate::journal::Choice;

/// The user's answer to one [`Approval`](crate::Approval), or to a whole pause, by its id.
///
/// It can be read from an object with `id` and `choice`. The choices are `approve`, `approve_all`, `skip`, `happened`,
/// `grant` (with a `grant` of your own, or without), `edit` (with `args`) and `reject` (with `words`, or without).
///
/// ```
/// let decision: bactrian::Decision = serde_json::from_str(r#"{"id": "9f2c", "choice": "reject", "words": "Ask Bob"}"#)?;
/// assert_eq!(decision, bactrian::Decision::reject_with("9f2c", "Ask Bob"));
/// # Ok::<(), serde_json::Error>(())
/// ```
#[derive(Clone, PartialEq, Eq, Serialize)]
pub struct Decision(pub(crate) String, pub(crate) Reply);

/// A plain choice travels as it does between workers that know no other reply.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Reply {
    ApproveAll,
    /// `None` is the grant that the question offers.
    Grant(Option<Box<Grant>>),
    Edit(Map<String, Json>),
    Instead(String),
    #[serde(untagged)]
    Plain(Choice),
}

impl Decision {
    /// Sends the call once, with the arguments shown. After an unknown outcome, sends it again.
    pub fn approve(id: impl Into<String>) -> Self {
        Self(id.into(), Reply::Plain(Choice::Approve))
    }

    /// Approves each call of the pause that has this [id](crate::Paused::id), but those that get another answer.
    pub fn approve_all(pause: impl Into<String>) -> Self {
        Self(pause.into(), Reply::ApproveAll)
    }

    /// Approves the call, and gives the [grant](crate::Approval::grant) that its question offers.
    pub fn grant(id: impl Into<String>) -> Self {
        Self(id.into(), Reply::Grant(None))
    }

    /// Approves the call, and gives a grant of your own for its tool. The call counts as the grant's first.
    pub fn grant_as(id: impl Into<String>, grant: Grant) -> Self {
        Self(id.into(), Reply::Grant(Some(grant.into())))
    }

    /// Sends the call once, with these values in place of some of its arguments. It asks again if they make another
    /// rule ask. The plan's own variables do not change.
    pub fn edit(id: impl Into<String>, args: impl IntoIterator<Item = (impl Into<String>, impl Into<Json>)>) -> Self {
        Self(id.into(), Reply::Edit(args.into_iter().map(|(name, value)| (name.into(), value.into())).collect()))
    }

    /// Ends the loop turn that holds the call, and goes on with the next. Outside a loop, it ends the plan.
    /// The run will be incomplete.
    pub fn skip(id: impl Into<String>) -> Self {
        Self(id.into(), Reply::Plain(Choice::Skip))
    }

    /// Ends the run at this call. No model is asked to try again.
    pub fn reject(id: impl Into<String>) -> Self {
        Self(id.into(), Reply::Plain(Choice::Reject))
    }

    /// Ends the plan at this call, and has the planner go on from there as the words say. The planner obeys them, so they
    /// must be the user's own.
    pub fn reject_with(id: impl Into<String>, words: impl Into<String>) -> Self {
        Self(id.into(), Reply::Instead(words.into()))
    }

    /// Says that a call whose outcome was unknown did happen, or that a repeat is done already. The plan goes on, with the
    /// earlier result of the same call if there is one, and else with `None`.
    pub fn happened(id: impl Into<String>) -> Self {
        Self(id.into(), Reply::Plain(Choice::Happened))
    }
}

/// A decision as a program writes it. A key that does not go with the choice is refused, so that `approve` with `args`
/// never sends the call unedited.
#[derive(Deserialize)]
#[serde(tag = "choice", rename_all = "snake_case", deny_unknown_fields)]
#[serde(expecting = "a decision, with `id` and `choice`")]
enum Written {
    Approve { id: String },
    ApproveAll { id: String },
    Grant { id: String, grant: Option<Box<Grant>> },
    Edit { id: String, args: Map<String, Json> },
    Skip { id: String },
    Reject { id: String, words: Option<String> },
    Happened { id: String },
}

impl<'de> Deserialize<'de> for Decision {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let decision = match Json::deserialize(deserializer)? {
            // It serialises to a pair, which is what workers of every release read.
            pair @ Json::Array(_) => serde_json::from_value(pair).map(|(id, reply)| Self(id, reply)),
            object => serde_json::from_value(object).map(|written| match written {
                Written::Approve { id } => Self::approve(id),
                Written::ApproveAll { id } => Self::approve_all(id),
                Written::Grant { id, grant } => Self(id, Reply::Grant(grant)),
                Written::Edit { id, args } => Self::edit(id, args),
                Written::Skip { id } => Self::skip(id),
                Written::Reject { id, words: None } => Self::reject(id),
                Written::Reject { id, words: Some(words) } => Self::reject_with(id, words),
                Written::Happened { id } => Self::happened(id),
            }),
        };
        decision.map_err(serde::de::Error::custom)
    }
}

/// An edit, a grant and words are private data, so this shows none.
impl std::fmt::Debug for Decision {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let reply = match &self.1 {
            Reply::ApproveAll => "approve all",
            Reply::Grant(_) => "grant",
            Reply::Edit(_) => "edit",
            Reply::Instead(_) => "reject with words",
            Reply::Plain(choice) => choice.name(),
        };
        f.debug_tuple("Decision").field(&self.0).field(&reply).finish()
    }
}
