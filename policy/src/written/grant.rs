//! A grant as it is written: by the operator, or in a question. `call::grant` says which calls it covers.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;

/// Leave to make some calls that would ask, for the length of one request.
///
/// It displays as one sentence. That can hold data, such as a folder's name, so make it inert before you render it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
#[must_use]
pub struct Grant {
    /// The tool's name, as plans write it.
    pub tool: String,
    /// The rules that it excuses. A call that any other rule asks about still asks.
    pub rules: Vec<String>,
    /// The scope of each argument. A call with a sensitive argument that has none still asks.
    #[serde(default)]
    pub args: BTreeMap<String, Scope>,
    /// The most calls that it covers.
    pub count: u32,
    /// What reads may give away, if `private-data` is among the rules.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reveals: Option<Reveals>,
}

/// The values that a [`Grant`] allows for one argument. Of a list, every item must be allowed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Scope {
    /// A path that leads into one of these folders.
    Inside(Vec<String>),
    /// A web address on exactly one of these hosts.
    Hosts(Vec<String>),
    /// These recipients: mail addresses, `*@domain` patterns or names.
    To(Vec<String>),
    /// Exactly one of these values, whole. Null stands for an argument that is left out.
    OneOf(Vec<Value>),
    /// Any value that has no untrusted author.
    Trusted,
    /// Any value at all.
    Any,
}

/// Who may learn which private data through the reads that a [`Grant`] covers.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Reveals {
    /// The tools whose private results may be learnt, and `input:NAME` for an input of a saved plan.
    pub sources: Vec<String>,
    /// The audience: hosts, addresses, or `anyone`.
    pub to: Vec<String>,
}
